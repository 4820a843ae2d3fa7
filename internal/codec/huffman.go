package codec

import "math/bits"

// A Huffman table entry, found by the next bits of input, is laid out as:
//
//	bits 0-5    bits to consume: the code and the extra bits that follow it
//	bits 8-13   bits of the code alone
//	bits 16-31  a literal, a base length or distance, or the start of a subtable
//
// A subtable's entry gives the subtable's index width in place of the code's, and
// the entries in it count only the bits after the main table's.
const (
	entryLiteral  = 1 << 6
	entrySpecial  = 1 << 7 // a subtable, the end of the block, or no valid code
	entrySubtable = 1<<14 | entrySpecial
	entryEnd      = 1<<15 | entrySpecial

	maxCodeBits  = 15
	lengthBits   = 11 // index width of the main table of literals and lengths
	distanceBits = 8
	// Room for the main table and for the most that subtables can take, rounded up
	// so that a mask can stand for a bounds check.
	lengthEntries   = 4096
	distanceEntries = 1024
)

// The meaning of each symbol, as an entry without the code's bits.
var lengthSymbols, distanceSymbols, codeLengthSymbols = func() (lengths [288]uint32, distances [32]uint32, codeLengths [19]uint32) {
	for i := range uint32(256) {
		lengths[i] = i<<16 | entryLiteral
	}
	lengths[256], lengths[285], lengths[286], lengths[287] = entryEnd, maxMatch<<16, entrySpecial, entrySpecial
	for i, base := 0, uint32(3); i < 28; i++ {
		extra := uint32(max(0, i/4-1))
		lengths[257+i] = base<<16 | extra
		base += 1 << extra
	}
	distances[30], distances[31] = entrySpecial, entrySpecial
	for i, base := 0, uint32(1); i < 30; i++ {
		extra := uint32(max(0, i/2-1))
		distances[i] = base<<16 | extra
		base += 1 << extra
	}
	for i := range codeLengths {
		codeLengths[i] = uint32(i) << 16
	}
	return lengths, distances, codeLengths
}()

// entryValue adds an entry's extra bits, from the input that it was found by, to
// its base.
func entryValue(entry uint32, input uint64) uint {
	return uint(entry>>16) + uint(input&(1<<(entry&63)-1)>>(entry>>8&63))
}

// buildTable fills table for the canonical code with the given code lengths, and
// reports whether that is a valid code. It lists in codes the first place of each
// symbol in the main table.
func buildTable(table []uint32, codes *[]uint32, width int, codeLengths []uint8, symbols []uint32) bool {
	var count, next [maxCodeBits + 1]int
	for _, n := range codeLengths {
		count[n&maxCodeBits]++
	}
	unused, longest := 1, 0
	for n := 1; n <= maxCodeBits; n++ {
		next[n] = next[n-1] + count[n-1]
		if unused = 2*unused - count[n]; count[n] > 0 {
			longest = n
		}
	}
	// As in zlib, only a code with no symbol or one may be incomplete.
	if unused < 0 || unused > 0 && longest > 1 {
		return false
	}
	var sorted [288]uint16
	for symbol, n := range codeLengths {
		sorted[next[n&maxCodeBits]] = uint16(symbol)
		next[n&maxCodeBits]++
	}

	// Input comes low bit first, so the table for n bits is that for n-1, twice,
	// and one entry for each code of n bits.
	table[0] = entrySpecial
	places := (*codes)[:0]
	rest, code := sorted[count[0]:], uint16(0) // the code stands at the high end
	for n := 1; n <= width; n++ {
		copy(table[1<<(n-1):1<<n], table)
		for _, symbol := range rest[:count[n]] {
			place := uint32(bits.Reverse16(code))
			table[place], places = symbols[symbol]+uint32(n*0x101), append(places, place)
			code += 1 << (16 - n)
		}
		rest = rest[count[n]:]
	}
	*codes = places
	var sub []uint32
	free, prefix := 1<<width, -1
	for n := width + 1; n <= longest; n++ {
		for ; count[n] > 0; count[n]-- {
			reversed := int(bits.Reverse16(code))
			if low := reversed & (1<<width - 1); low != prefix {
				subWidth := n - width
				for filled := count[n]; filled < 1<<subWidth; filled = 2*filled + count[width+subWidth] {
					subWidth++
				}
				table[low] = uint32(free<<16|subWidth<<8|width) | entrySubtable
				sub, prefix = table[free:free+1<<subWidth], low
				free += len(sub)
			}
			for i := reversed >> width; i < len(sub); i += 1 << (n - width) {
				sub[i] = symbols[rest[0]] + uint32((n-width)*0x101)
			}
			rest = rest[1:]
			code += 1 << (16 - n)
		}
	}
	return true
}
