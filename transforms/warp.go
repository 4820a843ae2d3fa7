package transforms

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/resample"
	"github.com/voxcl/voxcl/volume"
)

// MapCoordinates reads each output voxel from the input at a given position, as
// scipy.ndimage.map_coordinates does: out[p] = in(Z[p], Y[p], X[p]). The result has
// the coordinates' shape, and their voxel size if they have one.
type MapCoordinates struct {
	// Z, Y and X are finite, of one shape, and of any real type; float64 keeps its
	// precision. Along an axis that is nil, a voxel is read at its own index.
	Z, Y, X       volume.Reader
	Interpolation Interpolation
	// Edge is Constant by default.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (m MapCoordinates) Definition() engine.Definition {
	return define("remap", func(d *engine.Device, in *engine.Stage) (*engine.Stage, volume.Vec, error) {
		return m.build(d, in, false)
	})
}

// Warp reads each output voxel from the input at a displacement from its own
// position: out[p] = in(p + (Z[p], Y[p], X[p])). The voxel size stays.
type Warp struct {
	// Z, Y and X are in voxels, finite, of the input's shape, and of any real type. Nil
	// means no displacement along that axis.
	Z, Y, X       volume.Reader
	Interpolation Interpolation
	// Edge is Constant by default.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (w Warp) Definition() engine.Definition {
	return define("warp", func(d *engine.Device, in *engine.Stage) (*engine.Stage, volume.Vec, error) {
		out, _, err := MapCoordinates(w).build(d, in, true)
		if err == nil && out.Info.Shape != in.Info.Shape {
			err = engine.Invalidf("the displacements have shape %v, and the image %v", out.Info.Shape, in.Info.Shape)
		}
		return out, in.Info.Spacing, err
	})
}

func (m MapCoordinates) build(d *engine.Device, in *engine.Stage, relative bool) (_ *engine.Stage, spacing volume.Vec, err error) {
	method, err := m.Interpolation.method(m.Edge, volume.Constant, m.Fill)
	if err != nil {
		return nil, spacing, err
	}
	coordinates := resample.Coordinates{Relative: relative}
	for axis, reader := range []volume.Reader{m.Z, m.Y, m.X} {
		if reader == nil {
			continue
		}
		if coordinates.Axes[axis], err = engine.Source(reader); err != nil {
			return nil, spacing, fmt.Errorf("the %s coordinates: %w", engine.AxisNames[axis], err)
		}
		if spacing == (volume.Vec{}) {
			spacing = coordinates.Axes[axis].Info.Spacing
		}
	}
	out, err := resample.At(d, in, coordinates, method)
	return out, spacing, err
}
