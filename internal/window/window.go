// Package window holds the stages that compute each voxel from a box of its
// neighbours: separable passes, dense correlation and rank selection.
//
// All of them give the same bits however a volume is tiled, and let a NaN spoil
// exactly the windows that hold it.
package window

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// MaxSize bounds a window and a stride along one axis, which keeps indexes in an int.
const MaxSize = 1 << 20

// Window says which voxels a filter reads. Along each axis, output p comes from the
// Size inputs that start at p·Stride − Before.
type Window struct {
	Size, Before, Stride [3]int
	Edge                 volume.Edge
	Fill                 float64
}

// New checks a filter's parameters, and returns a window with its centre at
// size/2. A zero size or stride along an axis means 1, and the zero edge Reflect.
func New(size, stride volume.Shape, edge volume.Edge, fill float64) (Window, error) {
	w := Window{Size: engine.Axes(size), Stride: engine.Axes(stride), Fill: fill}
	for axis := range w.Size {
		if w.Size[axis] < 0 || w.Size[axis] > MaxSize {
			return w, engine.Invalidf("size %v is not between 1 and %d along every axis", size, MaxSize)
		}
		if w.Stride[axis] < 0 || w.Stride[axis] > MaxSize {
			return w, engine.Invalidf("stride %v is not between 1 and %d along every axis", stride, MaxSize)
		}
		w.Size[axis], w.Stride[axis] = cmp.Or(w.Size[axis], 1), cmp.Or(w.Stride[axis], 1)
		w.Before[axis] = w.Size[axis] / 2
	}
	var err error
	w.Edge, err = engine.EdgeOr(edge, volume.Reflect)
	return w, err
}

// Flipped returns the window mirrored about its centre, as a convolution needs.
func (w Window) Flipped() Window {
	for axis, size := range w.Size {
		w.Before[axis] = size - 1 - w.Before[axis]
	}
	return w
}

// repeats reports whether the window sees one voxel over and over along an axis,
// as it does along Z of a 2-D image.
func (w Window) repeats(axis int, shape volume.Shape) bool {
	return engine.Axes(shape)[axis] == 1 && w.Edge != volume.Constant
}

// collapse makes the window one voxel long along an axis.
func (w *Window) collapse(axis int) { w.Size[axis], w.Before[axis] = 1, 0 }

// covered returns the inputs that the outputs in a box read, edges aside.
func (w Window) covered(out volume.Box) volume.Box {
	lo, hi := engine.Axes(out.Min), engine.Axes(out.Max)
	for axis, stride := range w.Stride {
		lo[axis], hi[axis] = lo[axis]*stride-w.Before[axis], (hi[axis]-1)*stride-w.Before[axis]+w.Size[axis]
	}
	return engine.BoxOf(lo, hi)
}

// Stage returns a stage with the window's geometry, and no way to run yet. It
// refuses an input that the mode cannot take.
func (w Window) Stage(name string, in *engine.Stage, mode Mode) (*engine.Stage, error) {
	if err := engine.RequireReal(in); err != nil {
		return nil, err
	}
	info := in.Info
	if !mode.picks() {
		info.Type = volume.Float32
	} else if w.Edge == volume.Constant && info.Type.IsInteger() && math.IsNaN(w.Fill) {
		return nil, engine.Invalidf("the fill value is NaN, which %v cannot hold", info.Type)
	}
	shape, spacing := engine.Axes(info.Shape), engine.VecAxes(info.Spacing)
	for axis, stride := range w.Stride {
		if shape[axis] > 1 {
			spacing[axis] *= float64(stride)
		}
		shape[axis] = engine.CeilDiv(shape[axis], stride)
	}
	info.Shape, info.Spacing = engine.ShapeOf(shape), engine.VecOf(spacing)
	return &engine.Stage{
		Name: name, Info: info, Inputs: []*engine.Stage{in}, Converts: !mode.picks(),
		Need: func(out volume.Box, _ int) volume.Box { return engine.Reach(w.covered(out), in.Info.Shape, w.Edge) },
	}, nil
}
