//go:build !purego

package codec

import "golang.org/x/sys/cpu"

// useAssembly is a variable so that tests can run both loops.
var useAssembly = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

const (
	stepBits  = 12
	stepBytes = 32 // the most that a step produces
)

// In a noisy image, literals and short matches come in an order that no processor
// predicts, and wrong guesses take most of the time. A step is either of them in
// one form, found by one lookup and carried out with no branch: one or two
// literals, or a short match that does not overlap itself, with its distance code.
//
//	bits 0-5    bits to consume; 0 if the input does not start with a step
//	bits 6-9    bits before the distance's extra bits; 0 for literals
//	bits 10-15  bytes produced
//	bits 16-31  the literals, or the base distance
type stepTable struct {
	// Literals are copied out of the table as matches are, hence the padding.
	entries [1<<stepBits + stepBytes/4]uint32
	valid   bool
	// The symbols that steps are made of, by their number of bits.
	literals, lengths, distances [stepBits + 1][]stepPart
}

type stepPart struct{ code, value uint32 }

func (d *inflater) startBlock() {
	// The table pays for itself only over many symbols.
	const shortBlock = 6 << 10
	d.steps.valid = useAssembly && len(d.dst)-d.out > shortBlock && (d.lastBlock == 0 || d.lastBlock > shortBlock)
	if !d.steps.valid {
		return
	}
	t := &d.steps
	for width := range t.literals {
		t.literals[width], t.lengths[width], t.distances[width] = t.literals[width][:0], t.lengths[width][:0], t.distances[width][:0]
	}
	for _, code := range d.lengthCodes {
		entry := d.lengths[code%lengthEntries]
		width, codeWidth := entry&63, entry>>8&15
		if entry&entryLiteral != 0 {
			t.literals[width] = append(t.literals[width], stepPart{code, entry >> 16})
		} else if entry&entrySpecial == 0 && width < stepBits {
			for extra := uint32(0); extra < 1<<(width-codeWidth) && entry>>16+extra <= stepBytes; extra++ {
				t.lengths[width] = append(t.lengths[width], stepPart{extra<<codeWidth | code, entry>>16 + extra})
			}
		}
	}
	for _, code := range d.distanceCodes {
		if entry := d.distances[code%distanceEntries]; entry&entrySpecial == 0 {
			width := entry >> 8 & 15
			t.distances[width] = append(t.distances[width], stepPart{code, entry&^0xff00 | width<<6})
		}
	}
	t.build()
}

// build doubles the table for each further bit, as buildTable does, and adds the
// steps that take exactly that many.
func (t *stepTable) build() {
	t.entries[0] = 0
	for width := uint32(1); width <= stepBits; width++ {
		copy(t.entries[1<<(width-1):1<<width], t.entries[:])
		for _, only := range t.literals[width] {
			t.entries[only.code] = only.value<<16 | 1<<10 | width
		}
		for used := uint32(1); used < width; used++ {
			for _, second := range t.literals[width-used] {
				for _, first := range t.literals[used] {
					t.entries[second.code<<used|first.code] = second.value<<24 | first.value<<16 | 2<<10 | width
				}
			}
			for _, far := range t.distances[width-used] {
				for _, length := range t.lengths[used] {
					if far.value>>16 >= length.value {
						t.entries[far.code<<used|length.code] = far.value + (used<<6 | used) | length.value<<10
					}
				}
			}
		}
	}
}

func (d *inflater) hurry() {
	if useAssembly {
		hurryBMI2(d)
	} else {
		d.hurryPortably()
	}
}

// hurryBMI2 is hurryPortably, with steps. The Go compiler has too few registers
// for that loop.
//
//go:noescape
func hurryBMI2(d *inflater)
