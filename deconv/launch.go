package deconv

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

const helperGroup = 64

func helpers() engine.Program { return engine.NewProgram("deconv.cl") }

// perVoxel is the launch of one item for each voxel.
func perVoxel(shape volume.Shape) engine.Grid {
	return engine.Grid{Items: [3]int{shape.X, shape.Y, shape.Z}, Group: [3]int{helperGroup}}
}

func float4(v [3]float64) engine.Value {
	return engine.Values(float32(v[engine.X]), float32(v[engine.Y]), float32(v[engine.Z]), 0)
}
