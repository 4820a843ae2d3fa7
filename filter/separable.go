package filter

import (
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// ConvolveSeparable convolves with a 1-D kernel along Z, then Y, then X, as
// scipy.ndimage.convolve1d does. With a Constant edge, Fill applies afresh along each
// axis, which shows if the weights do not sum to 1.
type ConvolveSeparable struct {
	// Z, Y and X are the weights along each axis. None leaves the axis alone.
	Z, Y, X []float64
	Edge    volume.Edge
	Fill    float64
	Stride  volume.Shape
	_       [0]func()
}

// Definition implements compute.Op.
func (c ConvolveSeparable) Definition() engine.Definition {
	return engine.Define("convolve", func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		return c.stage(d, "convolve", in, true)
	})
}

// CorrelateSeparable is [ConvolveSeparable] without mirroring the weights, as
// scipy.ndimage.correlate1d.
type CorrelateSeparable struct {
	Z, Y, X []float64
	Edge    volume.Edge
	Fill    float64
	Stride  volume.Shape
	_       [0]func()
}

// Definition implements compute.Op.
func (c CorrelateSeparable) Definition() engine.Definition {
	return engine.Define("correlate", func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		return ConvolveSeparable(c).stage(d, "correlate", in, false)
	})
}

func (c ConvolveSeparable) stage(d *engine.Device, name string, in *engine.Stage, flip bool) (*engine.Stage, error) {
	w, err := window.New(volume.Shape{Z: len(c.Z), Y: len(c.Y), X: len(c.X)}, c.Stride, c.Edge, c.Fill)
	if err != nil {
		return nil, err
	}
	weights := [3][]float64{c.Z, c.Y, c.X}
	if flip {
		w = w.Flipped()
		for axis := range weights {
			weights[axis] = reversed(weights[axis])
		}
	}
	return window.Separable(d, name, in, w, weights)
}

func reversed[T float32 | float64](weights []T) []T {
	weights = slices.Clone(weights)
	slices.Reverse(weights)
	return weights
}
