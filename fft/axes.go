package fft

import (
	"cmp"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// chosen returns a flag for each of Z, Y and X.
func chosen(axes volume.Axis) ([3]bool, error) {
	return engine.AxisSet(cmp.Or(axes, volume.Z|volume.Y|volume.X))
}

// wholeAlong widens a box to all of a shape along some axes.
func wholeAlong(box volume.Box, shape volume.Shape, axes [3]bool) volume.Box {
	lo, hi := engine.Axes(box.Min), engine.Axes(box.Max)
	for axis, n := range engine.Axes(shape) {
		if axes[axis] {
			lo[axis], hi[axis] = 0, n
		}
	}
	return engine.BoxOf(lo, hi)
}

// wholeLines returns a stage, with no way to run yet, that makes whole lines along
// some axes from whole lines.
func wholeLines(name string, in *engine.Stage, axes [3]bool, shape volume.Shape, t volume.Type) *engine.Stage {
	spacing := engine.VecAxes(in.Info.Spacing)
	for axis, transformed := range axes {
		if transformed {
			spacing[axis] = 0
		}
	}
	return &engine.Stage{
		Name: name, Inputs: []*engine.Stage{in},
		Info:   volume.Info{Shape: shape, Type: t, Spacing: engine.VecOf(spacing)},
		Expand: func(out volume.Box) volume.Box { return wholeAlong(out, shape, axes) },
		Need:   func(out volume.Box, _ int) volume.Box { return wholeAlong(out, in.Info.Shape, axes) },
	}
}
