package filter

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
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
	Method Method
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
	Method Method
	_      [0]func()
}

// Definition implements compute.Op.
func (c Correlate) Definition() engine.Definition {
	return engine.Define("correlate", func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		return Convolve(c).stage(d, "correlate", in, false)
	})
}

func (c Convolve) stage(d *engine.Device, name string, in *engine.Stage, flip bool) (*engine.Stage, error) {
	if err := spectral.CheckKernel(c.Kernel); err != nil {
		return nil, err
	}
	w, err := window.New(c.Kernel.Shape, c.Stride, c.Edge, c.Fill)
	if err != nil {
		return nil, err
	}
	if flip {
		w = w.Flipped()
	}
	task := convolution{device: d, name: name, in: in, window: w, kernel: c.Kernel, flip: flip}
	switch c.Method {
	case 0, Auto:
		return task.cheapest()
	case Direct:
		return task.direct()
	case FFT:
		return task.byFFT(nil)
	}
	return nil, engine.Invalidf("unknown method %v", c.Method)
}

// convolution is a checked [Convolve] or [Correlate].
type convolution struct {
	device *engine.Device
	name   string
	in     *engine.Stage
	window window.Window
	kernel *volume.Volume[float32]
	flip   bool
}

// weights returns the kernel as the window applies it.
func (c convolution) weights() []float32 {
	if c.flip {
		return reversed(c.kernel.Data)
	}
	return c.kernel.Data
}

func (c convolution) direct() (*engine.Stage, error) {
	return window.Dense(c.device, c.name, c.in, c.window, c.weights())
}

// usedFill returns the fill value, or 0 if the edge rule takes none.
func usedFill(w window.Window) float64 {
	if w.Edge == volume.Constant {
		return w.Fill
	}
	return 0
}
