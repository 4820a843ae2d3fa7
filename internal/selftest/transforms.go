package selftest

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

func transformsCases() []Case {
	weighs := func(name string, in volume.Type, op compute.Op) Case {
		return Case{Name: name, Shape: odd, In: in, Op: op, Tolerance: 1e-5}
	}
	picks := func(name string, op compute.Op) Case { return Case{Name: name, Shape: odd, In: volume.Uint16, Op: op} }
	axis := volume.Vec{Z: 3, Y: 1, X: 2}
	turn := transforms.Rotation(axis, 25)
	field := &volume.Volume[float32]{Shape: odd, Data: make([]float32, odd.Len())}
	for i := range field.Data {
		field.Data[i] = float32(i%61)/7 - 3
	}
	return []Case{
		weighs("affine", volume.Float32, transforms.Affine{Matrix: turn, Edge: volume.Reflect}),
		weighs("cubic affine", volume.Float32, transforms.Affine{Matrix: turn, Edge: volume.Mirror, Interpolation: transforms.Cubic}),
		picks("rotate labels", transforms.Rotate{Angle: 23, Axis: axis, Interpolation: transforms.Nearest}),
		weighs("shift", volume.Float32, transforms.Shift{By: volume.Vec{Z: 0.3, Y: -2.5, X: 7}, Edge: volume.Wrap}),
		weighs("zoom", volume.Float32, transforms.Zoom{Factor: volume.Iso(2.2)}),
		weighs("warp", volume.Float32, transforms.Warp{Z: field, X: field}),
		weighs("remap", volume.Float32, transforms.MapCoordinates{Y: field, Edge: volume.Nearest}),
		weighs("deskew", volume.Float32, transforms.Deskew{Angle: 31.5, Step: 0.4, PixelSize: 0.104, Coverslip: true}),
		picks("crop, flip, permute and pad", compute.Chain(transforms.Crop{Shape: volume.Shape{X: 100}}, transforms.Flip{Axes: volume.Y},
			transforms.Permute{Z: volume.Y, Y: volume.X, X: volume.Z}, transforms.Pad{PowerOfTwo: true, Edge: volume.Reflect})),
		weighs("bin", volume.Uint16, transforms.Bin{Size: volume.Cube(2)}),
		picks("downscale", transforms.Downscale{Size: volume.Cube(2)}),
	}
}
