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
	// registers bounds those of an item, or is 0 to leave that to the compiler.
	registers int
}

const (
	banks, warp = 32, 32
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

// wave is how many floats of one line local memory serves at once.
func (p *plan) wave() int {
	if p.contiguous {
		return banks
	}
	return max(banks/p.lines, 1)
}

// gap is the padding after each transform that a stage writes to local memory.
func (p *plan) gap(radix, done int) int {
	if done == 1 && p.wave() > 1 {
		return 1 - radix%2
	}
	return engine.Mod(done-done*radix, p.wave())
}

// cells is the local memory of one line, in floats.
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
	return p.group() <= min(traits.MaxGroup, 1024) && p.lines*p.cells()*4 <= traits.LocalMemory-256 && p.resident() > 0
}

func (p *plan) group() int { return p.items * p.lines }

func (p *plan) warps() int { return engine.CeilDiv(p.group(), warp) }

// registersFor returns what each item may have if so many groups share a multiprocessor,
// each quarter of which has 512 registers for each lane.
func (p *plan) registersFor(groups int) int { return 512 / engine.CeilDiv(groups*p.warps(), 4) &^ 7 }

// resident estimates how many groups a multiprocessor runs at once.
func (p *plan) resident() (groups int) {
	for groups < 32 && p.registersFor(groups+1) >= 2*p.held()+24 {
		groups++
	}
	return groups
}

// cost estimates the time per sample, in instructions. Its weights were fitted on an H100.
func (p *plan) cost() float64 {
	const exchange, memory = 12, 70
	work := exchange * float64((len(p.radices)-1)*p.padded)
	for _, radix := range p.radices {
		work += float64(p.rounds(radix)*p.items*radix) * butterflyCost(radix)
	}
	if p.bluestein() {
		work *= 2
	}
	work *= float64(p.warps()*warp) / float64(p.group()*p.n)
	// Short runs of neighbouring samples waste memory bandwidth.
	run, crowding := p.lines, 0.006
	if p.contiguous {
		run, crowding = 2*p.items, 0.02
	}
	traffic := memory * (1 + 2/math.Pow(float64(min(run, warp)), 1.5))
	if !p.contiguous && p.lines < 4 {
		traffic *= 1.4 // less than memory's smallest transfer
	}
	// Memory and arithmetic overlap only among several groups, with enough loads in flight.
	groups := float64(p.resident())
	idle := 1 + 0.4/(groups*groups) + 256/(groups*float64(p.group()*p.held()))
	// Many samples to an item leave no registers for fused work, and compile slowly.
	return (traffic + work/2) * idle * (1 + crowding*float64(max(p.held()-16, 0)))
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
			if p.group() > traits.MaxGroup {
				break
			}
			if cost := p.cost(); cost < bestCost && p.fits(traits) {
				if p.registers = 0; !p.contiguous && !p.bluestein() && p.resident() < 4 {
					p.registers = p.registersFor(p.resident())
				}
				best, bestCost = new(p), cost
			}
		}
	}
	for _, padded := range paddings(n) {
		eachFactoring(padded, mostHeld, nil, func(radices []int) {
			for _, radix := range radices {
				for rounds := 1; rounds*radix <= mostHeld; rounds++ {
					consider(plan{n, padded, radices, layout{contiguous: contiguous, items: engine.CeilDiv(padded/radix, rounds)}})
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
