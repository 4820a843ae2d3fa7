package codec

import (
	"encoding/binary"
	"unsafe"
)

// One turn of the fast loop stays within these distances of where it starts.
const (
	inputMargin  = 24
	outputMargin = maxMatch + 80
)

// hurryPortably decodes the common symbols, away from the ends of the buffers, with no
// bounds checks but the loop's own and that on a match's distance. It stops
// before any symbol that is not plainly valid.
func (d *inflater) hurryPortably() {
	const lengthMask, distanceMask = 1<<lengthBits - 1, 1<<distanceBits - 1
	src, dst := unsafe.Pointer(unsafe.SliceData(d.src)), unsafe.Pointer(unsafe.SliceData(d.dst))
	in, out, bits, count := d.in, d.out, d.bits, d.count
	for in < len(d.src)-inputMargin && out < len(d.dst)-outputMargin {
		bits |= load(src, in) << (count & 63)
		in += int(^count & 63 >> 3)
		count |= 56
		entry := d.lengths[bits&lengthMask]
		if entry&entryLiteral != 0 {
			*(*byte)(unsafe.Add(dst, out)) = byte(entry >> 16)
			bits, count, out = bits>>(entry&63), count-uint(entry), out+1
			if entry = d.lengths[bits&lengthMask]; entry&entryLiteral != 0 {
				*(*byte)(unsafe.Add(dst, out)) = byte(entry >> 16)
				bits, count, out = bits>>(entry&63), count-uint(entry), out+1
				continue
			}
		}
		if entry&entrySpecial != 0 {
			break
		}
		// At most 11 bits are gone, and a match in the main tables takes 16 and 21.
		after := bits >> (entry & 63)
		far := d.distances[after&distanceMask]
		distance := int(entryValue(far, after))
		if far&entrySpecial != 0 || distance > out {
			break
		}
		length := int(entryValue(entry, bits))
		bits, count = after>>(far&63), count-uint(entry+far)
		to := unsafe.Add(dst, out)
		from := unsafe.Add(to, -distance)
		out += length
		if distance >= 8 {
			store(to, 0, load(from, 0))
			store(to, 8, load(from, 8))
			for i := 16; i < length; i += 8 {
				store(to, i, load(from, i))
			}
			continue
		}
		// A short period is repeated in a register.
		p := &periods[distance&7]
		pattern := load(from, 0) & p.mask * p.repeat
		store(to, 0, pattern)
		store(to, p.step, pattern)
		for i := 2 * p.step; i < length; i += p.step {
			store(to, i, pattern)
		}
	}
	// Only the low bits of count were kept right, which saved masking each entry.
	d.in, d.out, d.bits, d.count = in, out, bits, count&63
}

func load(p unsafe.Pointer, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p, at))[:])
}

func store(p unsafe.Pointer, at int, v uint64) {
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(p, at))[:], v)
}

// A period says, for a distance below 8, how to fill a word with that many bytes
// over and over, and how many bytes of the word are whole periods.
type period struct {
	mask, repeat uint64
	step         int
}

var periods = func() (table [8]period) {
	for n := 1; n < 8; n++ {
		table[n].mask, table[n].step = 1<<(8*n)-1, 8/n*n
		for at := 0; at < 8; at += n {
			table[n].repeat |= 1 << (8 * at)
		}
	}
	return table
}()
