package fft

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Shift moves frequency 0 from index 0 to index n/2, as numpy.fft.fftshift. It
// keeps the sample type.
type Shift struct {
	// Axes is all three by default.
	Axes volume.Axis
	_    [0]func()
}

// Definition implements compute.Op.
func (s Shift) Definition() engine.Definition { return roll("fft shift", s.Axes, -1) }

// InverseShift undoes [Shift], as numpy.fft.ifftshift. The two differ only for odd
// lengths.
type InverseShift struct {
	// Axes is all three by default.
	Axes volume.Axis
	_    [0]func()
}

// Definition implements compute.Op.
func (s InverseShift) Definition() engine.Definition { return roll("inverse fft shift", s.Axes, 1) }

// roll defines out[p] = in[p + direction·(n/2)], which the engine wraps round.
func roll(name string, axes volume.Axis, direction int) engine.Definition {
	return engine.Define(name, func(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		chosen, err := chosen(axes)
		if err != nil {
			return nil, err
		}
		var by [3]int
		for axis, n := range engine.Axes(in.Info.Shape) {
			if chosen[axis] {
				by[axis] = direction * (n / 2)
			}
		}
		return &engine.Stage{
			Name: name, Info: in.Info, Inputs: []*engine.Stage{in},
			Need: func(out volume.Box, _ int) volume.Box { return out.Add(engine.PointOf(by)) },
			Run: func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
				return x.CopyBox(out, out.Box.Min, in[0], in[0].Box)
			},
		}, nil
	})
}
