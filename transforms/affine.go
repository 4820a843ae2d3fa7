package transforms

import (
	"cmp"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/resample"
	"github.com/voxcl/voxcl/volume"
)

// Affine reads output voxel p from the input at Matrix·p, as
// scipy.ndimage.affine_transform does.
//
// The result's voxel size along an axis is the distance in the input that one step
// along it covers, and is unknown if that takes an unknown voxel size.
type Affine struct {
	// Matrix maps the output to the input, in voxels. It must be finite and not singular.
	Matrix Matrix
	// Shape is the output's. Zero means the input's.
	Shape         volume.Shape
	Interpolation Interpolation
	// Edge is Constant by default.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (a Affine) Definition() engine.Definition { return define("affine", a.build) }

func (a Affine) build(d *engine.Device, in *engine.Stage) (*engine.Stage, volume.Vec, error) {
	method, err := a.Interpolation.method(a.Edge, volume.Constant, a.Fill)
	if err != nil {
		return nil, volume.Vec{}, err
	}
	if _, err := a.Matrix.Inverse(); err != nil {
		return nil, volume.Vec{}, err
	}
	out, err := resample.Affine(d, in, resample.Matrix(a.Matrix), cmp.Or(a.Shape, in.Info.Shape), method)
	return out, a.Matrix.stepLengths(in.Info.Spacing), err
}

// Shift moves the picture, as scipy.ndimage.shift does: out[p] = in(p − By).
type Shift struct {
	// By is in voxels.
	By            volume.Vec
	Interpolation Interpolation
	// Edge is Constant by default.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (s Shift) Definition() engine.Definition { return define("shift", s.build) }

func (s Shift) build(d *engine.Device, in *engine.Stage) (*engine.Stage, volume.Vec, error) {
	if !finite(s.By) {
		return nil, volume.Vec{}, engine.Invalidf("the shift %v is not finite", s.By)
	}
	return Affine{Matrix: Translation(negated(s.By)), Interpolation: s.Interpolation, Edge: s.Edge, Fill: s.Fill}.build(d, in)
}
