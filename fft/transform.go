package fft

import (
	"cmp"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// Forward is the discrete Fourier transform, as numpy.fft.fftn. It takes real or
// complex samples, and gives complex64.
type Forward struct {
	// Axes is all three by default.
	Axes volume.Axis
	_    [0]func()
}

// Definition implements compute.Op.
func (f Forward) Definition() engine.Definition {
	return define("fft", f.Axes, spectral.Transform{}, 0)
}

// Inverse undoes [Forward], as numpy.fft.ifftn, and gives complex64.
type Inverse struct {
	// Axes is all three by default.
	Axes volume.Axis
	_    [0]func()
}

// Definition implements compute.Op.
func (i Inverse) Definition() engine.Definition {
	return define("inverse fft", i.Axes, spectral.Transform{Inverse: true}, 0)
}

// RealForward is [Forward] for real samples, as numpy.fft.rfftn. Along the last of
// the axes it keeps n/2+1 of the n frequencies, since the others are their
// conjugates. That takes half the time and memory if the last axis is X.
type RealForward struct {
	// Axes is all three by default.
	Axes volume.Axis
	_    [0]func()
}

// Definition implements compute.Op.
func (f RealForward) Definition() engine.Definition {
	return define("real fft", f.Axes, spectral.Transform{Real: true}, 0)
}

// RealInverse undoes [RealForward], as numpy.fft.irfftn, and gives float32.
type RealInverse struct {
	// Axes is all three by default.
	Axes volume.Axis
	// Length is the result's length along the last of the axes. With m frequencies
	// there it is 2m−2 or 2m−1. Zero means 2m−2, or 1 if m is 1.
	Length int
	_      [0]func()
}

// Definition implements compute.Op.
func (i RealInverse) Definition() engine.Definition {
	return define("inverse real fft", i.Axes, spectral.Transform{Real: true, Inverse: true}, i.Length)
}

// define serves all four transforms. length is that of [RealInverse].
func define(name string, axes volume.Axis, kind spectral.Transform, length int) engine.Definition {
	return engine.Define(name, func(d *engine.Device, in *engine.Stage) (_ *engine.Stage, err error) {
		t := kind
		if t.Axes, err = chosen(axes); err != nil {
			return nil, err
		}
		if t.Real && !t.Inverse {
			err = engine.RequireReal(in)
		} else {
			in, err = engine.Convert(in, volume.Complex64)
		}
		if err != nil {
			return nil, err
		}
		shape, result := t.SpectrumShape(in.Info.Shape), volume.Complex64
		if t.Real && t.Inverse {
			if shape, err = signalShape(in.Info.Shape, t.HalvedAxis(), length); err != nil {
				return nil, err
			}
			result = volume.Float32
		}
		stage := wholeLines(name, in, t.Axes, shape, result)
		stage.Scratch = func(in []volume.Box, out volume.Box) []int64 {
			if t.Inverse {
				return t.Scratch(d.Traits(), out.Shape())
			}
			return t.Scratch(d.Traits(), in[0].Shape())
		}
		stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error { return t.Run(x, out, in[0]) }
		return stage, nil
	})
}

// signalShape returns the shape of the real signal that has a given half spectrum.
func signalShape(spectrum volume.Shape, axis, length int) (volume.Shape, error) {
	size := engine.Axes(spectrum)
	stored := size[axis]
	size[axis] = cmp.Or(length, 2*stored-2, 1)
	if length < 0 || size[axis]/2+1 != stored {
		return volume.Shape{}, engine.Invalidf("%d frequencies along %s come from a length of %d or %d, not %d",
			stored, engine.AxisNames[axis], 2*stored-2, 2*stored-1, length)
	}
	return engine.ShapeOf(size), nil
}
