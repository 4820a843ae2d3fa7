package transforms

import (
	"cmp"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/resample"
	"github.com/voxcl/voxcl/volume"
)

// Flip reverses the order of the voxels along some axes.
type Flip struct {
	// Axes is none by default.
	Axes volume.Axis
	_    [0]func()
}

// Definition implements compute.Op.
func (f Flip) Definition() engine.Definition { return define("flip", f.build) }

func (f Flip) build(d *engine.Device, in *engine.Stage) (*engine.Stage, volume.Vec, error) {
	reversed, err := engine.AxisSet(f.Axes)
	if err != nil {
		return nil, volume.Vec{}, err
	}
	var axes [3]resample.Axis
	for axis, n := range engine.Axes(in.Info.Shape) {
		axes[axis] = resample.Axis{Length: n, Step: 1}
		if reversed[axis] {
			axes[axis].Step, axes[axis].Offset = -1, float64(n-1)
		}
	}
	out, err := resample.Separable(d, in, axes, rearranging)
	return out, in.Info.Spacing, err
}

// rearranging serves transforms that read whole voxels inside the image.
var rearranging = resample.Method{Edge: volume.Nearest}

// Permute reorders the axes, as numpy.transpose does, and the voxel size with them.
type Permute struct {
	// Z, Y and X are the input's axes that become z, y and x. By default an axis stays,
	// so Permute{Y: volume.X, X: volume.Y} transposes each plane.
	Z, Y, X volume.Axis
	_       [0]func()
}

// Definition implements compute.Op.
func (p Permute) Definition() engine.Definition { return define("permute", p.build) }

func (p Permute) build(d *engine.Device, in *engine.Stage) (*engine.Stage, volume.Vec, error) {
	order := [3]volume.Axis{cmp.Or(p.Z, volume.Z), cmp.Or(p.Y, volume.Y), cmp.Or(p.X, volume.X)}
	var matrix Matrix
	var shape [3]int
	for axis, source := range order {
		from, err := engine.AxisIndex(source)
		if err != nil || slices.Contains(order[:axis], source) {
			return nil, volume.Vec{}, engine.Invalidf("axes %v are not z, y and x in some order", order)
		}
		matrix[from][axis], shape[axis] = 1, engine.Axes(in.Info.Shape)[from]
	}
	out, err := resample.Affine(d, in, resample.Matrix(matrix), engine.ShapeOf(shape), rearranging)
	return out, matrix.stepLengths(in.Info.Spacing), err
}
