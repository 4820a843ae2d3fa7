package resample

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// groupSize is the most items in a group on a GPU.
const groupSize = 256

// localRoom leaves some local memory for a kernel's small arrays and the driver.
func localRoom(device engine.Traits) int { return device.LocalMemory - 2048 }

// itemRuns returns the voxels that an item makes with sample, and its group.
func itemRuns(device engine.Traits) (run volume.Shape, group [3]int) {
	if device.GPU {
		return volume.Shape{Z: 32, Y: 1, X: 1}, device.FitGroup([3]int{16, 8, 1})
	}
	return volume.Shape{Z: 1, Y: 1, X: 64}, device.FitGroup([3]int{1, 8, 4})
}

// gridOf returns the grid of items that each make a box of size run.
func gridOf(shape, run volume.Shape, group [3]int) engine.Grid {
	items := [3]int{engine.CeilDiv(shape.X, run.X), engine.CeilDiv(shape.Y, run.Y), engine.CeilDiv(shape.Z, run.Z)}
	return engine.Grid{Items: items, Group: group}
}

func flag(on bool) engine.Int {
	if on {
		return 1
	}
	return 0
}
