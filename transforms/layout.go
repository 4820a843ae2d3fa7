package transforms

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/resample"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// Crop keeps a part of an image, and reads only that part. Set one of Box and Shape.
type Crop struct {
	// Box must lie inside the image.
	Box volume.Box
	// Shape keeps the middle, which undoes a [Pad] to a shape. 0 along an axis keeps all
	// of it.
	Shape volume.Shape
	_     [0]func()
}

// Definition implements compute.Op.
func (c Crop) Definition() engine.Definition { return define("crop", c.build) }

func (c Crop) build(_ *engine.Device, in *engine.Stage) (_ *engine.Stage, spacing volume.Vec, _ error) {
	box, shape := c.Box, in.Info.Shape
	if (box == volume.Box{}) == (c.Shape == volume.Shape{}) {
		return nil, spacing, engine.Invalidf("exactly one of a box and a shape is needed")
	}
	if c.Shape != (volume.Shape{}) {
		lo, hi := [3]int{}, engine.Axes(shape)
		for axis, n := range engine.Axes(c.Shape) {
			if n < 0 || n > hi[axis] {
				return nil, spacing, engine.Invalidf("shape %v does not fit in the image, which is %v", c.Shape, shape)
			}
			if n > 0 {
				lo[axis] = (hi[axis] - n) / 2
				hi[axis] = lo[axis] + n
			}
		}
		box = engine.BoxOf(lo, hi)
	}
	if box.Empty() || !box.In(shape.Box()) {
		return nil, spacing, engine.Invalidf("box %v is empty or not inside the image, which is %v", box, shape)
	}
	out := &engine.Stage{Info: in.Info, Inputs: []*engine.Stage{in}}
	out.Info.Shape = box.Shape()
	out.Need = func(out volume.Box, _ int) volume.Box { return out.Add(box.Min) }
	out.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		return x.CopyBox(out, out.Box.Min, in[0], in[0].Box)
	}
	return out, in.Info.Spacing, nil
}

// Pad extends an image by an edge rule, as numpy.pad does. Set margins, or one of
// Shape, PowerOfTwo and FastFFT. Those three put the image in the middle, with an odd
// voxel of padding after it.
type Pad struct {
	// Before and After are the margins, in voxels.
	Before, After volume.Shape
	// Shape is at least the image's, or 0 along an axis to leave it alone.
	Shape volume.Shape
	// PowerOfTwo pads each axis to the next power of two, and FastFFT to the next
	// length that package fft transforms quickly.
	PowerOfTwo, FastFFT bool
	// Edge is Constant by default. With an integer type, Fill must be a value of it.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (p Pad) Definition() engine.Definition { return define("pad", p.build) }

func (p Pad) build(d *engine.Device, in *engine.Stage) (_ *engine.Stage, spacing volume.Vec, err error) {
	method, err := Nearest.method(p.Edge, volume.Constant, p.Fill)
	if err != nil {
		return nil, spacing, err
	}
	margins := p.Before != volume.Shape{} || p.After != volume.Shape{}
	if countTrue(margins, p.Shape != volume.Shape{}, p.PowerOfTwo, p.FastFFT) > 1 {
		return nil, spacing, engine.Invalidf("only one of margins, a shape, a power of two and a fast FFT size may be given")
	}
	var axes [3]resample.Axis
	for axis, n := range engine.Axes(in.Info.Shape) {
		before, after := engine.Axes(p.Before)[axis], engine.Axes(p.After)[axis]
		if min(before, after) < 0 {
			return nil, spacing, engine.Invalidf("the margins %v and %v must not be negative", p.Before, p.After)
		}
		if length := p.length(axis, n); length < n {
			return nil, spacing, engine.Invalidf("shape %v is smaller than the image, which is %v", p.Shape, in.Info.Shape)
		} else if length > n {
			before, after = (length-n)/2, (length-n+1)/2
		}
		axes[axis] = resample.Axis{Step: 1, Offset: -float64(before)}
		if axes[axis].Length, err = lengthOf(axis, float64(before)+float64(n)+float64(after)); err != nil {
			return nil, spacing, err
		}
	}
	out, err := resample.Separable(d, in, axes, method)
	return out, in.Info.Spacing, err
}

func (p Pad) length(axis, n int) int {
	switch given := engine.Axes(p.Shape)[axis]; {
	case given != 0:
		return given
	case p.PowerOfTwo:
		return 1 << bits.Len(uint(n-1))
	case p.FastFFT:
		return spectral.FastSize(n)
	}
	return n
}

func countTrue(conditions ...bool) (count int) {
	for _, condition := range conditions {
		if condition {
			count++
		}
	}
	return count
}

// Flip reverses the order of the voxels along some axes.
type Flip struct {
	// Axes is none by default.
	Axes volume.Axis
	_    [0]func()
}

// Definition implements compute.Op.
func (f Flip) Definition() engine.Definition { return define("flip", f.build) }

func (f Flip) build(d *engine.Device, in *engine.Stage) (*engine.Stage, volume.Vec, error) {
	reversed, err := engine.AxisSet(f.Axes)
	if err != nil {
		return nil, volume.Vec{}, err
	}
	var axes [3]resample.Axis
	for axis, n := range engine.Axes(in.Info.Shape) {
		axes[axis] = resample.Axis{Length: n, Step: 1}
		if reversed[axis] {
			axes[axis].Step, axes[axis].Offset = -1, float64(n-1)
		}
	}
	out, err := resample.Separable(d, in, axes, rearranging)
	return out, in.Info.Spacing, err
}

// rearranging serves transforms that read whole voxels inside the image.
var rearranging = resample.Method{Edge: volume.Nearest}

// Permute reorders the axes, as numpy.transpose does, and the voxel size with them.
type Permute struct {
	// Z, Y and X are the input's axes that become z, y and x. By default an axis stays,
	// so Permute{Y: volume.X, X: volume.Y} transposes each plane.
	Z, Y, X volume.Axis
	_       [0]func()
}

// Definition implements compute.Op.
func (p Permute) Definition() engine.Definition { return define("permute", p.build) }

func (p Permute) build(d *engine.Device, in *engine.Stage) (*engine.Stage, volume.Vec, error) {
	order := [3]volume.Axis{cmp.Or(p.Z, volume.Z), cmp.Or(p.Y, volume.Y), cmp.Or(p.X, volume.X)}
	var matrix Matrix
	var shape [3]int
	for axis, source := range order {
		from, err := engine.AxisIndex(source)
		if err != nil || slices.Contains(order[:axis], source) {
			return nil, volume.Vec{}, engine.Invalidf("axes %v are not z, y and x in some order", order)
		}
		matrix[from][axis], shape[axis] = 1, engine.Axes(in.Info.Shape)[from]
	}
	out, err := resample.Affine(d, in, resample.Matrix(matrix), engine.ShapeOf(shape), rearranging)
	return out, matrix.stepLengths(in.Info.Spacing), err
}
