package denoise

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Intensities are squared in float32, which bounds the noise levels that work.
const leastLevel, mostLevel = 1e-15, 1e15

// checkLevel checks a parameter in the image's units, for which 0 means the default.
func checkLevel(name string, value float64) error {
	if value != 0 && !(value >= leastLevel && value <= mostLevel) {
		return engine.Invalidf("%s is %v, and must be between %g and %g", name, value, leastLevel, mostLevel)
	}
	return nil
}

// checkRange checks each axis of a radius or size.
func checkRange(name string, value volume.Shape, most int) error {
	if min(value.Z, value.Y, value.X) < 0 || max(value.Z, value.Y, value.X) > most {
		return engine.Invalidf("%s is %v, and must be from 0 to %d along each axis", name, value, most)
	}
	return nil
}

// alongLongAxes returns radius with 0 along the axes of length 1.
func alongLongAxes(radius, shape volume.Shape) volume.Shape {
	r := engine.Axes(radius)
	for axis, n := range engine.Axes(shape) {
		if n == 1 {
			r[axis] = 0
		}
	}
	return engine.ShapeOf(r)
}

// dimensions counts the axes longer than 1.
func dimensions(shape volume.Shape) int {
	r := alongLongAxes(volume.Cube(1), shape)
	return r.Z + r.Y + r.X
}

// boxOf returns the size of the box of a radius.
func boxOf(radius volume.Shape) volume.Shape {
	return volume.Shape{Z: 2*radius.Z + 1, Y: 2*radius.Y + 1, X: 2*radius.X + 1}
}

// stepsOf returns the distance in samples between neighbours along each axis.
func stepsOf(shape volume.Shape) [3]int { return [3]int{shape.Y * shape.X, shape.X, 1} }

func asFloats(in *engine.Stage) (*engine.Stage, error) {
	if err := engine.RequireReal(in); err != nil {
		return nil, err
	}
	return engine.Convert(in, volume.Float32)
}
