package resample

import (
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
)

// resampleGo is the Go twin of the kernel resample.
func (w *view) resampleGo(x *engine.Exec, out engine.Tile, tables [3][]taps) error {
	if w.Order == 0 {
		return w.pickRows(x, out, tables)
	}
	shape := out.Shape()
	return x.Parallel(shape.Z*shape.Y, func(first, end int) {
		var held, planes [4][]float32
		for k := range w.taps() {
			held[k], planes[k] = make([]float32, shape.X), make([]float32, shape.X)
		}
		result := make([]float32, shape.X)
		for row := first; row < end; row++ {
			z, y := &tables[engine.Z][row/shape.Y], &tables[engine.Y][row%shape.Y]
			fresh := w.taps()
			if row > first && row%shape.Y > 0 {
				fresh = int(y.seen - tables[engine.Y][row%shape.Y-1].seen)
			}
			for _, at := range y.at[w.taps()-fresh : w.taps()] {
				for k := range w.taps() {
					w.blendAlongX(planes[k], z.at[k], at, tables[engine.X])
				}
				oldest := held[0]
				copy(held[:], held[1:w.taps()])
				held[w.Order] = oldest
				w.blendRows(oldest, &planes, &z.weights)
			}
			w.blendRows(result, &held, &y.weights)
			x.StoreRow(out, row*shape.X, result)
		}
	})
}

func (w *view) blendAlongX(dst []float32, z, y int, table []taps) {
	var src []float32
	if z|y >= 0 {
		src = engine.Samples[float32](w.tile.Buffer)[z+y:]
	}
	fill := float32(w.Fill)
	tap := func(at int) float32 {
		if uint(at) < uint(len(src)) {
			return src[at]
		}
		return fill
	}
	for i := range dst {
		if t := &table[i]; w.Order == 1 {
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

func (w *view) pickRows(x *engine.Exec, out engine.Tile, tables [3][]taps) error {
	shape := out.Shape()
	offsets, filled := make([]int, shape.X), slices.Repeat([]int{-1}, shape.X)
	for i, t := range tables[engine.X] {
		offsets[i] = t.at[0]
	}
	return x.Parallel(shape.Z*shape.Y, func(first, end int) {
		for row := first; row < end; row++ {
			if z, y := tables[engine.Z][row/shape.Y].at[0], tables[engine.Y][row%shape.Y].at[0]; z|y < 0 {
				w.pick(out, row*shape.X, 0, filled)
			} else {
				w.pick(out, row*shape.X, z+y, offsets)
			}
		}
	})
}
