package tiff

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

const (
	tagSubfileType     = 254
	tagOldSubfileType  = 255
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagDescription     = 270
	tagStripOffsets    = 273
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagXResolution     = 282
	tagYResolution     = 283
	tagPlanar          = 284
	tagResolutionUnit  = 296
	tagSoftware        = 305
	tagPredictor       = 317
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagSampleFormat    = 339
	tagSubsampling     = 530
	tagImageDepth      = 32997
	tagSTKSettings     = 33628
	tagSTKPlanes       = 33629
	tagLSM             = 34412
	tagImageJCounts    = 50838
	tagImageJData      = 50839
	// tagProvenance is private: the bytes of a provenance that the format's own
	// text field cannot hold exactly.
	tagProvenance = 65420
)

// Field types.
const (
	typeByte      = 1
	typeASCII     = 2
	typeShort     = 3
	typeLong      = 4
	typeRational  = 5
	typeSRational = 10
	typeFloat     = 11
	typeDouble    = 12
	typeLong8     = 16
)

// typeSizes is indexed by field type; 0 marks an unknown one.
var typeSizes = [...]int64{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8}

// An entry is one tag of an IFD.
type entry struct {
	tag, kind uint16
	count     int64
	offset    int64 // of the value in the file, also when it is inside the IFD
}

func (e entry) length() int64 { return e.count * typeSizes[e.kind] }

type ifd []entry

// find returns the first entry with the tag, or one whose count is 0.
func (d ifd) find(tag uint16) entry {
	for _, e := range d {
		if e.tag == tag {
			return e
		}
	}
	return entry{}
}

func (d ifd) has(tag uint16) bool { return d.find(tag).count > 0 }

// unsigned decodes an integer of 1, 2, 4 or 8 bytes.
func unsigned(order binary.ByteOrder, data []byte) uint64 {
	switch len(data) {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(order.Uint16(data))
	case 4:
		return uint64(order.Uint32(data))
	}
	return order.Uint64(data)
}

// decodeText reads up to the first NUL as UTF-8, and stray bytes as Latin-1.
func decodeText(data []byte) string {
	data, _, _ = bytes.Cut(data, []byte{0})
	if utf8.Valid(data) {
		return string(data)
	}
	var text strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size == 1 {
			r = rune(data[0])
		}
		text.WriteRune(r)
		data = data[size:]
	}
	return text.String()
}
