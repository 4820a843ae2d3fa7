package varying

import (
	"context"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Cells cuts a mosaic into a grid of equal cells, in Z, Y, X order.
func Cells(ctx context.Context, mosaic *volume.Volume[float32], grid volume.Shape) ([]*volume.Volume[float32], error) {
	size := engine.Axes(mosaic.Shape)
	for axis, count := range engine.Axes(grid) {
		if count < 1 || size[axis]%count != 0 {
			return nil, engine.Invalidf("an image of shape %v does not divide into %v equal cells", mosaic.Shape, grid)
		}
		size[axis] /= count
	}
	shape, cells := engine.ShapeOf(size), make([]*volume.Volume[float32], grid.Len())
	for i := range cells {
		cells[i] = &volume.Volume[float32]{Shape: shape, Spacing: mosaic.Spacing, Data: make([]float32, shape.Len())}
		corner := volume.Point{Z: i / grid.X / grid.Y * shape.Z, Y: i / grid.X % grid.Y * shape.Y, X: i % grid.X * shape.X}
		if err := mosaic.ReadBox(ctx, shape.Box().Add(corner), cells[i].Bytes()); err != nil {
			return nil, err
		}
	}
	return cells, nil
}
