package tiff

import (
	"errors"
	"fmt"

	"github.com/voxcl/voxcl/internal/codec"
	"github.com/voxcl/voxcl/volume"
)

// Values of the SampleFormat, Compression and Predictor tags.
const (
	kindUint      = 1
	kindInt       = 2
	kindFloat     = 3
	kindUndefined = 4
	kindComplex   = 6

	uncompressed = 1
	lzwCode      = 5
	deflateCode  = 8

	noPredictor    = 1
	deltaPredictor = 2
	floatPredictor = 3
)

var compressions = map[int]struct {
	decode codec.Decoder
	// maxRatio is the most that the method can shrink data by.
	maxRatio int64
}{
	uncompressed: {nil, 1},
	lzwCode:      {codec.DecodeLZW, 2731},
	deflateCode:  {codec.DecodeZlib, 1032},
	32946:        {codec.DecodeZlib, 1032},
	32773:        {codec.DecodePackBits, 64},
	34926:        {codec.DecodeZstd, codec.MaxRatio},
	50000:        {codec.DecodeZstd, codec.MaxRatio},
}

var refusedCompressions = map[int]string{
	2: "CCITT", 3: "CCITT fax", 4: "CCITT fax", 6: "JPEG", 7: "JPEG", 34892: "JPEG", 22610: "JPEG XR", 34934: "JPEG XR",
	33003: "JPEG 2000", 33004: "JPEG 2000", 33005: "JPEG 2000", 34712: "JPEG 2000", 34887: "LERC", 34925: "LZMA",
	34933: "PNG", 50001: "WebP", 50002: "JPEG XL", 52546: "JPEG XL", 65000: "EER", 65001: "EER", 65002: "EER",
}

// A format says how a page's pixels are stored. Neighbouring pages share one.
type format struct {
	width, height, samples  int
	bits, kind              int
	chunkWidth, chunkHeight int
	compression, predictor  int
	tiled, planar           bool
	bigEndian, reversedBits bool
	unsupported             string
}

// sameImage reports whether two pages can be planes of one stack.
func (f *format) sameImage(g *format) bool {
	return f.width == g.width && f.height == g.height && f.samples == g.samples &&
		f.bits == g.bits && f.sampleType() == g.sampleType()
}

func (f *format) String() string {
	return fmt.Sprintf("%d×%d pixels of %d×%s", f.height, f.width, f.samples, f.storedType())
}

// sampleType returns the narrowest type that holds the samples, or 0.
func (f *format) sampleType() volume.Type {
	widths := [...]volume.Type{volume.Uint8, volume.Uint16, volume.Uint32, volume.Uint64}
	switch {
	case f.kind == kindFloat && (f.bits == 16 || f.bits == 24 || f.bits == 32):
		return volume.Float32
	case f.kind == kindFloat && f.bits == 64:
		return volume.Float64
	case f.kind == kindComplex && f.bits == 64:
		return volume.Complex64
	case f.kind == kindComplex && f.bits == 128:
		return volume.Complex128
	case f.kind == kindInt:
		widths = [...]volume.Type{volume.Int8, volume.Int16, volume.Int32, volume.Int64}
	case f.kind != kindUint && f.kind != kindUndefined:
		return 0
	}
	for _, t := range widths {
		if f.bits >= 1 && f.bits <= min(8*t.Size(), 32) || f.bits == 8*t.Size() {
			return t
		}
	}
	return 0
}

func (f *format) storedType() string {
	if f.kind == kindFloat {
		return fmt.Sprintf("float%d", f.bits)
	}
	return f.sampleType().String()
}

// packed reports whether samples are stored in fewer bits than their type has.
func (f *format) packed() bool { return f.bits != 8*f.sampleType().Size() }

// interleaved returns the number of samples that a chunk has for each pixel.
func (f *format) interleaved() int {
	if f.planar {
		return 1
	}
	return f.samples
}

// rowBytes returns the stored size of one row of a chunk.
func (f *format) rowBytes() int64 {
	return (int64(f.chunkWidth)*int64(f.interleaved())*int64(f.bits) + 7) / 8
}

// pageBytes returns the size of the page's uncompressed strips.
func (f *format) pageBytes() float64 {
	return float64(f.rowBytes()) * float64(f.height) * float64(f.samples/f.interleaved())
}

func (f *format) validate() error {
	_, known := compressions[f.compression]
	switch {
	case !known && refusedCompressions[f.compression] != "":
		return fmt.Errorf("%s compression is not supported", refusedCompressions[f.compression])
	case !known:
		return fmt.Errorf("compression %d is not supported", f.compression)
	case f.unsupported != "":
		return fmt.Errorf("%s is not supported", f.unsupported)
	case min(f.width, f.height, f.samples, f.chunkWidth, f.chunkHeight) < 1:
		return errors.New("its width, height, tile size or samples per pixel is missing or 0")
	case max(f.width, f.height, f.chunkWidth, f.chunkHeight) > maxSide:
		return fmt.Errorf("%d×%d pixels, in strips or tiles of %d×%d, are over the limit of %d along a side",
			f.height, f.width, f.chunkHeight, f.chunkWidth, maxSide)
	case f.samples > maxSamples || float64(f.width)*float64(f.height)*float64(f.samples) > 1<<50:
		return fmt.Errorf("%v are too many", f)
	case f.sampleType() == 0:
		return fmt.Errorf("sample format %d with %d bits is not supported", f.kind, f.bits)
	case !f.predictorFits():
		return fmt.Errorf("predictor %d on %d-bit samples of format %d is not supported", f.predictor, f.bits, f.kind)
	}
	// Uncompressed chunks are read a few rows at a time.
	held := float64(f.chunkWidth) * float64(f.interleaved()*f.sampleType().Size())
	if f.compression != uncompressed {
		held *= float64(f.chunkHeight)
	}
	if held > maxChunkBytes {
		return fmt.Errorf("a strip or tile of %.0f bytes is over the limit of %d", held, maxChunkBytes)
	}
	return nil
}

func (f *format) predictorFits() bool {
	switch f.predictor {
	case deltaPredictor:
		return f.kind != kindComplex && (f.bits == 8 || f.bits == 16 || f.bits == 32 || f.bits == 64)
	case floatPredictor:
		return f.kind == kindFloat
	}
	return f.predictor <= noPredictor
}
