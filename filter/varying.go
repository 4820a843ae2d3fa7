package filter

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/internal/varying"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// ConvolveVarying convolves with a kernel that changes across the image:
//
//	out = Σ w_g · Convolve(in, Kernels[g])
//
// The image is divided into Grid equal blocks, which need not be whole voxels. The
// weight w_g is 1 at the centre of block g, falls linearly along each axis to 0 at the
// neighbouring centres, and stays constant beyond the outer ones.
//
// It works by FFT, so it refuses NaN and infinite samples, and tiling changes its
// rounding errors.
type ConvolveVarying struct {
	// Kernels have one shape, and fill the grid in Z, Y, X order.
	Kernels []*volume.Volume[float32]
	// Grid counts the kernels along each axis. Zero along an axis means 1.
	Grid volume.Shape
	Edge volume.Edge
	Fill float64
	// Adjoint applies the exact transpose instead, edge rule included, with Fill taken
	// as 0. Away from the borders that is Σ Correlate(w_g · in, Kernels[g]).
	Adjoint bool
	_       [0]func()
}

// Definition implements compute.Op.
func (c ConvolveVarying) Definition() engine.Definition { return engine.Define(varyingName, c.build) }

const varyingName = "varying convolution"

func (c ConvolveVarying) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	counts := engine.Axes(c.Grid)
	for axis, count := range counts {
		if count == 0 {
			counts[axis] = 1
		}
	}
	field, err := varying.New(c.Kernels, engine.ShapeOf(counts), in.Info.Shape)
	if err != nil {
		return nil, err
	}
	w, err := window.New(field.KernelShape(), volume.Shape{}, c.Edge, c.Fill)
	if err != nil {
		return nil, err
	}
	if c.Adjoint {
		return varyingAdjoint(d, in, field, w.Edge)
	}
	stage, err := w.Flipped().Stage(varyingName, in, window.Weigh)
	if err != nil {
		return nil, err
	}
	stage.Converts, stage.Approximate = false, true
	stage.Prepare = func(job *engine.Job) error { return spectral.RequireSafe(job, in, usedFill(w), field.Gain()) }
	stage.Scratch = func(_ []volume.Box, out volume.Box) []int64 { return field.Scratch(d.Traits(), out) }
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		operator, err := field.On(x, out.Box)
		if err != nil {
			return err
		}
		return operator.Convolve(out, in[0], w.Edge, w.Fill)
	}
	return stage, nil
}

// varyingAdjoint spreads the input over the image and the margins that the edge rule
// fills, and then folds the margins back.
func varyingAdjoint(d *engine.Device, source *engine.Stage, field *varying.Field, edge volume.Edge) (*engine.Stage, error) {
	in, err := engine.Convert(source, volume.Float32)
	if err != nil {
		return nil, err
	}
	before, after := field.Reach()
	info := in.Info
	info.Shape = volume.Shape(volume.Point(info.Shape).Add(before).Add(after))
	if err := info.Validate(); err != nil {
		return nil, err
	}
	spread := &engine.Stage{
		Name: varyingName, Info: info, Inputs: []*engine.Stage{in}, Approximate: true,
		Prepare: func(job *engine.Job) error { return spectral.RequireSafe(job, source, 0, field.Gain()) },
		Need: func(out volume.Box, _ int) volume.Box {
			return volume.Box{Min: out.Min.Sub(before).Sub(after), Max: out.Max}.Intersect(in.Info.Shape.Box())
		},
		Scratch: func(in []volume.Box, _ volume.Box) []int64 { return field.Scratch(d.Traits(), in[0]) },
		Run: func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
			operator, err := field.On(x, in[0].Box)
			if err != nil {
				return err
			}
			out.Box = out.Box.Add(volume.Point{}.Sub(before))
			return operator.Adjoint(out, in[0])
		},
	}
	return varying.Fold(spread, before, after, edge), nil
}
