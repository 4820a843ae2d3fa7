package resample

import (
	"iter"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// place is a position as a voxel and the way from it to the next.
type place struct {
	cell     [3]int
	fraction [3]float32
}

// point is where an output voxel is read. A skewed map reads two planes, and gives
// the place in the second as next.
type point struct {
	place
	next place
}

// planes says how a point is read along z.
type planes int

const (
	allPlanes planes = iota
	onePlane
	skewedPlanes
)

func (s source) planes() planes {
	if s.onGrid[engine.Z] {
		return onePlane
	}
	return allPlanes
}

// eachRun is the Go twin of the kernels that call sample. find gives the points of
// a run of output voxels.
func (w *view) eachRun(x *engine.Exec, out engine.Tile, along planes, find func([]point, engine.Run)) error {
	return x.ParallelRuns(out.Box, func(runs iter.Seq[engine.Run]) {
		most := min(out.Shape().X, engine.RunLength)
		points, values, offsets := make([]point, most), make([]float32, most), make([]int, most)
		for run := range runs {
			find(points[:run.Len], run)
			if w.Order == 0 {
				w.locatePoints(offsets, points[:run.Len])
				w.pick(out, run.At, 0, offsets[:run.Len])
			} else {
				w.interpolate(values, points[:run.Len], along)
				x.StoreRow(out, run.At, values[:run.Len])
			}
		}
	})
}

func (w *view) locatePoints(offsets []int, points []point) {
	for i := range points {
		cell := &points[i].cell
		z, y, x := w.offset(engine.Z, cell[engine.Z]), w.offset(engine.Y, cell[engine.Y]), w.offset(engine.X, cell[engine.X])
		if offsets[i] = z + y + x; z|y|x < 0 {
			offsets[i] = -1
		}
	}
}

// pick copies the samples at base plus each offset to out, from index at on. A
// negative offset stands for the fill value.
func (w *view) pick(out engine.Tile, at, base int, offsets []int) {
	switch out.Type.Size() {
	case 1:
		pickAs[uint8](w, out, at, base, offsets)
	case 2:
		pickAs[uint16](w, out, at, base, offsets)
	case 4:
		pickAs[uint32](w, out, at, base, offsets)
	case 8:
		pickAs[uint64](w, out, at, base, offsets)
	default:
		pickAs[complex128](w, out, at, base, offsets)
	}
}

func pickAs[T volume.Sample](w *view, out engine.Tile, at, base int, offsets []int) {
	src, dst := engine.Samples[T](w.tile.Buffer)[base:], engine.Samples[T](out.Buffer)[at:][:len(offsets)]
	fill := engine.FromBytes[T](w.fill)[0]
	for i, offset := range offsets {
		if offset < 0 {
			dst[i] = fill
		} else {
			dst[i] = src[offset]
		}
	}
}

func (w *view) interpolate(values []float32, points []point, along planes) {
	src, flat := engine.Samples[float32](w.tile.Buffer), along != allPlanes
	for i := range points {
		p := &points[i]
		values[i] = w.sample(src, &p.place, flat)
		if along == skewedPlanes {
			values[i] = lerp(values[i], w.sample(src, &p.next, flat), p.fraction[engine.Z])
		}
	}
}

func (w *view) sample(src []float32, p *place, flat bool) float32 {
	var at [3][4]int
	var weights [3]weights
	filled := 0
	for axis := range at {
		if axis > engine.Z || !flat {
			filled |= w.locateTaps(&at[axis], axis, p.cell[axis])
			weights[axis] = w.weightsAt(p.fraction[axis])
		}
	}
	if flat {
		z := w.offset(engine.Z, p.cell[engine.Z])
		return w.blendPlane(src, z, filled|z < 0, &at, &weights)
	}
	var planes [4]float32
	for k := range w.taps() {
		planes[k] = w.blendPlane(src, at[engine.Z][k], filled < 0, &at, &weights)
	}
	return w.blend(&planes, &weights[engine.Z])
}

// locateTaps returns a negative number if any tap is filled.
func (w *view) locateTaps(at *[4]int, axis, cell int) (filled int) {
	first := cell - w.tapsBefore()
	if i := first - w.origin[axis]; i >= 0 && i+w.Order < w.size[axis] {
		pitch := w.pitch[axis]
		at[0], at[1], at[2], at[3] = i*pitch, (i+1)*pitch, (i+2)*pitch, (i+3)*pitch
		return 0
	}
	for k := range w.taps() {
		at[k] = w.offset(axis, first+k)
		filled |= at[k]
	}
	return filled
}

func (w *view) blendPlane(src []float32, z int, guarded bool, at *[3][4]int, weights *[3]weights) float32 {
	var rows [4]float32
	y, x, wx := &at[engine.Y], &at[engine.X], &weights[engine.X]
	switch {
	case guarded:
		for j := range w.taps() {
			var taps [4]float32
			for i := range w.taps() {
				if taps[i] = float32(w.Fill); z|y[j]|x[i] >= 0 {
					taps[i] = src[z+y[j]+x[i]]
				}
			}
			rows[j] = w.blend(&taps, wx)
		}
	case w.Order == 1:
		a, b := z+y[0], z+y[1]
		return lerp(lerp(src[a+x[0]], src[a+x[1]], wx[0]), lerp(src[b+x[0]], src[b+x[1]], wx[0]), weights[engine.Y][0])
	default:
		for j := range rows {
			row := z + y[j]
			rows[j] = wx.dot(src[row+x[0]], src[row+x[1]], src[row+x[2]], src[row+x[3]])
		}
	}
	return w.blend(&rows, &weights[engine.Y])
}

// weights are those of the four cubic taps, or in [0] that of the second linear one.
type weights [4]float32

func (m *Method) weightsAt(t float32) weights {
	if m.Order < 3 {
		return weights{t}
	}
	s := 1 - t
	return weights{s * s * s * (1.0 / 6), t*t*(t/2-1) + 2.0/3, s*s*(s/2-1) + 2.0/3, t * t * t * (1.0 / 6)}
}

func (w *weights) dot(a, b, c, d float32) float32 { return a*w[0] + b*w[1] + c*w[2] + d*w[3] }

func (m *Method) blend(v *[4]float32, w *weights) float32 {
	if m.Order == 1 {
		return lerp(v[0], v[1], w[0])
	}
	return w.dot(v[0], v[1], v[2], v[3])
}

// lerp ignores b where it has no weight, so that a NaN does not spread, and keeps an
// infinite a from cancelling itself.
func lerp(a, b, t float32) float32 {
	switch v := a + t*(b-a); {
	case !math.IsNaN(float64(v)):
		return v
	case t == 0:
		return a
	}
	return a + b
}
