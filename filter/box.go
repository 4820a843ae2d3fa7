package filter

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// Mean averages each window, as scipy.ndimage.uniform_filter does. Its cost grows
// with the square root of the window's length, not with its volume.
type Mean struct {
	Size   volume.Shape
	Edge   volume.Edge
	Fill   float64
	Stride volume.Shape
	_      [0]func()
}

// Definition implements compute.Op.
func (m Mean) Definition() engine.Definition { return m.define("mean", window.Mean) }

// Min takes the least sample in each window, as scipy.ndimage.minimum_filter does,
// at the cost of a [Mean].
type Min struct {
	Size   volume.Shape
	Edge   volume.Edge
	Fill   float64
	Stride volume.Shape
	_      [0]func()
}

// Definition implements compute.Op.
func (m Min) Definition() engine.Definition { return Mean(m).define("min", window.Min) }

// Max takes the greatest sample in each window, as scipy.ndimage.maximum_filter
// does, at the cost of a [Mean].
type Max struct {
	Size   volume.Shape
	Edge   volume.Edge
	Fill   float64
	Stride volume.Shape
	_      [0]func()
}

// Definition implements compute.Op.
func (m Max) Definition() engine.Definition { return Mean(m).define("max", window.Max) }

func (m Mean) define(name string, mode window.Mode) engine.Definition {
	return engine.Define(name, func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		w, err := sizedWindow(m.Size, m.Stride, m.Edge, m.Fill)
		if err != nil {
			return nil, err
		}
		return window.Box(d, name, in, w, mode)
	})
}

// sizedWindow refuses a size that was left out, which would silently do nothing.
func sizedWindow(size, stride volume.Shape, edge volume.Edge, fill float64) (window.Window, error) {
	if size == (volume.Shape{}) {
		return window.Window{}, engine.Invalidf("the size is not set")
	}
	return window.New(size, stride, edge, fill)
}
