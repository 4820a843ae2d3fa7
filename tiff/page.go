package tiff

import (
	"fmt"
	"slices"

	"github.com/voxcl/voxcl/internal/chunk"
)

// A page is one IFD's image. A fault in it counts only if the page is used, so
// that a JPEG thumbnail, say, does not make a stack unreadable.
type page struct {
	*format
	src       *source
	index     int
	ifdOffset int64
	thumbnail bool
	checked   bool
	// offsets and counts locate the strips or tiles, which are called chunks.
	offsets, counts []int64
	description     entry
}

func (p *parser) readPage(ifdOffset int64) *page {
	const reducedOrMask, oldReduced = 1 | 4, 2
	pg := &page{src: p.source, index: len(p.pages), ifdOffset: ifdOffset, description: p.ifd.find(tagDescription)}
	pg.thumbnail = p.integer(tagSubfileType, 0)&reducedOrMask != 0 || p.integer(tagOldSubfileType, 0) == oldReduced
	if f := p.readFormat(); pg.index > 0 && *p.pages[pg.index-1].format == f {
		pg.format = p.pages[pg.index-1].format
	} else {
		pg.format = new(f)
	}
	offsets, counts := p.ifd.find(tagStripOffsets), p.ifd.find(tagStripByteCounts)
	if p.ifd.has(tagTileOffsets) {
		offsets, counts = p.ifd.find(tagTileOffsets), p.ifd.find(tagTileByteCounts)
	}
	if p.chunks += max(offsets.count, counts.count); p.chunks > maxChunks && p.err == nil {
		p.err = p.errorf("it claims more than the limit of %d strips or tiles", maxChunks)
	}
	pg.offsets, pg.counts = p.integers(offsets), p.integers(counts)
	return pg
}

func (p *parser) readFormat() format {
	const ycbcr = 6
	f := format{
		width: p.integer(tagWidth, 0), height: p.integer(tagHeight, 0), samples: p.integer(tagSamplesPerPixel, 1),
		compression: p.integer(tagCompression, uncompressed), predictor: p.integer(tagPredictor, noPredictor),
		bigEndian: p.head[0] == 'M', reversedBits: p.integer(tagFillOrder, 1) == 2, tiled: p.ifd.has(tagTileWidth),
	}
	f.planar = f.samples > 1 && p.integer(tagPlanar, 1) == 2
	f.chunkWidth, f.chunkHeight = f.width, f.height
	if f.tiled {
		f.chunkWidth, f.chunkHeight = p.integer(tagTileWidth, 0), p.integer(tagTileHeight, 0)
	} else if rows := p.integer(tagRowsPerStrip, 0); rows > 0 {
		f.chunkHeight = min(rows, f.height)
	}
	if f.compression == uncompressed {
		f.predictor = noPredictor // as libtiff does; LSM files leave the tag set
	}
	bits := p.ifd.find(tagBitsPerSample)
	if p.ifd.has(tagLSM) || p.first.has(tagLSM) {
		bits = p.locateLSMBits(bits)
	}
	var sameBits, sameKind bool
	f.bits, sameBits = p.perSample(bits, f.samples)
	f.kind, sameKind = p.perSample(p.ifd.find(tagSampleFormat), f.samples)
	switch {
	case !sameBits || !sameKind:
		f.unsupported = "a pixel with samples of different types"
	case p.integer(tagImageDepth, 1) > 1:
		f.unsupported = "a volumetric page (ImageDepth)"
	case p.integer(tagPhotometric, 1) == ycbcr && !slices.Equal(p.integers(p.ifd.find(tagSubsampling)), []int64{1, 1}):
		f.unsupported = "subsampled YCbCr"
	}
	return f
}

// perSample reads a tag that has a value for each sample, 1 by default.
func (p *parser) perSample(e entry, samples int) (value int, same bool) {
	e.count = min(e.count, int64(samples), maxSamples)
	values := p.integers(e)
	if len(values) == 0 {
		return 1, true
	}
	return int(min(values[0], 1<<16)), slices.Min(values) == slices.Max(values)
}

func (p *page) errorf(format string, args ...any) error {
	return p.src.errorf("page %d: %w", p.index, fmt.Errorf(format, args...))
}

// check makes sure that the page can be read and that the file holds all of it.
func (p *page) check() error {
	if p.checked {
		return nil
	}
	if err := p.validate(); err != nil {
		return p.errorf("%w", err)
	}
	n := int64(p.across()) * int64(p.down()) * int64(p.samples/p.interleaved())
	if p.counts == nil && p.compression == uncompressed {
		p.counts = slices.Repeat([]int64{1 << 62}, len(p.offsets))
	}
	if have := min(len(p.offsets), len(p.counts)); int64(have) < n {
		return p.errorf("%d×%d pixels need %d strips or tiles, and it lists %d", p.height, p.width, n, have)
	}
	p.offsets, p.counts = p.offsets[:n], p.counts[:n]
	for i := range p.offsets {
		if err := p.checkChunk(i); err != nil {
			return err
		}
	}
	p.checked = true
	return nil
}

func (p *page) checkChunk(i int) error {
	need := int64(p.chunkRows(i)) * p.rowBytes()
	if p.compression == uncompressed {
		p.counts[i] = min(p.counts[i], need)
	}
	switch {
	case p.offsets[i] == 0 || p.counts[i] == 0:
		return p.errorf("strip or tile %d was never written: sparse or unfinished files are not supported", i)
	case !p.src.holds(p.offsets[i], p.counts[i]):
		return p.src.errCutOff(fmt.Sprintf("the pixels of page %d", p.index))
	case (need-1)/compressions[p.compression].maxRatio >= p.counts[i]:
		return p.errorf("strip or tile %d has %d bytes, too few for %d bytes of pixels", i, p.counts[i], need)
	case p.compression != uncompressed && p.counts[i] > maxChunkBytes:
		return p.errorf("strip or tile %d has %d bytes, over the limit of %d", i, p.counts[i], maxChunkBytes)
	}
	return nil
}

// contiguous reports whether a checked page is uncompressed rows, back to back.
func (p *page) contiguous() bool {
	if p.compression != uncompressed || p.tiled {
		return false
	}
	for i := 1; i < len(p.offsets); i++ {
		if p.offsets[i] != p.offsets[i-1]+p.counts[i-1] {
			return false
		}
	}
	return true
}

// chunkRows returns the number of rows in chunk i. Only a last strip is short.
func (f *format) chunkRows(i int) int {
	if f.tiled {
		return f.chunkHeight
	}
	return min(f.chunkHeight, f.height-i%f.down()*f.chunkHeight)
}

func (f *format) across() int { return chunk.CeilDiv(f.width, f.chunkWidth) }
func (f *format) down() int   { return chunk.CeilDiv(f.height, f.chunkHeight) }
