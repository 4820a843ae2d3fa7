package fft

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Axes is a set of axes, such as Y|X. The zero value means all three.
type Axes uint8

// The axes.
const (
	Z Axes = 1 << iota
	Y
	X
)

// chosen returns a flag for each of Z, Y and X.
func (a Axes) chosen() ([3]bool, error) {
	if a > Z|Y|X {
		return [3]bool{}, engine.Invalidf("axes %d are not a combination of Z, Y and X", a)
	}
	return [3]bool{a == 0 || a&Z != 0, a == 0 || a&Y != 0, a == 0 || a&X != 0}, nil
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
		Info:   volume.Info{Shape: shape, Type: t, Spacing: volume.Vec{Z: spacing[0], Y: spacing[1], X: spacing[2]}},
		Expand: func(out volume.Box) volume.Box { return wholeAlong(out, shape, axes) },
		Need:   func(out volume.Box, _ int) volume.Box { return wholeAlong(out, in.Info.Shape, axes) },
	}
}
