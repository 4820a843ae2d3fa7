package codec

import (
	"encoding/binary"
	"errors"
)

// TIFF's LZW packs codes high bit first, and widens them one code earlier than
// compress/lzw does.
const (
	lzwClear    = 256
	lzwEnd      = 257
	lzwFirst    = 258
	lzwCodes    = 4096
	lzwMinWidth = 9
	lzwMaxWidth = 12
)

// DecodeLZW decodes TIFF's LZW. dst must be shorter than 4 GiB.
//
// Every string in the table is already in the output: it is what one code gave,
// and the byte after. So the table holds only where each code's output starts,
// and decoding a code is one short copy, with no chain of prefixes to walk.
func DecodeLZW(dst, src []byte) error {
	if len(src) >= 2 && src[0] == 0 && src[1]&1 == 1 {
		return errors.New("LZW of the kind before TIFF 6 is not supported")
	}
	var starts [lzwCodes + 1]uint32 // code c stands for dst[starts[c] : starts[c+1]+1]
	var bit uint
	out, next, width := 0, uint(lzwFirst), uint(lzwMinWidth)
	for out < len(dst) {
		var window uint32
		if rest := src[bit>>3:]; len(rest) >= 4 {
			window = binary.BigEndian.Uint32(rest)
		} else if bit+width > 8*uint(len(src)) {
			return ErrShort
		} else {
			var tail [4]byte
			copy(tail[:], rest)
			window = binary.BigEndian.Uint32(tail[:])
		}
		code := uint(window<<(bit&7)>>((32-width)&31)) & (lzwCodes - 1)
		bit += width
		if next <= lzwCodes {
			starts[next] = uint32(out)
		}
		switch {
		case code < lzwClear:
			dst[out] = byte(code)
			out++
		case code == lzwClear:
			next, width = lzwFirst, lzwMinWidth
			continue
		case code == lzwEnd:
			return ErrShort
		case code >= next:
			return errCorrupt
		default:
			from, last := int(starts[code]), int(starts[code+1])
			length := last - from + 1
			if length <= 16 && out+16 <= len(dst) {
				*(*[16]byte)(dst[out:]) = [16]byte(dst[from:])
			} else if copy(dst[out:], dst[from:last]); out+length > len(dst) {
				return ErrLong
			}
			// The newest code ends with the byte that it has just begun with.
			dst[out+length-1] = dst[last]
			out += length
		}
		if next++; next == 1<<width && width < lzwMaxWidth {
			width++
		}
	}
	return nil
}

// AppendLZW appends src, compressed with TIFF's LZW, to dst.
func AppendLZW(dst, src []byte) []byte {
	const slots = 1 << 14
	var table [slots]uint32 // open addressing; a slot is prefix<<20 | byte<<12 | code
	var pending uint32
	next, width, count := uint32(lzwFirst), lzwMinWidth, 0
	emit := func(code uint32) {
		pending = pending<<width | code
		for count += width; count >= 8; count -= 8 {
			dst = append(dst, byte(pending>>(count-8)))
		}
	}
	advance := func() {
		if next++; next == lzwCodes-2 {
			emit(lzwClear)
			next, width = lzwFirst, lzwMinWidth
			clear(table[:])
		} else if next == 1<<width {
			width++
		}
	}
	emit(lzwClear)
	if len(src) > 0 {
		prefix := uint32(src[0])
		for _, b := range src[1:] {
			key := prefix<<8 | uint32(b)
			slot := key * 0x9e3779b1 >> 18
			for table[slot] != 0 && table[slot]>>12 != key {
				slot = (slot + 1) % slots
			}
			if table[slot] != 0 {
				prefix = table[slot] % lzwCodes
				continue
			}
			emit(prefix)
			table[slot] = key<<12 | next
			advance()
			prefix = uint32(b)
		}
		emit(prefix)
		advance()
	}
	emit(lzwEnd)
	if count > 0 {
		dst = append(dst, byte(pending<<(8-count)))
	}
	return dst
}
