// Package codec compresses and decompresses the chunks of TIFF and Zarr files.
//
// A decoder is given the exact size that the chunk must have. It fills dst, or
// fails; it never writes past dst or sizes memory by what src claims.
package codec

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

var (
	// ErrShort reports data that ends before dst is full.
	ErrShort = errors.New("compressed data ends too early")
	// ErrLong reports that dst was filled, and that the data goes on.
	ErrLong = errors.New("compressed data is longer than expected")

	errCorrupt = errors.New("compressed data is corrupt")
)

// MaxRatio is the most that any of the methods can shrink data by.
const MaxRatio = 32768

// Decoder fills dst from src.
type Decoder func(dst, src []byte) error

// readAll fills dst from a stream, and reads on so that its checksum is checked.
func readAll(dst []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, dst); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrShort
	} else if err != nil {
		return err
	}
	// No writer pads a chunk by more than this.
	const maxPadding = 1 << 28
	switch extra, err := io.CopyN(io.Discard, stream, maxPadding); {
	case err == nil:
		return errCorrupt
	case !errors.Is(err, io.EOF):
		return err
	case extra > 0:
		return ErrLong
	}
	return nil
}

// The options below are valid, so the constructors cannot fail.
var (
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
		return d
	})
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20))
		return e
	})
)

// DecodeZstd decodes Zstandard frames.
func DecodeZstd(dst, src []byte) error {
	out, err := zstdDecoder().DecodeAll(src, dst[:0:len(dst)])
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded):
		// A stream allocates the window that the data asks for, hence the bound.
		stream, err := zstd.NewReader(bytes.NewReader(src), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(8<<20))
		if err != nil {
			return err
		}
		defer stream.Close()
		return readAll(dst, stream)
	case err != nil:
		return err
	case len(out) < len(dst):
		return ErrShort
	case len(out) > 0 && &out[0] != &dst[0]:
		copy(dst, out)
	}
	if len(out) > len(dst) {
		return ErrLong
	}
	return nil
}

// AppendZstd appends src, compressed and with a checksum, to dst.
func AppendZstd(dst, src []byte) []byte { return zstdEncoder().EncodeAll(src, dst) }

// DecodePackBits decodes TIFF's run-length code.
func DecodePackBits(dst, src []byte) error {
	for len(dst) > 0 {
		if len(src) < 2 {
			return ErrShort
		}
		code := int(int8(src[0]))
		length := max(code, -code) + 1
		run := dst[:min(length, len(dst))]
		switch {
		case code == -128:
			src = src[1:]
			continue
		case code < 0:
			for i := range run {
				run[i] = src[1]
			}
			src = src[2:]
		case length >= len(src):
			return ErrShort
		default:
			copy(run, src[1:])
			src = src[1+length:]
		}
		if length > len(dst) {
			return ErrLong
		}
		dst = dst[length:]
	}
	return nil
}
