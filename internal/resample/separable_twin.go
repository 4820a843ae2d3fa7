package resample

import (
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
)

// resampleGo is the Go twin of the kernel resample.
func (w *view) resampleGo(x *engine.Exec, out engine.Tile, t *table) error {
	if w.Order == 0 {
		return w.pickRows(x, out, t)
	}
	shape := out.Shape()
	columns := make([]column, shape.X)
	for i := range columns {
		copy(columns[i].at[:w.taps()], t.words[t.first(engine.X, i):])
		columns[i].weights = t.weights(&w.Method, engine.X, i)
	}
	return x.Parallel(shape.Z*shape.Y, func(first, end int) {
		var held, planes [4][]float32
		for k := range w.taps() {
			held[k], planes[k] = make([]float32, shape.X), make([]float32, shape.X)
		}
		result, next := make([]float32, shape.X), 0
		for row := first; row < end; row++ {
			z, y := row/shape.Y, row%shape.Y
			wz, wy := t.weights(&w.Method, engine.Z, z), t.weights(&w.Method, engine.Y, y)
			if row == first || y == 0 {
				next = t.first(engine.Y, y)
			}
			for ; next < t.first(engine.Y, y)+w.taps(); next++ {
				for k, plane := range t.words[t.first(engine.Z, z):][:w.taps()] {
					w.blendAlongX(planes[k], plane, t.words[next], columns)
				}
				oldest := held[0]
				copy(held[:], held[1:w.taps()])
				held[w.Order] = oldest
				w.blendRows(oldest, &planes, &wz)
			}
			w.blendRows(result, &held, &wy)
			x.StoreRow(out, row*shape.X, result)
		}
	})
}

// column is the taps of one position along x.
type column struct {
	at      [4]int32
	weights weights
}

func (w *view) blendAlongX(dst []float32, z, y int32, columns []column) {
	var src []float32
	if z|y >= 0 {
		src = engine.Samples[float32](w.tile.Buffer)[z+y:]
	}
	fill := float32(w.Fill)
	tap := func(at int32) float32 {
		if uint(at) < uint(len(src)) {
			return src[at]
		}
		return fill
	}
	for i := range dst {
		if t := &columns[i]; w.Order == 1 {
			dst[i] = lerp(tap(t.at[0]), tap(t.at[1]), t.weights[0])
		} else {
			dst[i] = t.weights.dot(tap(t.at[0]), tap(t.at[1]), tap(t.at[2]), tap(t.at[3]))
		}
	}
}

func (w *view) blendRows(dst []float32, rows *[4][]float32, weights *weights) {
	a, b := rows[0][:len(dst)], rows[1][:len(dst)]
	if t := weights[0]; w.Order == 1 {
		for i := range dst {
			dst[i] = lerp(a[i], b[i], t)
		}
		return
	}
	c, d := rows[2][:len(dst)], rows[3][:len(dst)]
	for i := range dst {
		dst[i] = weights.dot(a[i], b[i], c[i], d[i])
	}
}

func (w *view) pickRows(x *engine.Exec, out engine.Tile, t *table) error {
	shape := out.Shape()
	offsets, filled := make([]int, shape.X), slices.Repeat([]int{-1}, shape.X)
	for i := range offsets {
		offsets[i] = int(t.words[t.first(engine.X, i)])
	}
	return x.Parallel(shape.Z*shape.Y, func(first, end int) {
		for row := first; row < end; row++ {
			if z, y := t.words[t.first(engine.Z, row/shape.Y)], t.words[t.first(engine.Y, row%shape.Y)]; z|y < 0 {
				w.pick(out, row*shape.X, 0, filled)
			} else {
				w.pick(out, row*shape.X, int(z+y), offsets)
			}
		}
	})
}
