package resample

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Axis maps the voxels along one output axis to positions along the same input
// axis: voxel i is at i·Step + Offset.
type Axis struct {
	Length       int
	Step, Offset float64
	// FromEdge measures both from the outer edge of voxel 0, not from its centre.
	FromEdge bool
}

// position rounds as SciPy does. The conversions rule out fused multiply-adds.
func (a Axis) position(i int) float64 {
	if a.FromEdge {
		return float64((float64(i)+0.5)*a.Step) - 0.5 + a.Offset
	}
	return float64(float64(i)*a.Step) + a.Offset
}

func (a Axis) onGrid() bool {
	first := a.position(0)
	return first == math.Floor(first) && (a.Length == 1 || a.Step == math.Floor(a.Step))
}

type separable struct {
	source
	axes [3]Axis
}

// Separable returns the stage that resamples each axis of in by itself. Its voxel
// size is left unknown.
func Separable(d *engine.Device, in *engine.Stage, axes [3]Axis, m Method) (*engine.Stage, error) {
	src, err := newSource(d, in, m, [3]bool{axes[0].onGrid(), axes[1].onGrid(), axes[2].onGrid()})
	if err != nil {
		return nil, err
	}
	out, err := src.output(volume.Shape{Z: axes[engine.Z].Length, Y: axes[engine.Y].Length, X: axes[engine.X].Length})
	if err != nil {
		return nil, err
	}
	for axis, margin := range src.margin {
		axes[axis].Offset += float64(margin)
	}
	s := &separable{src, axes}
	if err := s.bounds(out.Info.Shape.Box()).check(); err != nil {
		return nil, err
	}
	out.Need = func(out volume.Box, _ int) volume.Box { return s.need(s.bounds(out)) }
	out.Scratch = func(_ []volume.Box, out volume.Box) []int64 {
		shape := out.Shape()
		return []int64{int64(shape.Z+shape.Y+shape.X) * int64(4*s.tapsWords())}
	}
	out.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		w := s.view(in[0])
		if x.Go {
			return w.resampleGo(x, out, s.tables(w, out.Box))
		}
		return w.resample(x, out, s.tables(w, out.Box))
	}
	return out, nil
}

func (s *separable) bounds(box volume.Box) (b bounds) {
	lo, hi := engine.Axes(box.Min), engine.Axes(box.Max)
	for axis, a := range s.axes {
		first, last := a.position(lo[axis]), a.position(hi[axis]-1)
		b.least[axis], b.most[axis] = min(first, last), max(first, last)
	}
	return b
}

// taps is the kernel's Taps.
type taps struct {
	at      [4]int
	seen    uint32
	weights weights
}

func (s *separable) tables(w *view, box volume.Box) (tables [3][]taps) {
	for axis, n := range engine.Axes(box.Shape()) {
		tables[axis] = make([]taps, n)
		start, previous, seen := engine.Axes(box.Min)[axis], math.MaxInt, uint32(0)
		for i := range tables[axis] {
			t := &tables[axis][i]
			cell, fraction := s.split(s.axes[axis].position(start + i))
			if t.weights = s.weightsAt(fraction); s.Order == 3 && s.onGrid[axis] {
				t.weights = weights{1: 1} // these are samples, not coefficients
			}
			w.locateTaps(&t.at, axis, cell)
			if cell < previous {
				previous = cell - s.taps()
			}
			seen += uint32(min(cell-previous, s.taps()))
			t.seen, previous = seen, cell
		}
	}
	return tables
}
