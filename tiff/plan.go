package tiff

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/volume"
)

// A flavour is the kind of metadata that a written file carries.
type flavour uint8

const (
	imageJFlavour flavour = iota
	omeFlavour
	shapedFlavour
)

// classicBytes is the most that 32-bit offsets reach. Tests lower it.
var classicBytes int64 = math.MaxUint32

// A plan is the layout of a file being written: the header, the first IFD with
// the metadata, all pixels back to back as ImageJ needs them, and the other IFDs.
// Pages run through channels, then planes, then frames.
type plan struct {
	format
	meta    volume.Metadata
	flavour flavour

	// Set by layOut.
	word        int64
	oneIFD      bool
	metadata    []field
	stripCounts []int64 // nil if uncompressed
	dataStart   int64
	dataEnd     int64
}

func newPlan(path string, meta volume.Metadata, compression Compression) (*plan, error) {
	const stripBytes = 128 << 10
	t, shape := meta.Type, meta.Shape
	p := &plan{meta: meta, format: format{
		width: shape.X, height: shape.Y, chunkWidth: shape.X, chunkHeight: shape.Y, samples: 1,
		bits: 8 * t.Size(), kind: sampleKind(t), compression: uncompressed, predictor: noPredictor,
	}}
	if compression != Uncompressed {
		p.compression = map[Compression]int{Deflate: deflateCode, LZW: lzwCode}[compression]
		p.chunkHeight = min(shape.Y, max(1, int(stripBytes/p.rowBytes())))
		// With Deflate, or on wider types, ImageJ shows wrong values and no error.
		if compression == LZW && t.IsInteger() && p.bits <= 16 {
			p.predictor = deltaPredictor
		}
	}
	wantsOME := hasOMEName(path)
	switch _, known := omeTypes[t]; {
	case !known && wantsOME:
		return nil, fmt.Errorf("%w: %s: OME-TIFF has no type for %v; use a plain .tif name or another type", volume.ErrInvalid, path, t)
	case !known:
		p.flavour = shapedFlavour
	case wantsOME || !p.fitsImageJ():
		p.flavour = omeFlavour
	}
	pages, text := float64(meta.Frames)*float64(meta.Channels)*float64(shape.Z), len(meta.Provenance)
	for _, name := range meta.ChannelNames {
		text += len(name)
	}
	switch {
	case compression > LZW:
		return nil, fmt.Errorf("%w: unknown compression %v", volume.ErrInvalid, compression)
	case max(shape.Y, shape.X) > maxSide || pages > maxPages || pages*float64(p.down()) > maxChunks:
		return nil, fmt.Errorf("%w: %s: %.0f planes of %d×%d are over the limits of %d planes, %d pixels along a side and %d strips",
			volume.ErrInvalid, path, pages, shape.Y, shape.X, maxPages, maxSide, maxChunks)
	case text > maxTextBytes:
		return nil, fmt.Errorf("%w: the provenance and channel names take %d bytes, over the limit of %d", volume.ErrInvalid, text, maxTextBytes)
	}
	return p, nil
}

func sampleKind(t volume.Type) int {
	switch t {
	case volume.Int8, volume.Int16, volume.Int32, volume.Int64:
		return kindInt
	case volume.Float32, volume.Float64:
		return kindFloat
	case volume.Complex64, volume.Complex128:
		return kindComplex
	}
	return kindUint
}

func (p *plan) pageCount() int { return p.meta.Frames * p.meta.Channels * p.meta.Shape.Z }

func (p *plan) pageIndex(frame, channel, z int) int {
	return (frame*p.meta.Shape.Z+z)*p.meta.Channels + channel
}

func (p *plan) pageBytes() int64 { return p.rowBytes() * int64(p.height) }

func (p *plan) pageGrid() chunk.Grid { return chunk.Grid{Z: 1, Y: p.height, X: p.width} }

// layOut fixes where everything goes, given the sizes of compressed strips. It
// takes the first form that can address the whole file.
func (p *plan) layOut(stripCounts []int64) {
	p.stripCounts = stripCounts
	dataBytes := p.pageBytes() * int64(p.pageCount())
	if stripCounts != nil {
		dataBytes = 0
		for _, n := range stripCounts {
			dataBytes += n
		}
	}
	place := func(word int64) (fileBytes int64) {
		const pageAlign = 4096
		p.word, p.metadata = word, p.metadataFields()
		p.dataStart = 2*word + int64(len(p.encodeIFD(0, 0, 0, true)))
		if dataBytes > 1<<20 { // whole pages of the file system's cache are faster to write
			p.dataStart += -p.dataStart & (pageAlign - 1)
		}
		p.dataEnd = p.dataStart + dataBytes
		return p.dataEnd + 1 + int64(p.pageCount()-1)*int64(len(p.encodeIFD(p.pageCount()-1, 0, 0, true)))
	}
	if place(4) <= classicBytes {
		return
	}
	if p.flavour == imageJFlavour {
		if p.oneIFD = stripCounts == nil; p.oneIFD {
			return
		}
		p.flavour = omeFlavour
	}
	place(8)
}

// A field is a tag to be written, with its values in the machine's byte order.
type field struct {
	tag, kind uint16
	data      []byte
}

func appendUnsigned(data []byte, v, size int64) []byte {
	switch size {
	case 2:
		return binary.NativeEndian.AppendUint16(data, uint16(v))
	case 4:
		return binary.NativeEndian.AppendUint32(data, uint32(v))
	}
	return binary.NativeEndian.AppendUint64(data, uint64(v))
}

func integerField[T int | int64](tag, kind uint16, values ...T) field {
	f := field{tag: tag, kind: kind}
	for _, v := range values {
		f.data = appendUnsigned(f.data, int64(v), typeSizes[kind])
	}
	return f
}

func textField(tag uint16, text string) field { return field{tag, typeASCII, append([]byte(text), 0)} }

func (p *plan) pageStrips(page int) []int64 {
	if p.stripCounts == nil {
		return []int64{p.pageBytes()}
	}
	return p.stripCounts[page*p.down():][:p.down()]
}

// encodeIFD returns a page's IFD and long values, to be put at offset. The next
// IFD follows it at once, but for the first page's, which follows the pixels.
func (p *plan) encodeIFD(page int, offset, pixels int64, last bool) []byte {
	const minIsBlack = 1
	counts := p.pageStrips(page)
	offsets := make([]int64, len(counts))
	for i, n := range counts {
		offsets[i], pixels = pixels, pixels+n
	}
	wide := uint16(typeLong)
	if p.word == 8 {
		wide = typeLong8
	}
	fields := []field{
		integerField(tagWidth, typeLong, p.width), integerField(tagHeight, typeLong, p.height),
		integerField(tagBitsPerSample, typeShort, p.bits), integerField(tagCompression, typeShort, p.compression),
		integerField(tagPhotometric, typeShort, minIsBlack), integerField(tagStripOffsets, wide, offsets...),
		integerField(tagSamplesPerPixel, typeShort, 1), integerField(tagRowsPerStrip, typeLong, p.chunkHeight),
		integerField(tagStripByteCounts, wide, counts...), integerField(tagSampleFormat, typeShort, p.kind),
	}
	if p.predictor != noPredictor {
		fields = append(fields, integerField(tagPredictor, typeShort, p.predictor))
	}
	if page == 0 {
		fields = append(fields, p.metadata...)
	}
	slices.SortFunc(fields, func(a, b field) int { return cmp.Compare(a.tag, b.tag) })

	table := appendUnsigned(nil, int64(len(fields)), countSize(p.word))
	valuesAt := offset + int64(len(table)) + int64(len(fields))*(4+2*p.word) + p.word
	var values []byte
	for _, f := range fields {
		table = appendUnsigned(appendUnsigned(table, int64(f.tag), 2), int64(f.kind), 2)
		table = appendUnsigned(table, int64(len(f.data))/typeSizes[f.kind], p.word)
		if spare := int(p.word) - len(f.data); spare >= 0 {
			table = append(append(table, f.data...), make([]byte, spare)...)
			continue
		}
		table = appendUnsigned(table, valuesAt+int64(len(values)), p.word)
		values = append(append(values, f.data...), make([]byte, len(f.data)%2)...)
	}
	next := valuesAt + int64(len(values))
	if last {
		next = 0
	} else if page == 0 {
		next = p.tailStart()
	}
	return append(appendUnsigned(table, next, p.word), values...)
}

func (p *plan) tailStart() int64 { return p.dataEnd + p.dataEnd%2 }

// writeTags writes everything but the pixels.
func (p *plan) writeTags(file io.WriterAt) error {
	ifds := p.pageCount()
	if p.oneIFD {
		ifds = 1
	}
	tail := bufio.NewWriterSize(io.NewOffsetWriter(file, p.tailStart()), 64<<10)
	offset, pixels := p.tailStart(), p.dataStart
	for page := 1; page < ifds; page++ {
		for _, n := range p.pageStrips(page - 1) {
			pixels += n
		}
		n, _ := tail.Write(p.encodeIFD(page, offset, pixels, page == ifds-1)) // Flush reports errors
		offset += int64(n)
	}
	if err := tail.Flush(); err != nil {
		return err
	}
	header := []byte("II")
	if chunk.BigEndianHost() {
		header = []byte("MM")
	}
	if p.word == 4 {
		header = appendUnsigned(header, 42, 2)
	} else {
		header = appendUnsigned(appendUnsigned(appendUnsigned(header, 43, 2), 8, 2), 0, 2)
	}
	header = appendUnsigned(header, 2*p.word, p.word)
	_, err := file.WriteAt(append(header, p.encodeIFD(0, 2*p.word, p.dataStart, ifds == 1)...), 0)
	return err
}
