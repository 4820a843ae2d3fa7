package codec

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/pierrec/lz4/v4"

	"github.com/voxcl/voxcl/internal/chunk"
)

// The header of a Blosc 1 chunk, and its flags.
const (
	bloscHeaderBytes = 16

	bloscByteShuffle = 1
	bloscStored      = 2
	bloscBitShuffle  = 4
	bloscUnsplit     = 16
)

// DecodeBlosc decodes a Blosc 1 chunk made with LZ4, Zstd or zlib.
func DecodeBlosc(dst, src []byte) error {
	le := binary.LittleEndian
	if len(src) < bloscHeaderBytes || int64(le.Uint32(src[12:])) > int64(len(src)) {
		return ErrShort
	}
	flags, typeSize, size := src[2], int(src[3]), int64(le.Uint32(src[4:]))
	blockBytes := int(min(int64(le.Uint32(src[8:])), int64(len(dst))))
	switch {
	case src[0] != 2:
		return fmt.Errorf("format %d of Blosc is not supported", src[0])
	case size != int64(len(dst)):
		return fmt.Errorf("the Blosc data has %d bytes, not %d", size, len(dst))
	case flags&bloscStored != 0:
		if copy(dst, src[bloscHeaderBytes:]) < len(dst) {
			return ErrShort
		}
		return nil
	case blockBytes == 0 || typeSize == 0 || chunk.CeilDiv(len(dst), blockBytes) > (len(src)-bloscHeaderBytes)/4:
		return errCorrupt
	}
	decode := map[byte]Decoder{1: decodeLZ4, 3: DecodeZlib, 4: DecodeZstd}[flags>>5]
	if decode == nil {
		return errors.New("BloscLZ and Snappy are not supported in Blosc")
	}
	buffer := chunk.NewBuffer()
	defer buffer.Release()
	for starts := src[bloscHeaderBytes:]; len(dst) > 0; starts = starts[4:] {
		block := dst[:min(blockBytes, len(dst))]
		dst = dst[len(block):]
		shuffled, unshuffle := block, func([]byte, []byte, int) {}
		if flags&bloscByteShuffle != 0 && typeSize > 1 {
			shuffled, unshuffle = buffer.Bytes(len(block)), unshuffleBytes
		} else if flags&bloscBitShuffle != 0 && len(block)/typeSize%8 == 0 {
			shuffled, unshuffle = buffer.Bytes(len(block)), unshuffleBits
		}
		// A whole block may be split into one stream for each byte of the type.
		streams := 1
		if flags&bloscUnsplit == 0 && typeSize <= 16 && len(block)/typeSize >= 128 && int64(len(block)) == int64(le.Uint32(src[8:])) {
			streams = typeSize
		}
		start := int64(le.Uint32(starts))
		if start > int64(len(src)) || len(block)%streams != 0 {
			return errCorrupt
		}
		if err := decodeStreams(shuffled, src[start:], len(block)/streams, decode); err != nil {
			return err
		}
		unshuffle(block, shuffled, typeSize)
	}
	return nil
}

func decodeStreams(dst, src []byte, streamBytes int, decode Decoder) error {
	for ; len(dst) > 0; dst = dst[streamBytes:] {
		if len(src) < 4 || int64(binary.LittleEndian.Uint32(src)) > int64(len(src)-4) {
			return ErrShort
		}
		stream := src[4:][:binary.LittleEndian.Uint32(src)]
		src = src[4+len(stream):]
		if len(stream) == streamBytes { // it did not compress
			copy(dst, stream)
		} else if err := decode(dst[:streamBytes:streamBytes], stream); err != nil {
			return err
		}
	}
	return nil
}

func decodeLZ4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	if err == nil && n < len(dst) {
		return ErrShort
	}
	return err
}

// unshuffleBytes interleaves the first bytes of all values, the second, and so on.
func unshuffleBytes(dst, src []byte, typeSize int) {
	n := len(dst) / typeSize
	for plane := range typeSize {
		for i, b := range src[plane*n:][:n] {
			dst[i*typeSize+plane] = b
		}
	}
	copy(dst[n*typeSize:], src[n*typeSize:])
}

// unshuffleBits does the same for bits. The number of values is a multiple of 8.
func unshuffleBits(dst, src []byte, typeSize int) {
	n := len(dst) / typeSize
	rowBytes := n / 8
	for plane := range typeSize {
		rows := src[plane*n:]
		for i := range rowBytes {
			var square uint64
			for bit := range 8 {
				square |= uint64(rows[bit*rowBytes+i]) << (8 * bit)
			}
			square = transposeBits(square)
			for j := range 8 {
				dst[(8*i+j)*typeSize+plane] = byte(square >> (8 * j))
			}
		}
	}
	copy(dst[n*typeSize:], src[n*typeSize:])
}

// transposeBits transposes an 8×8 matrix by swapping corners of 1, 2 and 4 bits.
func transposeBits(v uint64) uint64 {
	swap := func(distance int, mask uint64) {
		differ := (v ^ v>>distance) & mask
		v ^= differ | differ<<distance
	}
	swap(7, 0x00aa00aa00aa00aa)
	swap(14, 0x0000cccc0000cccc)
	swap(28, 0x00000000f0f0f0f0)
	return v
}
