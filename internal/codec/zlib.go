package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

var errChecksum = errors.New("the checksum of the compressed data is wrong")

// DecodeZlib decodes Deflate in zlib's framing.
func DecodeZlib(dst, src []byte) error {
	const deflate, presetDictionary = 8, 0x20
	if len(src) < 2 {
		return ErrShort
	}
	if src[0]&15 != deflate || src[0]>>4 > 7 || src[1]&presetDictionary != 0 || binary.BigEndian.Uint16(src)%31 != 0 {
		return errCorrupt
	}
	rest, err := inflate(dst, src[2:])
	switch {
	case errors.Is(err, ErrLong): // the checksum covers more than dst can hold
		stream, err := zlib.NewReader(bytes.NewReader(src))
		if err != nil {
			return err
		}
		return readAll(dst, stream)
	case err != nil:
		return err
	case len(rest) < 4:
		return ErrShort
	case binary.BigEndian.Uint32(rest) != adler(dst):
		return errChecksum
	}
	return nil
}

var (
	zlibWriters = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
)

// AppendZlib appends src, compressed, to dst.
func AppendZlib(dst, src []byte) []byte { return appendDeflated(dst, src, &zlibWriters) }

// AppendGzip appends src, compressed, to dst.
func AppendGzip(dst, src []byte) []byte { return appendDeflated(dst, src, &gzipWriters) }

func appendDeflated(dst, src []byte, writers *sync.Pool) []byte {
	w := writers.Get().(interface {
		io.WriteCloser
		Reset(io.Writer)
	})
	defer writers.Put(w)
	out := bytes.NewBuffer(dst)
	w.Reset(out)
	// Writing to a bytes.Buffer cannot fail.
	_, _ = w.Write(src)
	_ = w.Close()
	return out.Bytes()
}

// DecodeGzip decodes Deflate in gzip's framing.
func DecodeGzip(dst, src []byte) error {
	// The usual case is one member with no optional fields.
	const plainHeader = "\x1f\x8b\x08\x00"
	if len(src) >= 18 && string(src[:4]) == plainHeader {
		rest, err := inflate(dst, src[10:])
		if le := binary.LittleEndian; err == nil && len(rest) == 8 && le.Uint32(rest) == crc32.ChecksumIEEE(dst) && le.Uint32(rest[4:]) == uint32(len(dst)) {
			return nil
		}
	}
	stream, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return readAll(dst, stream)
}
