package spectral

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
)

// layout says how a GPU's group shares its work; see fft_gpu.cl.
type layout struct {
	contiguous bool
	// items work on each of a group's lines.
	items, lines int
	// split exchanges real and imaginary parts in turn, in half the local memory.
	split     bool
	products  bool
	batch     int
	registers int
}

const (
	banks = 32
	// mostHeld bounds an item's samples, and so its registers and the radix.
	mostHeld = 32
)

// rounds is how many butterflies of a radix each item computes.
func (p *plan) rounds(radix int) int { return engine.CeilDiv(p.padded/radix, p.items) }

// held is the most samples that an item holds.
func (p *plan) held() (most int) {
	for _, radix := range p.radices {
		most = max(most, p.rounds(radix)*radix)
	}
	return most
}

func (p *plan) cellBytes() int {
	if p.split {
		return 4
	}
	return 8
}

// wave is how many cells of one line local memory serves at once.
func (p *plan) wave() int {
	cells := banks * 4 / p.cellBytes()
	if p.contiguous {
		return cells
	}
	return max(cells/p.lines, 1)
}

// gap is the padding after each transform that a stage writes to local memory.
func (p *plan) gap(radix, done int) int {
	if done == 1 && p.wave() > 1 {
		return 1 - radix%2
	}
	return engine.Mod(done-done*radix, p.wave())
}

// cells is the local memory of one line.
func (p *plan) cells() int {
	most := p.padded
	for _, radices := range [][]int{p.radices, reversed(p.radices)} {
		done := 1
		for _, radix := range radices[:len(radices)-1] {
			most = max(most, p.padded+p.padded/(done*radix)*p.gap(radix, done))
			done *= radix
		}
	}
	if p.contiguous && p.lines > 1 {
		most += engine.Mod(p.items-most, p.wave()) // lines that share a wave use different banks
	}
	return most
}

func (p *plan) fits(traits engine.Traits) bool {
	// Some drivers keep a little local memory for themselves.
	return p.items*p.lines <= min(traits.MaxGroup, 1024) && p.lines*p.cells()*p.cellBytes() <= traits.LocalMemory-256 &&
		p.items*p.lines*p.leastRegisters() <= registerFile
}

const registerFile = 64 << 10

func (p *plan) leastRegisters() int { return 2*p.held() + 32 }

// cost estimates the time per sample, in instructions.
func (p *plan) cost() float64 {
	const exchange, memory = 12, 70
	work := exchange * float64((len(p.radices)-1)*p.padded)
	for _, radix := range p.radices {
		work += float64(p.rounds(radix)*p.items*radix) * butterflyCost(radix)
	}
	if p.bluestein() {
		work *= 2
	}
	group := p.items * p.lines
	work *= float64(engine.CeilDiv(group, banks)*banks) / float64(group*p.n)
	// Short runs of neighbouring samples waste memory bandwidth.
	run := p.lines
	if p.contiguous {
		run = 2 * p.items
	}
	traffic := memory * (1 + 2/math.Pow(float64(min(run, 32)), 1.5))
	// A multiprocessor overlaps memory and arithmetic only among several groups.
	groups := min(registerFile/(group*p.leastRegisters()), 2048/group, 32)
	idle := 1 + 0.4/float64(groups*groups) + 8/float64(groups*group*p.held())*128
	return (traffic + work/2) * idle
}

// butterflyCost counts instructions per sample.
func butterflyCost(radix int) (cost float64) {
	for prime := 2; radix > 1; prime++ {
		for ; radix%prime == 0; radix /= prime {
			cost += 0.8 + float64(prime)
		}
	}
	return cost
}

// planGPU returns the cheapest plan that fits the device, or nil.
func planGPU(traits engine.Traits, n int, contiguous bool) (best *plan) {
	bestCost := math.Inf(1)
	consider := func(p plan) {
		if p.held() > mostHeld {
			return
		}
		for p.lines = 1; p.lines <= 128; p.lines *= 2 {
			p.split = p.lines*p.padded*8 > 20<<10
			if cost := p.cost(); cost < bestCost && p.fits(traits) {
				best, bestCost = new(p), cost
			}
		}
	}
	for _, padded := range paddings(n) {
		eachFactoring(padded, mostHeld, nil, func(radices []int) {
			for _, radix := range radices {
				for rounds := 1; rounds*radix <= mostHeld; rounds++ {
					consider(plan{n, padded, radices, layout{contiguous: contiguous, items: engine.CeilDiv(padded/radix, rounds), batch: 16}})
				}
			}
		})
	}
	return best
}

// paddings lists the lengths worth trying for a line of n samples.
func paddings(n int) (list []int) {
	if isSmooth(n) {
		return []int{n}
	}
	for size := FastSize(leastPadding(n)); size <= min(leastPadding(n)*4/3, longestLine); size = FastSize(size + 1) {
		list = append(list, size)
	}
	return list
}

// eachFactoring visits the ways to write n as up to four falling factors.
func eachFactoring(n, most int, chosen []int, visit func(radices []int)) {
	if n <= most {
		visit(append(chosen[:len(chosen):len(chosen)], n))
	}
	for radix := min(most, n/2); radix > 1 && len(chosen) < 3; radix-- {
		if n%radix == 0 {
			eachFactoring(n/radix, radix, append(chosen[:len(chosen):len(chosen)], radix), visit)
		}
	}
}
