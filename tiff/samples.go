package tiff

import (
	"encoding/binary"
	"unsafe"

	"github.com/voxcl/voxcl/internal/chunk"
)

// restore turns whole stored rows into samples in the machine's byte order. dst
// and rows are the same slice unless the format is packed.
func (f *format) restore(dst, rows []byte) {
	rowBytes, stride, bigEndian := int(f.rowBytes()), f.interleaved(), f.bigEndian
	word := f.bits / 8
	if f.kind == kindComplex {
		word /= 2
	}
	switch {
	case f.predictor == floatPredictor:
		buffer := chunk.NewBuffer()
		defer buffer.Release()
		for at := 0; at < len(rows); at += rowBytes {
			undoFloatPredictor(rows[at:at+rowBytes], buffer.Bytes(rowBytes), stride, word)
		}
		bigEndian = false
	case f.bits%8 != 0:
		bigEndian, word = true, 1
	}
	if bigEndian != chunk.BigEndianHost() && word != 3 {
		chunk.Swap(rows, word)
		bigEndian = bigEndian != (word > 1)
	}
	if f.predictor == deltaPredictor {
		for at := 0; at < len(rows); at += rowBytes {
			undoDelta(rows[at:at+rowBytes], stride, word)
		}
	}
	if f.packed() {
		outBytes := f.chunkWidth * stride * f.sampleType().Size()
		for y := range len(rows) / rowBytes {
			f.unpack(dst[y*outBytes:][:outBytes], rows[y*rowBytes:][:rowBytes], bigEndian)
		}
	}
}

type unsignedWord interface {
	uint8 | uint16 | uint32 | uint64
}

func words[T unsignedWord](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(T(0))))
}

func undoDelta(row []byte, stride, word int) {
	switch word {
	case 1:
		runningSum(row, stride)
	case 2:
		runningSum(words[uint16](row), stride)
	case 4:
		runningSum(words[uint32](row), stride)
	default:
		runningSum(words[uint64](row), stride)
	}
}

func runningSum[T unsignedWord](row []T, stride int) {
	if stride > 1 {
		for i := stride; i < len(row); i++ {
			row[i] += row[i-stride]
		}
		return
	}
	var sum T
	for ; len(row) >= 4; row = row[4:] {
		a := sum + row[0]
		b := a + row[1]
		c := b + row[2]
		sum = c + row[3]
		row[0], row[1], row[2], row[3] = a, b, c, sum
	}
	for i, v := range row {
		sum += v
		row[i] = sum
	}
}

// difference is the inverse of runningSum with stride 1.
func difference[T unsignedWord](dst, row []T) {
	var last T
	for i, v := range row {
		dst[i], last = v-last, v
	}
}

// undoFloatPredictor leaves little-endian samples. The row holds the differences
// of all the high bytes, then of all the next bytes, and so on.
func undoFloatPredictor(row, scratch []byte, stride, word int) {
	copy(scratch, row)
	runningSum(scratch, stride)
	n := len(row) / word
	if word == 4 {
		b3, b2, b1, b0 := scratch[:n], scratch[n:][:n], scratch[2*n:][:n], scratch[3*n:][:n]
		for i := range b3 {
			binary.LittleEndian.PutUint32(row[4*i:], uint32(b3[i])<<24|uint32(b2[i])<<16|uint32(b1[i])<<8|uint32(b0[i]))
		}
		return
	}
	for plane := range word {
		for i, b := range scratch[plane*n:][:n] {
			row[i*word+word-1-plane] = b
		}
	}
}

// unpack widens one row of short floats, or of integers of up to 31 bits.
func (f *format) unpack(dst, row []byte, bigEndian bool) {
	size, bits := f.sampleType().Size(), f.bits
	var pending uint64
	count := 0
	for ; len(dst) > 0; dst = dst[size:] {
		var v uint32
		if bigEndian {
			for ; count < bits; count += 8 {
				pending, row = pending<<8|uint64(row[0]), row[1:]
			}
			count -= bits
			v = uint32(pending>>count) & (1<<bits - 1)
		} else {
			for shift := 0; shift < bits; shift += 8 {
				v, row = v|uint32(row[0])<<shift, row[1:]
			}
		}
		switch {
		case f.kind == kindInt:
			v = uint32(int32(v<<(32-bits)) >> (32 - bits))
		case f.kind == kindFloat && bits == 16:
			v = chunk.WidenFloat(v, 5, 10)
		case f.kind == kindFloat:
			v = chunk.WidenFloat(v, 7, 16)
		}
		switch size {
		case 1:
			dst[0] = byte(v)
		case 2:
			binary.NativeEndian.PutUint16(dst, uint16(v))
		default:
			binary.NativeEndian.PutUint32(dst, v)
		}
	}
}
