package transforms

import (
	"github.com/voxcl/voxcl/internal/engine"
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
