package deconv

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// The values of STEP in deconv_steps.cl, which explains each. Here are their
// arguments and their Go twins.
const (
	stepStart = iota
	stepRatio
	stepUpdate
	stepExtrapolate
	stepWeigh
)

func stepProgram(step int) engine.Program {
	return engine.NewProgram("deconv_steps.cl").Int("STEP", step)
}

func atLeast(v, least float32) float32 {
	if v < least {
		return least
	}
	return v
}

func mirrored(i, n int) int {
	i = max(i, -i)
	return max(min(i, 2*n-2-i), 0)
}

// within returns the part of a grid row that lies in a box.
func within(box volume.Box, z, y int) (first, end int) {
	if z < box.Min.Z || z >= box.Max.Z || y < box.Min.Y || y >= box.Max.Y {
		return 0, 0
	}
	return box.Min.X, box.Max.X
}

func fillOutside(row []float32, first, end int, v float32) {
	for _, part := range [2][]float32{row[:first], row[end:]} {
		for i := range part {
			part[i] = v
		}
	}
}

// row returns one row of a Go buffer on the grid, or nil of a nil buffer.
func (l layout) row(buffer *engine.Buffer, z, y int) []float32 {
	if buffer == nil {
		return nil
	}
	return engine.Samples[float32](buffer)[(z*l.grid.Y+y)*l.grid.X:][:l.grid.X]
}

func (l layout) dataRow(data *engine.Buffer, z, y int) []float32 {
	size, origin := l.placed.Shape(), l.placed.Min
	return engine.Samples[float32](data)[(mirrored(z-origin.Z, size.Z)*size.Y+mirrored(y-origin.Y, size.Y))*size.X:][:size.X]
}

func (t *tileSolver) startStep() spectral.Step {
	var data *engine.Buffer
	if t.op.Start == FromData {
		data = t.data
	}
	estimate := t.now
	return spectral.Step{
		Program: stepProgram(stepStart),
		Args: []engine.Arg{estimate, data, engine.Int4(t.grid), engine.Int4(t.placed.Min), engine.Int4(t.placed.Shape()),
			engine.Int4(t.unknown.Min), engine.Int4(t.unknown.Shape()), engine.Float(t.level), engine.Float(t.least)},
		Row: func(row []float32, z, y int) {
			first, end := within(t.unknown, z, y)
			fillOutside(row, 0, 0, atLeast(t.level, t.least))
			if data != nil {
				samples := t.dataRow(data, z, y)
				for x := first; x < end; x++ {
					if v := samples[mirrored(x-t.placed.Min.X, len(samples))]; v <= math.MaxFloat32 {
						row[x] = atLeast(v, t.least)
					}
				}
			}
			fillOutside(row, first, end, 0)
			copy(t.row(estimate, z, y), row)
		},
	}
}

func (t *tileSolver) ratioStep() spectral.Step {
	// No sample reaches infinity but a masked one, and none equals NaN.
	background, outside, saturated, empty := float32(t.op.Background), float32(0), float32(math.Inf(1)), float32(math.NaN())
	if t.neutralOutside() {
		outside = 1
	}
	if t.op.Saturation > 0 {
		saturated = float32(t.op.Saturation)
	}
	if t.op.IgnoreZeros {
		empty = 0
	}
	origin, eps := t.placed.Min, t.eps
	return spectral.Step{
		Program: stepProgram(stepRatio),
		Args: []engine.Arg{t.data, engine.Int4(origin), engine.Int4(t.placed.Shape()), engine.Int4(t.observed.Min), engine.Int4(t.observed.Shape()),
			engine.Float(background), engine.Float(eps), engine.Float(outside), engine.Float(saturated), engine.Float(empty)},
		Row: func(row []float32, z, y int) {
			first, end := within(t.observed, z, y)
			samples := t.dataRow(t.data, z, y)
			for x := first; x < end; x++ {
				i := x - origin.X
				if uint(i) >= uint(len(samples)) {
					i = mirrored(i, len(samples))
				}
				if v := samples[i]; v >= saturated || v == empty {
					row[x] = 1
				} else {
					row[x] = atLeast(v, 0) / atLeast(row[x]+background, eps)
				}
			}
			fillOutside(row, first, end, outside)
		},
	}
}

// update names the buffers and the momenta of one update.
type update struct {
	next, now, before, change, smoothing *engine.Buffer
	momentum, nextMomentum               float32
}

func (t *tileSolver) updateStep(u update) spectral.Step {
	w, least, lowest := t.weights, t.least, float32(t.op.Floor)
	table := w.shape(t.grid)
	before := u.before
	if u.momentum == 0 {
		before = nil // not worth reading
	}
	return spectral.Step{
		Program: stepProgram(stepUpdate),
		Args: []engine.Arg{u.next, u.now, before, u.change, u.smoothing, w.Buffer, engine.Int4(t.grid), engine.Int4(w.cut), engine.Int4(w.skip),
			engine.Int4(t.unknown.Min), engine.Int4(t.unknown.Shape()),
			engine.Float(u.momentum), engine.Float(u.nextMomentum), engine.Float(least), engine.Float(lowest), engine.Float(t.unseen)},
		Row: func(row []float32, z, y int) {
			var weights []float32
			if w.Buffer != nil {
				at := folded(z, w.cut.Z, w.skip.Z)*table.Y + folded(y, w.cut.Y, w.skip.Y)
				weights = engine.Samples[float32](w.Buffer)[at*table.X:][:table.X]
			}
			for x, factor := range t.row(u.smoothing, z, y) {
				row[x] *= factor
			}
			next, now, before, change := t.row(u.next, z, y), t.row(u.now, z, y), t.row(u.before, z, y), t.row(u.change, z, y)
			first, end := within(t.unknown, z, y)
			for x := first; x < end; x++ {
				old, weight := now[x], float32(1)
				if weights != nil {
					weight = weights[folded(x, w.cut.X, w.skip.X)]
				}
				point := atLeast(old+u.momentum*(old-before[x]), least)
				v := atLeast(point*row[x]*weight, lowest)
				if weight == 0 {
					v = t.unseen
				}
				next[x], row[x] = v, atLeast(v+u.nextMomentum*(v-old), least)
				if change != nil {
					change[x] = v - point
				}
			}
			fillOutside(row, first, end, 0)
			fillOutside(next, first, end, 0)
			if change != nil {
				fillOutside(change, first, end, 0)
			}
		},
	}
}

func (t *tileSolver) extrapolateStep(momentum float32) spectral.Step {
	nowBuffer, beforeBuffer := t.now, t.before
	return spectral.Step{
		Program: stepProgram(stepExtrapolate),
		Args: []engine.Arg{nowBuffer, beforeBuffer, engine.Int4(t.grid), engine.Int4(t.unknown.Min), engine.Int4(t.unknown.Shape()),
			engine.Float(momentum), engine.Float(t.least)},
		Row: func(row []float32, z, y int) {
			now, before := t.row(nowBuffer, z, y), t.row(beforeBuffer, z, y)
			first, end := within(t.unknown, z, y)
			for x := first; x < end; x++ {
				row[x] = atLeast(now[x]+momentum*(now[x]-before[x]), t.least)
			}
			fillOutside(row, first, end, 0)
		},
	}
}

func weighStep(ones bool) spectral.Step {
	flag := engine.Int(0)
	if ones {
		flag = 1
	}
	return spectral.Step{
		Program: stepProgram(stepWeigh), Args: []engine.Arg{flag, engine.Float(leastSeen)},
		Row: func(row []float32, _, _ int) {
			for x, seen := range row {
				if row[x] = weightOf(seen); ones {
					row[x] = 1
				}
			}
		},
	}
}
