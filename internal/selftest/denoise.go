package selftest

import (
	"context"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/volume"
)

func denoiseCases() []Case {
	of := func(name string, op compute.Op) Case {
		return Case{Name: name, Shape: odd, In: volume.Float32, Op: op, Tolerance: 1e-4}
	}
	camera := denoise.Anscombe{Gain: 0.02, Offset: 0.1, ReadNoise: 1.5}
	return []Case{
		of("nlm", denoise.NLM{H: 0.3, Sigma: 0.1, PatchRadius: volume.Cube(2), SearchRadius: volume.Shape{Z: 1, Y: 1, X: 2}}),
		of("bilateral", denoise.Bilateral{SigmaRange: 0.3}),
		of("tv", denoise.TV{Weight: 0.1, Iterations: 20}),
		of("dct", denoise.DCT{Sigma: 0.1}),
		of("anscombe", camera),
		of("anscombe and its inverse", compute.Chain(camera, denoise.InverseAnscombe(camera))),
		{Name: "noise estimate", Shape: odd, In: volume.Float32, Tolerance: 1e-6,
			Compute: func(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error) {
				sigma, err := denoise.EstimateNoise(ctx, device, src)
				return numbers(sigma), err
			}},
	}
}
