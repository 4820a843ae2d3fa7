package transforms

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/resample"
	"github.com/voxcl/voxcl/volume"
)

// define names the new stage that build makes, and sets its voxel size.
func define(name string, build func(d *engine.Device, in *engine.Stage) (*engine.Stage, volume.Vec, error)) engine.Definition {
	return engine.Define(name, func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		out, spacing, err := build(d, in)
		if err != nil {
			return nil, err
		}
		out.Name, out.Info.Spacing = name, spacing
		return out, nil
	})
}

func finite(v volume.Vec) bool {
	return max(math.Abs(v.Z), math.Abs(v.Y), math.Abs(v.X)) <= math.MaxFloat64
}

func negated(v volume.Vec) volume.Vec { return volume.Vec{Z: -v.Z, Y: -v.Y, X: -v.X} }

// lengthOf turns a computed length, already whole, into an int.
func lengthOf(axis int, length float64) (int, error) {
	if !(length <= resample.MaxCoordinate) {
		return 0, engine.Invalidf("the result would be too large: %.4g voxels along %s", length, engine.AxisNames[axis])
	}
	if length < 1 {
		return 0, engine.Invalidf("the result would have no voxels along %s", engine.AxisNames[axis])
	}
	return int(length), nil
}

func countTrue(conditions ...bool) (count int) {
	for _, condition := range conditions {
		if condition {
			count++
		}
	}
	return count
}
