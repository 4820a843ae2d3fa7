package bench

import (
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/volume"
)

// awkwardRows vary the filter rows' shapes and parameters, to show any cliff.
func awkwardRows() []Row {
	gauss := func(name string, shape volume.Shape, sigma float64) Row {
		op := filter.Gaussian{Sigma: volume.Iso(sigma)}
		return Row{Name: name, Shape: shape, In: volume.Float32, Out: volume.Float32, Op: fixed(op), Tolerance: 1e-5}
	}
	median := func(name string, t volume.Type, size volume.Shape) Row {
		return Row{Name: name, Shape: standard, In: t, Out: t, Op: fixed(filter.Median{Size: size})}
	}
	wide := median("median1x31x31-u16", volume.Uint16, volume.Shape{Z: 1, Y: 31, X: 31})
	wide.Shape.Z = 4
	return []Row{
		gauss("gauss4.3-odd-f32", volume.Shape{Z: 97, Y: 1001, X: 999}, 4.3),
		gauss("gauss5-wide-f32", volume.Shape{Z: 35, Y: 2047, X: 2049}, 5),
		gauss("gauss5-2d-f32", volume.Shape{Z: 1, Y: 4096, X: 4096}, 5),
		gauss("gauss2-small-f32", volume.Cube(32), 2),
		gauss("gauss0.8-f32", standard, 0.8),
		gauss("gauss10-f32", standard, 10),
		gauss("gauss20-f32", standard, 20),
		median("median1x3x3-u16", volume.Uint16, volume.Shape{Z: 1, Y: 3, X: 3}),
		median("median3-f32", volume.Float32, volume.Cube(3)),
		median("median7-u16", volume.Uint16, volume.Cube(7)),
		wide,
	}
}
