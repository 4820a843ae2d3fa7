package engine

import (
	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/volume"
)

// Tile is a box of a volume, packed in a buffer. Box is in the volume's
// coordinates.
type Tile struct {
	*Buffer
	Box  volume.Box
	Type volume.Type
}

// Shape returns the size of the tile's box.
func (t Tile) Shape() volume.Shape { return t.Box.Shape() }

// CopyBox copies the voxels of box from src to dst, where they start at to. Both
// positions are in the coordinates of the tiles' boxes.
func (x *Exec) CopyBox(dst Tile, to volume.Point, src Tile, box volume.Box) error {
	shape, size := box.Shape(), src.Type.Size()
	from, into := src.rect(box.Min), dst.rect(to)
	row := shape.X * size
	switch {
	case x.Go:
		return x.Parallel(shape.Z*shape.Y, func(first, end int) {
			for i := first; i < end; i++ {
				z, y := i/shape.Y, i%shape.Y
				copy(dst.host[offsetOf(into, z, y):][:row], src.host[offsetOf(from, z, y):])
			}
		})
	case src.isRun(shape) && dst.isRun(shape):
		return x.lane.queue.Copy(dst.device, int64(offsetOf(into, 0, 0)), src.device, int64(offsetOf(from, 0, 0)), SizeOf(box, src.Type))
	}
	return x.lane.queue.CopyRect(into, from, [3]int{row, shape.Y, shape.Z})
}

// isRun reports whether a box of this shape is contiguous in the tile.
func (t Tile) isRun(shape volume.Shape) bool {
	own := t.Shape()
	return shape.Z == 1 && (shape.Y == 1 || shape.X == own.X) || shape.Y == own.Y && shape.X == own.X
}

func (t Tile) rect(at volume.Point) cl.Rect {
	shape, size, p := t.Shape(), t.Type.Size(), at.Sub(t.Box.Min)
	return cl.Rect{Buffer: t.device, Origin: [3]int{p.X * size, p.Y, p.Z}, RowPitch: shape.X * size, PlanePitch: shape.Y * shape.X * size}
}

func offsetOf(r cl.Rect, z, y int) int {
	return (r.Origin[2]+z)*r.PlanePitch + (r.Origin[1]+y)*r.RowPitch + r.Origin[0]
}
