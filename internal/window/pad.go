package window

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// padded returns the box that a kernel reads if its items each make a block of
// outputs, and so run past the end of out. Rows are whole vectors.
func (w Window) padded(out volume.Box, block [3]int) volume.Box {
	const widestVector = 16
	shape := engine.Axes(out.Shape())
	for axis, n := range block {
		shape[axis] = engine.CeilDiv(shape[axis], n) * n
	}
	box := w.covered(engine.ShapeOf(shape).Box().Add(out.Min))
	box.Max.X = box.Min.X + engine.CeilDiv(box.Shape().X, widestVector)*widestVector
	return box
}

// pad returns a box of the input, extended by the edge rule, as a's floats or keys.
func (w Window) pad(x *engine.Exec, a arithmetic, in engine.Tile, box volume.Box) (engine.Tile, error) {
	padded, err := x.NewTile(box, a.acc)
	if err != nil {
		return padded, err
	}
	rows, group, shape := 8, 64, box.Shape()
	a.out, a.lanes = a.acc, x.VectorWidth
	if x.GPU {
		group = min(x.MaxGroup, 128)
	}
	items := shape.Z * engine.CeilDiv(shape.Y, rows) * shape.X / a.lanes
	return padded, x.Launch(a.program(x.Traits, "pad.cl").Int("ROWS", rows), "pad", engine.Line(items, group),
		in, engine.Int4(in.Shape()), padded, engine.Int4(shape), engine.Int4(box.Min.Sub(in.Box.Min)), engine.Int(w.Edge), a.fill(w.Fill))
}

// padGo is [Window.pad] in Go. load reads a row of the input from an index on.
func padGo[T engine.Real](x *engine.Exec, w Window, in engine.Tile, box volume.Box, load func(row []T, at int)) ([]T, error) {
	tile, err := x.NewTile(box, volume.TypeOf[T]())
	if err != nil {
		return nil, err
	}
	return engine.Samples[T](tile.Buffer), padInto(x, w, in, tile, load)
}

func padInto[T engine.Real](x *engine.Exec, w Window, in, tile engine.Tile, load func(row []T, at int)) error {
	padded, fill := engine.Samples[T](tile.Buffer), sampleOf[T](w.Fill)
	from, shape, offset := in.Shape(), tile.Shape(), tile.Box.Min.Sub(in.Box.Min)
	return x.Parallel(shape.Z*shape.Y, func(first, end int) {
		row := make([]T, from.X)
		for i := first; i < end; i++ {
			line := padded[i*shape.X:][:shape.X]
			z, y := engine.EdgeIndex(offset.Z+i/shape.Y, from.Z, w.Edge), engine.EdgeIndex(offset.Y+i%shape.Y, from.Y, w.Edge)
			if z < 0 || y < 0 {
				for k := range line {
					line[k] = fill
				}
				continue
			}
			load(row, (z*from.Y+y)*from.X)
			extend(line, row, offset.X, w.Edge, fill)
		}
	})
}
