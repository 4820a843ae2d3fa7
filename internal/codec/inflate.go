package codec

import (
	"bytes"
	"encoding/binary"
	"sync"
)

const maxMatch = 258

// An inflater decodes Deflate (RFC 1951) from one buffer to another. Go's stream
// decoders keep a window and take input a byte at a time, which on noisy images
// makes them three times slower than the C libraries that other readers use.
type inflater struct {
	lengths   [lengthEntries]uint32
	distances [distanceEntries]uint32
	steps     stepTable

	lengthCodes, distanceCodes []uint32

	src, dst  []byte
	in, out   int
	lastBlock int // bytes that the block before gave
	// bits holds count bits from before src[in], low bit first. Its higher bits are
	// zeros or the input that follows.
	bits  uint64
	count uint
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

// inflate fills dst, and returns what follows the compressed data.
func inflate(dst, src []byte) (rest []byte, err error) {
	d := inflaters.Get().(*inflater)
	defer func() {
		d.src, d.dst = nil, nil
		inflaters.Put(d)
	}()
	d.src, d.dst, d.in, d.out, d.bits, d.count, d.lastBlock = src, dst, 0, 0, 0, 0, 0
	for last := false; !last && err == nil; {
		last = d.take(1) == 1
		err = d.block()
		if d.position() > len(src) {
			return nil, ErrShort
		}
	}
	if err == nil && d.out < len(dst) {
		err = ErrShort
	}
	return src[d.position():], err
}

// position returns the number of bytes of input of which any bit has been used.
func (d *inflater) position() int { return d.in - int(d.count/8) }

// refill leaves at least 56 bits. Past the end of the input they are zeros.
func (d *inflater) refill() {
	if d.in+8 <= len(d.src) {
		d.bits |= binary.LittleEndian.Uint64(d.src[d.in:]) << (d.count & 63)
		d.in += int(63-d.count) >> 3
		d.count |= 56
	}
	for ; d.count < 56; d.count += 8 {
		if d.in < len(d.src) {
			d.bits |= uint64(d.src[d.in]) << d.count
		}
		d.in++
	}
}

func (d *inflater) drop(n uint) { d.bits, d.count = d.bits>>(n&63), d.count-n }

func (d *inflater) take(n uint) int {
	if d.count < n {
		d.refill()
	}
	v := int(d.bits & (1<<n - 1))
	d.drop(n)
	return v
}

func (d *inflater) block() error {
	const stored, fixed, dynamic = 0, 1, 2
	switch d.take(2) {
	case stored:
		return d.storedBlock()
	case fixed:
		buildTable(d.lengths[:], &d.lengthCodes, lengthBits, fixedLengths, lengthSymbols[:])
		buildTable(d.distances[:], &d.distanceCodes, distanceBits, fixedDistances, distanceSymbols[:])
		return d.codedBlock()
	case dynamic:
		if d.readCodes() {
			return d.codedBlock()
		}
	}
	return errCorrupt
}

var (
	fixedLengths = bytes.Join([][]byte{
		bytes.Repeat([]byte{8}, 144), bytes.Repeat([]byte{9}, 112), bytes.Repeat([]byte{7}, 24), bytes.Repeat([]byte{8}, 8),
	}, nil)
	fixedDistances = bytes.Repeat([]byte{5}, 32)
)

func (d *inflater) storedBlock() error {
	d.drop(d.count % 8)
	n, complement := d.take(16), d.take(16)
	d.in, d.bits, d.count = d.position(), 0, 0
	switch {
	case n != complement^0xffff:
		return errCorrupt
	case d.in+n > len(d.src):
		return ErrShort
	case d.out+n > len(d.dst):
		return ErrLong
	}
	copy(d.dst[d.out:], d.src[d.in:d.in+n])
	d.in, d.out = d.in+n, d.out+n
	return nil
}

// readCodes builds the tables of a dynamic block, and reports whether it could.
func (d *inflater) readCodes() bool {
	const width = 7
	lengths, distances, listed := d.take(5)+257, d.take(5)+1, d.take(4)+4
	var first [19]uint8
	for _, symbol := range []uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:listed] {
		first[symbol] = uint8(d.take(3))
	}
	if lengths > 286 || distances > 30 || !buildTable(d.distances[:], &d.distanceCodes, width, first[:], codeLengthSymbols[:]) {
		return false
	}
	var storage [286 + 30]uint8
	all := storage[:lengths+distances]
	for i := 0; i < len(all); {
		if d.count < width {
			d.refill()
		}
		entry := d.distances[d.bits%(1<<width)]
		d.drop(uint(entry & 63))
		switch symbol := uint8(entry >> 16); {
		case entry&entrySpecial != 0 || symbol == 16 && i == 0:
			return false
		case symbol < 16:
			all[i] = symbol
			i++
		case symbol == 16:
			for end := i + 3 + d.take(2); i < end; i++ {
				if i == len(all) {
					return false
				}
				all[i] = all[i-1]
			}
		case symbol == 17:
			i += 3 + d.take(3)
		default:
			i += 11 + d.take(7)
		}
		if i > len(all) {
			return false
		}
	}
	return buildTable(d.lengths[:], &d.lengthCodes, lengthBits, all[:lengths], lengthSymbols[:]) &&
		buildTable(d.distances[:], &d.distanceCodes, distanceBits, all[lengths:], distanceSymbols[:])
}

// symbol consumes one code and its extra bits.
func (d *inflater) symbol(table []uint32, width uint) (entry uint32, value int) {
	if entry = table[d.bits&(1<<width-1)]; entry&entrySubtable == entrySubtable {
		d.drop(width)
		entry = table[entry>>16+uint32(d.bits&(1<<(entry>>8&63)-1))]
	}
	value = int(entryValue(entry, d.bits))
	d.drop(uint(entry & 63))
	return entry, value
}

// codedBlock checks everything. It decodes only the symbols that hurry leaves.
func (d *inflater) codedBlock() error {
	d.startBlock()
	for start := d.out; ; {
		if d.in < len(d.src)-inputMargin && d.out < len(d.dst)-outputMargin {
			d.hurry()
		}
		d.refill()
		entry, value := d.symbol(d.lengths[:], lengthBits)
		switch {
		case entry&entryEnd == entryEnd:
			d.lastBlock = d.out - start
			return nil
		case entry&entrySpecial != 0:
			return errCorrupt
		case d.out == len(d.dst):
			return ErrLong
		case entry&entryLiteral != 0:
			d.dst[d.out] = byte(value)
			d.out++
			continue
		}
		entry, distance := d.symbol(d.distances[:], distanceBits)
		switch {
		case entry&entrySpecial != 0 || distance > d.out:
			return errCorrupt
		case value > len(d.dst)-d.out:
			return ErrLong
		}
		for from, end := d.out-distance, d.out+value; d.out < end; {
			d.out += copy(d.dst[d.out:end], d.dst[from:d.out])
		}
	}
}
