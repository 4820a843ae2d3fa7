package window

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Dense returns the stage that correlates with weights, which have the window's
// size, by direct sums.
func Dense(d *engine.Device, name string, in *engine.Stage, w Window, weights []float32) (*engine.Stage, error) {
	stage, err := w.Stage(name, in, Weigh)
	if err != nil {
		return nil, err
	}
	form := newDenseForm(d.Traits(), w)
	stage.Scratch = func(_ []volume.Box, out volume.Box) []int64 {
		return []int64{engine.SizeOf(form.padded(out), volume.Float32), 4 * int64(len(weights))}
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		if x.Go {
			return denseGo(x, w, weights, in[0], out)
		}
		return form.launch(x, weights, in[0], out)
	}
	return stage, nil
}

// denseForm is how dense.cl is compiled for a window.
type denseForm struct {
	Window
	// An item makes lanes outputs in each of rows rows.
	lanes, rows int
	// slab is the number of kernel rows that are unrolled, or 0 for the general form.
	slab int
}

func newDenseForm(traits engine.Traits, w Window) denseForm {
	// Beyond these, the weights outgrow the registers, and one running sum loses accuracy.
	const mostInSlab, mostTaps = 81, 4096
	size := engine.ShapeOf(w.Size)
	switch {
	case traits.GPU && w.Stride == [3]int{1, 1, 1} && size.X <= mostInSlab && size.Len() <= mostTaps:
		slab := min(size.Y, mostInSlab/size.X)
		for size.Y%slab != 0 {
			slab--
		}
		return denseForm{w, 4, 8, slab}
	case traits.Go:
		return denseForm{w, 1, 1, 0}
	case traits.GPU || w.Stride[engine.X] != 1:
		return denseForm{w, 1, 4, 0}
	}
	return denseForm{w, traits.VectorWidth, 4, 0}
}

func (f denseForm) padded(out volume.Box) volume.Box {
	return f.Window.padded(out, [3]int{1, f.rows, f.lanes})
}

func (f denseForm) launch(x *engine.Exec, weights []float32, in, out engine.Tile) error {
	table, err := engine.Table(x, weights)
	if err != nil {
		return err
	}
	padded, err := f.pad(x, newArithmetic(x.Traits, Weigh, in.Type, volume.Float32), in, f.padded(out.Box))
	if err != nil {
		return err
	}
	a := newArithmetic(x.Traits, Weigh, volume.Float32, out.Type)
	a.lanes = f.lanes
	group, shape := min(x.MaxGroup, 128), out.Shape()
	program := a.program(x.Traits, "dense.cl").Int("ROWS", f.rows).Int("GROUP", group)
	if f.slab > 0 {
		program = program.Int("TAPS_Y", f.slab).Int("TAPS_X", f.Size[engine.X])
	}
	items := shape.Z * engine.CeilDiv(shape.Y, f.rows) * engine.CeilDiv(shape.X, f.lanes)
	return x.Launch(program, "dense", engine.Line(items, group), padded, engine.Int4(padded.Shape()), out, engine.Int4(shape),
		table, engine.Int4(engine.ShapeOf(f.Size)), engine.Int4(engine.ShapeOf(f.Stride)), x.ClipCounter(out))
}

func denseGo(x *engine.Exec, w Window, weights []float32, in, out engine.Tile) error {
	box := w.padded(out.Box, [3]int{1, 1, 1})
	padded, err := padGo(x, w, in, box, func(row []float32, at int) { engine.LoadRow(row, in, at) })
	if err != nil {
		return err
	}
	shape, from, size, stride := out.Shape(), box.Shape(), engine.ShapeOf(w.Size), engine.ShapeOf(w.Stride)
	// Partial sums over about this many taps keep a large kernel accurate.
	const tapsPerPart = 256
	return x.Parallel(shape.Z*shape.Y, func(first, end int) {
		sums, part, picked := make([]float32, shape.X), make([]float32, shape.X), make([]float32, shape.X)
		for i := first; i < end; i++ {
			z, y := i/shape.Y*stride.Z, i%shape.Y*stride.Y
			clear(sums)
			for tap, weight := range weights {
				kz, ky, kx := tap/size.X/size.Y, tap/size.X%size.Y, tap%size.X
				addWeighted(part, strided(picked, padded[((z+kz)*from.Y+y+ky)*from.X+kx:], stride.X), weight)
				if (tap+1)%tapsPerPart == 0 || tap == len(weights)-1 {
					addWeighted(sums, part, 1)
					clear(part)
				}
			}
			x.StoreRow(out, i*shape.X, sums)
		}
	})
}
