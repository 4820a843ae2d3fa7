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
		return []int64{4 * int64(s.tableWords(out.Shape()))}
	}
	out.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		if s.tableWords(out.Shape()) > math.MaxInt32 {
			return engine.ErrOutOfMemory // the engine then cuts the tile
		}
		w := s.view(in[0])
		t := s.table(w, out.Box)
		if x.Go {
			return w.resampleGo(x, out, t)
		}
		return w.resample(x, out, t)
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

func (w *view) resample(x *engine.Exec, out engine.Tile, t *table) error {
	// The size follows from the tile's shape alone, so the buffer can be reused.
	words, err := x.Alloc(4 * int64(cap(t.words)))
	if err != nil {
		return err
	}
	if err := x.Write(words, engine.AsBytes(t.words)); err != nil {
		return err
	}
	shape, run := out.Shape(), volume.Shape{Z: 1, Y: 16, X: 4}
	if out.Type.Size() > 8 {
		run.X = 1
	}
	program := w.program("resample.cl", w.tile.Type, out.Type).Int("LANES", run.X).Int("ROWS", run.Y)
	args := []engine.Arg{w.tile, w.fill, out, engine.Int4(shape), w.clipCounter(x, out), words}
	if !x.GPU {
		return x.Launch(program, "resample", gridOf(shape, run, [3]int{64, 1, 1}), args...)
	}
	const planes, width, mostRows = 16, 64, 200 // as the kernel enlarge has them
	program = program.Int("GROUP", groupSize)
	rows := t.mostTaps(&w.Method, engine.Z, shape.Z, planes) * t.mostTaps(&w.Method, engine.Y, shape.Y, run.Y)
	if w.Order > 0 && shape.Z >= planes/2 && x.MaxGroup >= groupSize && rows <= min(localRoom(x.Traits)/(4*width), mostRows) {
		grid := gridOf(shape, run, [3]int{width / run.X, 1, planes})
		return x.Launch(program, "enlarge", grid, append(args, flag(t.filled), engine.Local(4*width*rows))...)
	}
	return x.Launch(program, "resample", gridOf(shape, run, [3]int{32, 1, 4}), args...)
}
