package transforms

import (
	"math/bits"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/resample"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// Pad extends an image by an edge rule, as numpy.pad does. Set margins, or one of
// Shape, PowerOfTwo and FastFFT. Those three put the image in the middle, with an odd
// voxel of padding after it.
type Pad struct {
	// Before and After are the margins, in voxels.
	Before, After volume.Shape
	// Shape is at least the image's, or 0 along an axis to leave it alone.
	Shape volume.Shape
	// PowerOfTwo pads each axis to the next power of two, and FastFFT to the next
	// length that package fft transforms quickly.
	PowerOfTwo, FastFFT bool
	// Edge is Constant by default. With an integer type, Fill must be a value of it.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (p Pad) Definition() engine.Definition { return define("pad", p.build) }

func (p Pad) build(d *engine.Device, in *engine.Stage) (_ *engine.Stage, spacing volume.Vec, err error) {
	method, err := Nearest.method(p.Edge, volume.Constant, p.Fill)
	if err != nil {
		return nil, spacing, err
	}
	margins := p.Before != volume.Shape{} || p.After != volume.Shape{}
	if countTrue(margins, p.Shape != volume.Shape{}, p.PowerOfTwo, p.FastFFT) > 1 {
		return nil, spacing, engine.Invalidf("only one of margins, a shape, a power of two and a fast FFT size may be given")
	}
	var axes [3]resample.Axis
	for axis, n := range engine.Axes(in.Info.Shape) {
		before, after := engine.Axes(p.Before)[axis], engine.Axes(p.After)[axis]
		if min(before, after) < 0 {
			return nil, spacing, engine.Invalidf("the margins %v and %v must not be negative", p.Before, p.After)
		}
		if length := p.length(axis, n); length < n {
			return nil, spacing, engine.Invalidf("shape %v is smaller than the image, which is %v", p.Shape, in.Info.Shape)
		} else if length > n {
			before, after = (length-n)/2, (length-n+1)/2
		}
		axes[axis] = resample.Axis{Step: 1, Offset: -float64(before)}
		if axes[axis].Length, err = lengthOf(axis, float64(before)+float64(n)+float64(after)); err != nil {
			return nil, spacing, err
		}
	}
	out, err := resample.Separable(d, in, axes, method)
	return out, in.Info.Spacing, err
}

func (p Pad) length(axis, n int) int {
	switch given := engine.Axes(p.Shape)[axis]; {
	case given != 0:
		return given
	case p.PowerOfTwo:
		return 1 << bits.Len(uint(n-1))
	case p.FastFFT:
		return spectral.FastSize(n)
	}
	return n
}
