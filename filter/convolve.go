package filter

import (
	"fmt"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// Convolve convolves with a kernel, as scipy.ndimage.convolve does. Along an axis
// where the kernel has length K,
//
//	out[p] = Σ Kernel[k] · in[p − k + K/2]
type Convolve struct {
	Kernel *volume.Volume[float32]
	Edge   volume.Edge
	Fill   float64
	Stride volume.Shape
	_      [0]func()
}

// Definition implements compute.Op.
func (c Convolve) Definition() engine.Definition {
	return engine.Define("convolve", func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		return c.stage(d, "convolve", in, true)
	})
}

// Correlate is [Convolve] without mirroring the kernel, as scipy.ndimage.correlate:
//
//	out[p] = Σ Kernel[k] · in[p + k − K/2]
type Correlate struct {
	Kernel *volume.Volume[float32]
	Edge   volume.Edge
	Fill   float64
	Stride volume.Shape
	_      [0]func()
}

// Definition implements compute.Op.
func (c Correlate) Definition() engine.Definition {
	return engine.Define("correlate", func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		return Convolve(c).stage(d, "correlate", in, false)
	})
}

func (c Convolve) stage(d *engine.Device, name string, in *engine.Stage, flip bool) (*engine.Stage, error) {
	if _, err := engine.Describe(c.Kernel); err != nil {
		return nil, fmt.Errorf("kernel: %w", err)
	}
	weights := c.Kernel.Data
	if i := slices.IndexFunc(weights, func(v float32) bool { return v != v || math.IsInf(float64(v), 0) }); i >= 0 {
		return nil, engine.Invalidf("the kernel holds %v", weights[i])
	}
	w, err := window.New(c.Kernel.Shape, c.Stride, c.Edge, c.Fill)
	if err != nil {
		return nil, err
	}
	if flip {
		w, weights = w.Flipped(), reversed(weights)
	}
	return window.Dense(d, name, in, w, weights)
}
