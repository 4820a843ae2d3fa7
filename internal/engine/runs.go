package engine

import (
	"iter"

	"github.com/voxcl/voxcl/volume"
)

// RunLength is the most voxels in a [Run]: a few float32 buffers of this length
// stay in the first-level cache.
const RunLength = 512

// Run is a piece of one row of a tile.
type Run struct {
	// Start is the first voxel in the volume's coordinates, and At its index in the tile.
	Start   volume.Point
	At, Len int
}

// ParallelRuns cuts a tile's box into runs, and shares them among calls of work
// as [Exec.Parallel] does. It serves pointwise stages, however long their rows.
func (x *Exec) ParallelRuns(box volume.Box, work func(runs iter.Seq[Run])) error {
	shape := box.Shape()
	perRow := CeilDiv(shape.X, RunLength)
	return x.Parallel(shape.Z*shape.Y*perRow, func(first, end int) {
		work(func(yield func(Run) bool) {
			for i := first; i < end; i++ {
				row, column := i/perRow, i%perRow*RunLength
				start := box.Min.Add(volume.Point{Z: row / shape.Y, Y: row % shape.Y, X: column})
				if !yield(Run{start, row*shape.X + column, min(RunLength, shape.X-column)}) {
					return
				}
			}
		})
	})
}
