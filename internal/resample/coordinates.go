package resample

import (
	"cmp"
	"fmt"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// Coordinates say where each output voxel is read.
type Coordinates struct {
	// Axes are real volumes of one shape, which is the output's. Along a nil axis, a
	// voxel is read at its own index.
	Axes [3]*engine.Stage
	// Relative makes them displacements from the voxel's own index.
	Relative bool
}

type sampling struct {
	source
	axes [3]*engine.Stage
	typ  volume.Type
	// own is 1 along the axes where a voxel's index is added to its coordinate.
	own    [3]int
	ranges [3]*blockRanges
}

// At returns the stage that samples in at the given coordinates. Its voxel size is
// left unknown.
//
// The coordinates are read twice: first to refuse any that are not finite and to
// learn what each tile needs of the input.
func At(d *engine.Device, in *engine.Stage, c Coordinates, m Method) (*engine.Stage, error) {
	s := &sampling{}
	shape, err := s.setAxes(c)
	if err != nil {
		return nil, err
	}
	if s.source, err = newSource(d, in, m, [3]bool{engine.Z: c.Axes[engine.Z] == nil}); err != nil {
		return nil, err
	}
	out, err := s.output(shape)
	if err != nil {
		return nil, err
	}
	var inputOf [3]int
	for axis, stage := range s.axes {
		if stage != nil {
			inputOf[axis], out.Inputs = len(out.Inputs), append(out.Inputs, stage)
		}
	}
	out.Prepare = func(job *engine.Job) error { return s.measure(job, shape) }
	out.Need = func(out volume.Box, input int) volume.Box {
		if input > 0 {
			return out
		}
		return s.need(s.bounds(out))
	}
	out.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		var coordinates [3]*engine.Buffer
		for axis, input := range inputOf {
			if input > 0 {
				coordinates[axis] = in[input].Buffer
			}
		}
		return s.run(x, s.view(in[0]), coordinates, out)
	}
	return out, nil
}

// setAxes gives the coordinates one float type, and returns their shape.
func (s *sampling) setAxes(c Coordinates) (shape volume.Shape, err error) {
	s.typ = volume.Float32
	for axis, stage := range c.Axes {
		if stage == nil || c.Relative {
			s.own[axis] = 1
		}
		if stage == nil {
			continue
		}
		info := stage.Info
		if shape = cmp.Or(shape, info.Shape); info.Shape != shape {
			return shape, engine.Invalidf("the %s coordinates have shape %v, and the others %v", engine.AxisNames[axis], info.Shape, shape)
		}
		if info.Type.IsComplex() {
			return shape, engine.Invalidf("the %s coordinates are %v, and real ones are needed", engine.AxisNames[axis], info.Type)
		}
		if info.Type != volume.Float32 && info.Type.Size() >= 4 {
			s.typ = volume.Float64
		}
	}
	if shape == (volume.Shape{}) {
		return shape, engine.Invalidf("no coordinates are given")
	}
	for axis, stage := range c.Axes {
		if stage != nil && err == nil {
			s.axes[axis], err = engine.Convert(stage, s.typ)
		}
	}
	return shape, err
}

func (s *sampling) measure(job *engine.Job, shape volume.Shape) (err error) {
	for axis, stage := range s.axes {
		if stage == nil {
			continue
		}
		if err := job.Hold(stage); err != nil {
			return err
		}
		if s.ranges[axis], err = measureBlocks(job, stage); err != nil {
			return err
		}
		if s.bounds(shape.Box()).check() == nil {
			continue
		}
		summary, err := reduce.Summarize(job, stage)
		if err != nil {
			return err
		}
		tooFar := engine.Invalidf("they run from %g to %g, and positions must be within ±2³⁰", summary.Min, summary.Max)
		return fmt.Errorf("the %s coordinates: %w", engine.AxisNames[axis], cmp.Or(summary.Refusal(), tooFar))
	}
	return nil
}

// bounds returns the range of a box's positions. Until the coordinates have been
// measured, it guesses that they are close to the voxels' own.
func (s *sampling) bounds(box volume.Box) (b bounds) {
	lo, hi := engine.Axes(box.Min), engine.Axes(box.Max)
	for axis, ranges := range s.ranges {
		least, most := 0, 0
		if ranges != nil {
			least, most = ranges.within(box)
		}
		b.least[axis], b.most[axis] = float64(least)+float64(s.margin[axis]), float64(most)+float64(s.margin[axis])
		if ranges == nil || s.own[axis] == 1 {
			b.least[axis] += float64(lo[axis])
			b.most[axis] += float64(hi[axis] - 1)
		}
	}
	return b
}

// start returns what is added to the coordinates of voxel p.
func (s *sampling) start(p volume.Point) [3]int {
	start := engine.Axes(p)
	for axis := range start {
		start[axis] = start[axis]*s.own[axis] + s.margin[axis]
	}
	return start
}

func (s *sampling) run(x *engine.Exec, w *view, coordinates [3]*engine.Buffer, out engine.Tile) error {
	if x.Go && s.typ == volume.Float32 {
		return w.eachRun(x, out, s.planes(), pointsAt[float32](s, coordinates))
	}
	if x.Go {
		return w.eachRun(x, out, s.planes(), pointsAt[float64](s, coordinates))
	}
	run, group := itemRuns(x.Traits)
	program := s.program("coordinates.cl", w.tile.Type, out.Type).Type("COORD", s.typ)
	return x.Launch(program, "sample_at", gridOf(out.Shape(), run, group), append(w.args(x, out),
		coordinates[engine.Z], coordinates[engine.Y], coordinates[engine.X],
		engine.Int4(engine.ShapeOf(s.start(out.Box.Min))), engine.Int4(engine.ShapeOf(s.own)), engine.Int4(run))...)
}

func pointsAt[T float32 | float64](s *sampling, coordinates [3]*engine.Buffer) func([]point, engine.Run) {
	return func(points []point, run engine.Run) {
		steps := [3]int{engine.X: s.own[engine.X]}
		for axis, start := range s.start(run.Start) {
			var given []T
			if coordinates[axis] != nil {
				given = engine.Samples[T](coordinates[axis])[run.At:]
			}
			for i := range points {
				var c T
				if given != nil {
					c = given[i]
				}
				whole := math.Floor(float64(c))
				fraction := c - T(whole)
				if s.Order == 0 && fraction >= 0.5 {
					whole++
				}
				points[i].cell[axis], points[i].fraction[axis] = start+i*steps[axis]+int(whole), float32(fraction)
			}
		}
	}
}
