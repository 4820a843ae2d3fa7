package varying

import (
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// Operator applies a field within one box, in the image's coordinates. The box may
// reach outside the image.
type Operator struct {
	x         *engine.Exec
	convolver *spectral.Convolver
	rows      *engine.Buffer
	blocks    []block
	// weights starts with ones, and goes on with each tent along its axis of the grid.
	weights []float32
	table   *engine.Buffer
}

// block is the work for one kernel.
type block struct {
	spectrum *engine.Buffer
	// corner is where the FFT grid lies in the image, and starts where the weights are.
	corner, starts volume.Point
	// Of the grid's planes, weighted have weight, and reached are within the kernel's reach.
	weighted, reached spectral.Span
}

// On prepares the operator for a box. A stage asks for it once.
func (f *Field) On(x *engine.Exec, box volume.Box) (_ *Operator, err error) {
	c := f.cover(x.Traits, box)
	size := engine.Axes(c.grid.Shape)
	o := &Operator{x: x, convolver: c.grid.On(x), weights: slices.Repeat([]float32{1}, slices.Max(size[:]))}
	before, after := f.Reach()
	var starts [3][]int
	for axis, tents := range c.tents {
		for _, t := range tents {
			starts[axis] = append(starts[axis], len(o.weights))
			weights := make([]float32, size[axis])
			for i := t.First; i < t.End; i++ {
				weights[engine.Axes(before)[axis]+i-t.First] = f.weight(axis, t.g, i)
			}
			o.weights = append(o.weights, weights...)
		}
	}
	for i, z := range c.tents[engine.Z] {
		for j, y := range c.tents[engine.Y] {
			for k, x := range c.tents[engine.X] {
				end := before.Z + z.End - z.First
				b := block{
					corner:   volume.Point{Z: z.First, Y: y.First, X: x.First}.Sub(before),
					starts:   volume.Point{Z: starts[engine.Z][i], Y: starts[engine.Y][j], X: starts[engine.X][k]},
					weighted: spectral.Span{First: before.Z, End: end}, reached: spectral.Span{End: end + after.Z},
				}
				if b.spectrum, err = o.convolver.Spectrum(f.kernels[(z.g*f.counts[engine.Y]+y.g)*f.counts[engine.X]+x.g]); err != nil {
					return nil, err
				}
				o.blocks = append(o.blocks, b)
			}
		}
	}
	if o.table, err = engine.Table(x, o.weights); err != nil {
		return nil, err
	}
	o.rows, err = x.Alloc(c.grid.SpectrumBytes())
	return o, err
}

// Convolve fills a float32 tile of the operator's box. src may have any box and any
// real type, and is extended by the edge rule.
func (o *Operator) Convolve(dst, src engine.Tile, edge volume.Edge, fill float64) error {
	return o.sum(dst, func(b block) (load spectral.Step, product spectral.Product, starts volume.Point) {
		return spectral.Load(src, b.corner.Sub(src.Box.Min), edge, fill), spectral.Product{In: b.reached, Out: b.weighted}, b.starts
	})
}

// Adjoint is the adjoint of Convolve with zeros outside. Both tiles are float32; src has
// the operator's box, and dst any.
func (o *Operator) Adjoint(dst, src engine.Tile) error {
	return o.sum(dst, func(b block) (load spectral.Step, product spectral.Product, starts volume.Point) {
		return o.step(src, b.corner, b.starts, false), spectral.Product{Conjugate: true, In: b.weighted, Out: b.reached}, volume.Point{}
	})
}

// sum adds up all blocks. plan says how one is loaded and filtered, and with which weights
// it is added.
func (o *Operator) sum(dst engine.Tile, plan func(block) (spectral.Step, spectral.Product, volume.Point)) error {
	if o.x.Go {
		clear(engine.Samples[float32](dst.Buffer))
	} else if err := launch(o.x, "clear", dst, engine.Int(dst.Shape().Len())); err != nil {
		return err
	}
	for _, b := range o.blocks {
		load, product, starts := plan(b)
		product.Spectrum = b.spectrum
		if err := o.convolver.Convolve(o.rows, load, product, o.step(dst, b.corner, starts, true)); err != nil {
			return err
		}
	}
	return nil
}

// launch runs a kernel that has an item for each voxel of dst.
func launch(x *engine.Exec, kernel string, dst engine.Tile, args ...engine.Arg) error {
	return x.Launch(engine.NewProgram("varying.cl"), kernel, engine.Line(dst.Shape().Len(), min(x.MaxGroup, 256)), append([]engine.Arg{dst}, args...)...)
}

// step loads a tile's voxels times their weights, or adds weighted voxels to it.
func (o *Operator) step(tile engine.Tile, corner, starts volume.Point, add bool) spectral.Step {
	shape, origin, kind := tile.Shape(), corner.Sub(tile.Box.Min), "LOAD_WEIGHTED"
	if add {
		kind = "ADD_WEIGHTED"
	}
	return spectral.Step{
		Program: engine.NewProgram("varying.cl").Flag(kind, true),
		Args:    []engine.Arg{tile, engine.Int4(shape), engine.Int4(origin), o.table, engine.Int4(starts)},
		Row: func(row []float32, z, y int) {
			across := o.weights[starts.Y+y] * o.weights[starts.Z+z]
			if z, y = z+origin.Z, y+origin.Y; z < 0 || z >= shape.Z || y < 0 || y >= shape.Y {
				return
			}
			voxels := engine.Samples[float32](tile.Buffer)[(z*shape.Y+y)*shape.X:]
			for x := max(-origin.X, 0); x < min(len(row), shape.X-origin.X); x++ {
				if weight := o.weights[starts.X+x] * across; add {
					voxels[x+origin.X] += row[x] * weight
				} else {
					row[x] = voxels[x+origin.X] * weight
				}
			}
		},
	}
}
