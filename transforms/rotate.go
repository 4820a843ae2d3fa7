package transforms

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/resample"
	"github.com/voxcl/voxcl/volume"
)

// Rotate turns the picture about an axis, as [Rotation] turns positions. About the
// default axis a positive angle is anticlockwise with row 0 at the top, as in
// scipy.ndimage.rotate. SciPy's axes (0, 1) are an Axis of {X: 1}, and (0, 2) one of
// {Y: -1}.
//
// Where the voxel size is known along all the axes that the turn mixes, the turn is
// rigid in space and the voxel size stays. Otherwise voxels count as cubes, and the
// result's voxel size along those axes is unknown.
type Rotate struct {
	// Angle is in degrees.
	Angle float64
	// Axis is any direction in space, and so a vector. Zero means z, a turn in the y-x plane.
	Axis volume.Vec
	// Center is the position that stays in place. Nil means the middle of the image.
	Center *volume.Vec
	// Expand makes the result just large enough for the whole picture, and cannot be
	// combined with Center. Quarter turns then lose nothing: the voxels turn too, and
	// their size with them.
	Expand        bool
	Interpolation Interpolation
	// Edge is Constant by default.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (r Rotate) Definition() engine.Definition { return define("rotate", r.build) }

func (r Rotate) build(d *engine.Device, in *engine.Stage) (_ *engine.Stage, spacing volume.Vec, err error) {
	method, err := r.Interpolation.method(r.Edge, volume.Constant, r.Fill)
	switch {
	case err != nil:
		return nil, spacing, err
	case !finite(volume.Iso(r.Angle)) || !finite(r.Axis):
		return nil, spacing, engine.Invalidf("the angle, %g, or the axis, %v, is not finite", r.Angle, r.Axis)
	case r.Center != nil && !finite(*r.Center):
		return nil, spacing, engine.Invalidf("the centre %v is not finite", *r.Center)
	case r.Center != nil && r.Expand:
		return nil, spacing, engine.Invalidf("a centre has no meaning when the result expands to fit")
	}
	back, shape := Rotation(cmp.Or(r.Axis, volume.Vec{Z: 1}), -r.Angle), in.Info.Shape
	forward := back.transposed()
	if r.Expand && back.isQuarterTurn() {
		spacing = back.stepLengths(in.Info.Spacing)
	} else {
		back, spacing = back.inVoxels(in.Info.Spacing)
		forward, _ = forward.inVoxels(in.Info.Spacing)
	}
	if r.Expand {
		if shape, err = forward.extent(shape); err != nil {
			return nil, spacing, err
		}
	}
	from, to := middle(shape), middle(in.Info.Shape)
	if r.Center != nil {
		from, to = *r.Center, *r.Center
	}
	turned := engine.VecAxes(back.Apply(from))
	for axis, centre := range engine.VecAxes(to) {
		back[axis][3] = centre - turned[axis]
	}
	out, err := resample.Affine(d, in, resample.Matrix(back), shape, method)
	return out, spacing, err
}

func middle(shape volume.Shape) volume.Vec {
	return volume.Vec{Z: float64(shape.Z-1) / 2, Y: float64(shape.Y-1) / 2, X: float64(shape.X-1) / 2}
}

func (m Matrix) transposed() Matrix {
	return Matrix{{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}
}

// isQuarterTurn reports whether a rotation takes each axis to an axis.
func (m Matrix) isQuarterTurn() bool {
	for _, row := range m {
		for _, v := range row {
			if v != math.Trunc(v) {
				return false
			}
		}
	}
	return true
}

// inVoxels returns a rotation in space as one of voxel positions, and the voxel size
// that holds after it.
func (m Matrix) inVoxels(spacing volume.Vec) (Matrix, volume.Vec) {
	size := engine.VecAxes(spacing)
	var mixed [3]bool
	known := true
	for i := range size {
		for j := range size {
			if i != j && m[i][j] != 0 {
				mixed[i], mixed[j] = true, true
				known = known && size[i] > 0 && size[j] > 0
			}
		}
	}
	for i := range size {
		for j := range size {
			if known && mixed[i] && mixed[j] {
				m[i][j] *= size[j] / size[i]
			}
		}
		if mixed[i] && !known {
			size[i] = 0
		}
	}
	return m, engine.VecOf(size)
}

// extent returns the shape, rounded, around a shape mapped by m.
func (m Matrix) extent(shape volume.Shape) (_ volume.Shape, err error) {
	var lengths [3]int
	for axis, row := range m {
		length := math.Abs(row[0])*float64(shape.Z) + math.Abs(row[1])*float64(shape.Y) + math.Abs(row[2])*float64(shape.X)
		if lengths[axis], err = lengthOf(axis, max(math.Floor(length+0.5), 1)); err != nil {
			break
		}
	}
	return engine.ShapeOf(lengths), err
}
