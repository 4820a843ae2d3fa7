package engine

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/voxcl/voxcl/volume"
)

// tiling cuts a region into a grid of boxes, and estimates what they take.
type tiling struct {
	region volume.Box
	size   [3]int
	// The figures of [schedule]: the worst among some tiles, and the cost of all.
	peak, largest int64
	mostSamples   int
	cost          float64
	hungriest     string
	// lanes is how many tiles run at once.
	lanes int
	// slowdown is the factor by which the tiles multiply a long run's work.
	slowdown float64
}

func (t tiling) counts() (counts [3]int) {
	for axis, n := range Axes(t.region.Shape()) {
		counts[axis] = CeilDiv(n, t.size[axis])
	}
	return counts
}

func (t tiling) count() int { return ShapeOf(t.counts()).Len() }

// box returns the i-th tile, in the order of the samples in memory.
func (t tiling) box(i int) volume.Box {
	counts := t.counts()
	return t.boxAt([3]int{i / counts[X] / counts[Y], i / counts[X] % counts[Y], i % counts[X]})
}

func (t tiling) boxAt(index [3]int) volume.Box {
	lo, hi := Axes(t.region.Min), Axes(t.region.Max)
	for axis := range lo {
		lo[axis] += index[axis] * t.size[axis]
		hi[axis] = min(hi[axis], lo[axis]+t.size[axis])
	}
	return BoxOf(lo, hi)
}

// Cut returns the tiles of the given size that a pass over region would have.
func Cut(region volume.Box, size volume.Shape) []volume.Box {
	t := tiling{region: region, size: Axes(size)}
	boxes := make([]volume.Box, t.count())
	for i := range boxes {
		boxes[i] = t.box(i)
	}
	return boxes
}

type maxTileKey struct{}

// WithMaxTile makes the jobs of a test use tiles of at most the given size.
func WithMaxTile(ctx context.Context, size volume.Shape) context.Context {
	return context.WithValue(ctx, maxTileKey{}, size)
}

// plan chooses the tiles for a region.
func (p *pass) plan(region volume.Box, budget int64) (tiling, error) {
	size := Axes(region.Shape())
	if most, ok := p.job.ctx.Value(maxTileKey{}).(volume.Shape); ok {
		for axis, n := range Axes(most) {
			size[axis] = min(size[axis], n)
		}
	}
	whole, err := p.estimate(region, size)
	if err != nil {
		return whole, err
	}
	t, err := p.shrink(whole, budget, math.Inf(1))
	if err == nil {
		err = p.checkWorkable(whole, t, budget)
	}
	if err != nil {
		return t, err
	}
	// Smaller tiles let transfers overlap with kernels and keep launches short,
	// which is worth a little repeated work on halos.
	const worthwhile = 1.15
	lanes, comfortable := 2, int64(256<<20)
	if p.job.device.traits.GPU {
		lanes, comfortable = 4, min(max(t.peak/8, 32<<20), 1<<30)
	}
	if !p.approximate && !p.resident {
		smaller, err := p.shrink(t, max(min(comfortable, budget/int64(lanes)), 2*tableRoom), t.cost*worthwhile)
		if err != nil {
			return t, err
		}
		if 2*smaller.peak <= budget { // one tile at a time overlaps with nothing
			t = smaller
		}
	}
	t.lanes, t.slowdown = int(min(int64(lanes), budget/t.peak)), p.slowdown(whole, t)
	return t, nil
}

// effort is the cost, with what starting a tile takes counted as so many voxels.
func (t tiling) effort() float64 { return t.cost + 4096*float64(t.count()) }

// slowdown is the factor by which t takes longer than whole, or 1 if it is quick anyway.
func (p *pass) slowdown(whole, t tiling) float64 {
	quick := float64(1 << 28)
	if p.approximate { // it iterates
		quick /= 8
	}
	if t.effort() < quick {
		return 1
	}
	return t.effort() / whole.effort()
}

// checkWorkable refuses tiles that do not fit, and those that are nearly all halo,
// whose run would pass for a hang. It names a budget that would do.
func (p *pass) checkWorkable(whole, t tiling, budget int64) error {
	const mostSlowdown, goodSlowdown = 64, 4
	fits := p.excess(t, budget) <= 1
	if fits && p.slowdown(whole, t) <= mostSlowdown {
		return nil
	}
	var advice string
	for enough := int64(1) << bits.Len64(uint64(max(budget, t.peak))); advice == "" && enough > 0 && enough/2 < whole.peak; enough *= 2 {
		larger, err := p.shrink(whole, enough, goodSlowdown*whole.cost)
		if err == nil && p.excess(larger, enough) <= 1 && p.slowdown(whole, larger) <= goodSlowdown {
			advice = "; " + FormatBytes(enough) + " would do"
		}
	}
	switch {
	case !fits:
		return fmt.Errorf("%w%s", p.tooLarge(t, budget), advice)
	case advice == "": // it is not the budget that keeps them small
		return nil
	}
	return fmt.Errorf("%w: a budget of %s leaves %s tiles of only %v, which would multiply its work by %.0f%s",
		ErrOutOfMemory, FormatBytes(budget), p.root.Name, ShapeOf(t.size), p.slowdown(whole, t), advice)
}

// excess is the factor by which the tiles are too large.
func (p *pass) excess(t tiling, budget int64) float64 {
	return max(float64(t.peak)/float64(max(budget, 1)),
		float64(t.largest)/float64(p.job.device.memory.maxAllocation),
		float64(t.mostSamples)/MaxTileSamples)
}

func (p *pass) tooLarge(t tiling, budget int64) error {
	name := p.root.Name
	if t.hungriest != "" && t.hungriest != name {
		name = t.hungriest + ", on the way to " + name + ","
	}
	if t.peak > budget {
		return fmt.Errorf("%w: %s needs at least %s, and the budget leaves %s",
			ErrOutOfMemory, name, FormatBytes(t.peak), FormatBytes(budget))
	}
	return fmt.Errorf("%w: %s needs a buffer of %s and %d samples; the device allows %s and %d", ErrOutOfMemory, name,
		FormatBytes(t.largest), t.mostSamples, FormatBytes(p.job.device.memory.maxAllocation), MaxTileSamples)
}

// shrink cuts the tiles until they fit the budget, cannot get smaller, or would
// cost more than mostCost. Each cut is along the axis where it saves the most
// memory for the least added work.
func (p *pass) shrink(t tiling, budget int64, mostCost float64) (tiling, error) {
	// Files and transfers are fastest in whole planes, and then in whole rows.
	handicap := [3]float64{Z: 0, Y: 0.03, X: 0.25}
	if p.streamed && !p.approximate {
		handicap[X] = 0.5 // a part of a row takes a system call of its own
	}
	for p.excess(t, budget) > 1 {
		best, bestScore := t, math.Inf(1)
		for axis := range t.size {
			cut, err := p.cut(t, axis, budget)
			if err != nil {
				return t, err
			}
			saving := math.Log(p.excess(t, budget) / p.excess(cut, budget))
			if score := math.Log(cut.cost/t.cost)/saving + handicap[axis]; saving > 0 && cut.cost <= mostCost && score < bestScore {
				best, bestScore = cut, score
			}
		}
		if best.size == t.size {
			break
		}
		t = best
	}
	return t, nil
}

// cut returns the next finer tiling along an axis that takes less memory, or
// failing that the finest.
func (p *pass) cut(t tiling, axis int, budget int64) (tiling, error) {
	length, finer := Axes(t.region.Shape())[axis], t
	for finer.size[axis] > 1 && p.excess(finer, budget) >= p.excess(t, budget) {
		size, count := finer.size, finer.counts()[axis]
		size[axis] = min(CeilDiv(length, count+max(count/4, 1)), size[axis]-1)
		var err error
		if finer, err = p.estimate(t.region, size); err != nil {
			return t, err
		}
	}
	return finer, nil
}

// estimate looks at the first, middle and last tiles along each axis. Any other
// that turns out larger is cut again when its turn comes.
func (p *pass) estimate(region volume.Box, size [3]int) (tiling, error) {
	t := tiling{region: region, size: size}
	var picks [3][]int
	for axis, n := range t.counts() {
		picks[axis] = slices.Compact([]int{0, n / 2, n - 1})
	}
	voxels := 0.0
	for _, z := range picks[Z] {
		for _, y := range picks[Y] {
			for _, x := range picks[X] {
				box := t.boxAt([3]int{z, y, x})
				s, err := p.schedule(box)
				if err != nil {
					return t, err
				}
				if s.peak > t.peak {
					t.hungriest = s.hungriest
				}
				t.peak, t.largest, t.mostSamples = max(t.peak, s.peak), max(t.largest, s.largest), max(t.mostSamples, s.mostSamples)
				t.cost += s.cost
				voxels += float64(box.Shape().Len())
			}
		}
	}
	t.cost *= float64(region.Shape().Len()) / voxels
	return t, nil
}
