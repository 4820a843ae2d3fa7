package bench

import (
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

func transformsRows() []Row {
	matrix := transforms.Matrix{{0.94, 0.1, 0.05, -20}, {-0.1, 0.87, 0.45, -100}, {0.02, -0.45, 0.88, 250}}
	return []Row{
		{Name: "zoom2-u8", Shape: standard, In: volume.Uint8, Out: volume.Uint8,
			Op: fixed(transforms.Zoom{Factor: volume.Iso(2), Edge: volume.Reflect})},
		{Name: "affine-f32", Shape: standard, In: volume.Float32, Out: volume.Float32, Tolerance: 1e-4,
			Op: fixed(transforms.Affine{Matrix: matrix, Edge: volume.Reflect})},
		{Name: "affine-cubic-f32", Shape: standard, In: volume.Float32, Out: volume.Float32, Tolerance: 1e-4,
			Op: fixed(transforms.Affine{Matrix: matrix, Edge: volume.Mirror, Interpolation: transforms.Cubic})},
	}
}
