package bench

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/volume"
)

func denoiseRows() []Row {
	row := func(name string, shape volume.Shape, op compute.Op) Row {
		return Row{Name: name, Shape: shape, In: volume.Float32, Out: volume.Float32, Op: fixed(op), Tolerance: 1e-4}
	}
	return []Row{
		row("nlm-f32", volume.Shape{Z: 64, Y: 256, X: 256}, denoise.NLM{H: 0.3, PatchRadius: volume.Cube(2), SearchRadius: volume.Cube(5)}),
		row("bilateral-f32", standard, denoise.Bilateral{Radius: volume.Cube(3), SigmaSpace: volume.Iso(1.5), SigmaRange: 0.3}),
		row("bilateral-2d-f32", standard, denoise.Bilateral{Radius: volume.Shape{Y: 3, X: 3}, SigmaSpace: volume.Iso(1.5), SigmaRange: 0.3}),
		row("tv20-f32", standard, denoise.TV{Weight: 0.1, Iterations: 20}),
	}
}
