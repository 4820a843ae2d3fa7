package deconv

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// movement holds the sums of squares of an estimate and of its last change.
type movement struct{ estimate, change float64 }

func (m movement) below(tolerance float64) bool { return m.change <= tolerance*tolerance*m.estimate }

func (m movement) verdict(iterations int, tolerance float64) string {
	if m.below(tolerance) {
		return fmt.Sprintf("reached the tolerance after %d iterations", iterations)
	}
	return fmt.Sprintf("did not reach the tolerance in %d iterations: the last changed the estimate by %.2g", iterations, math.Sqrt(m.change/m.estimate))
}

// chooseCount settles how many steps every tile takes.
func (s *solver) chooseCount(job *engine.Job, stage engine.Stage) error {
	if s.count = s.op.Iterations; s.op.Tolerance == 0 {
		return nil
	}
	stage.Prepare = nil
	plan, err := job.Plan(&stage)
	if s.whole = plan.Tiles == 1; err != nil || s.whole {
		return err
	}
	var mu sync.Mutex
	totals := make([]movement, s.count)
	stage.Expand = nil // each voxel must count once
	stage.Scratch = func(in []volume.Box, out volume.Box) []int64 {
		return append(s.scratch(in, out), engine.SizeOf(out, volume.Float32)) // so that the tiles are those of the run
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		t, err := s.newTile(x, in[0], out)
		moves := make([]movement, s.count)
		for i := 0; i < s.count && err == nil; i++ {
			if err = t.iterate(i == s.count-1); err == nil {
				moves[i], err = t.movement()
			}
		}
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for i, m := range moves {
			totals[i] = movement{totals[i].estimate + m.estimate, totals[i].change + m.change}
		}
		return nil
	}
	if err := job.Scan(&stage); err != nil {
		return err
	}
	if i := slices.IndexFunc(totals, func(m movement) bool { return m.below(s.op.Tolerance) }); i >= 0 {
		s.count = i + 1
	}
	job.Note(totals[s.count-1].verdict(s.count, s.op.Tolerance))
	return nil
}

// lineSums is how line_squares walks a box: across lines (X), along them (Y), and
// through planes (Z).
type lineSums struct{ size, stride volume.Shape }

func lineSumsOf(traits engine.Traits, grid volume.Shape, box volume.Box) lineSums {
	size, area := box.Shape(), grid.Y*grid.X
	if traits.GPU {
		return lineSums{size, volume.Shape{Z: area, Y: grid.X, X: 1}}
	}
	return lineSums{volume.Shape{Z: size.Z, Y: size.X, X: size.Y}, volume.Shape{Z: area, Y: 1, X: grid.X}}
}

func (l lineSums) box() volume.Box { return volume.Shape{Z: 1, Y: l.size.Z, X: l.size.X}.Box() }
func (l lineSums) bytes() int64    { return engine.SizeOf(l.box(), volume.Float32) }

// movement measures the last step, over the tile's own part of the image.
func (t *tileSolver) movement() (m movement, err error) {
	x, lines := t.x, lineSumsOf(t.traits, t.grid, t.result)
	var sums [2]engine.Tile
	for i := range sums {
		if sums[i], err = x.NewTile(lines.box(), volume.Float32); err != nil {
			return m, err
		}
		defer x.Free(sums[i].Buffer)
	}
	first, scale := indexOf(t.result.Min, t.grid), 1/max(t.level, t.least) // so that squares stay in range
	if x.Go {
		now, before := engine.Samples[float32](t.now), engine.Samples[float32](t.before)
		err = x.Parallel(lines.box().Shape().Len(), func(firstLine, endLine int) {
			for line := firstLine; line < endLine; line++ {
				var square, change float32
				at := first + line/lines.size.X*lines.stride.Z + line%lines.size.X*lines.stride.X
				for i := at; i < at+lines.size.Y; i++ {
					v, d := now[i]*scale, (now[i]-before[i])*scale
					square, change = square+v*v, change+d*d
				}
				engine.Samples[float32](sums[0].Buffer)[line], engine.Samples[float32](sums[1].Buffer)[line] = square, change
			}
		})
	} else {
		err = x.Launch(helpers(), "line_squares", perVoxel(lines.box().Shape()), sums[0], sums[1], t.now, t.before,
			engine.Int(first), engine.Int4(lines.size), engine.Int4(lines.stride), engine.Float(scale))
	}
	if err == nil {
		m.estimate, err = reduce.SumTile(x, sums[0])
	}
	if err == nil {
		m.change, err = reduce.SumTile(x, sums[1])
	}
	return m, err
}
