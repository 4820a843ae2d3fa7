package selftest

import (
	"github.com/voxcl/voxcl/deconv"
	"github.com/voxcl/voxcl/volume"
)

func deconvCases() []Case {
	// Narrow, so that tiles agree, and with no symmetry, so that a flip shows.
	psf := &volume.Volume[float32]{Shape: volume.Shape{Z: 2, Y: 3, X: 3}, Data: []float32{
		0, 1, 0, 2, 6, 1, 0, 2, 1,
		1, 2, 0, 5, 60, 3, 1, 4, 2,
	}}
	return []Case{
		{Name: "deconvolve shb", Shape: odd, In: volume.Uint16, Op: deconv.RichardsonLucy{PSF: psf, Iterations: 4}, Tolerance: 1e-3},
		{Name: "deconvolve rl with tv", Shape: odd, In: volume.Float32, Tolerance: 1e-3,
			Op: deconv.RichardsonLucy{PSF: psf, Method: deconv.Plain, Border: deconv.Zero, TV: 0.002, Iterations: 3}},
		// On the grid that the others are padded to, whose kernels it shares.
		{Name: "deconvolve wiener", Shape: volume.Shape{Z: 12, Y: 40, X: 144}, In: volume.Uint16, Tolerance: 1e-3,
			Op: deconv.Wiener{PSF: psf, Alpha: 0.1, Border: deconv.Periodic}},
	}
}
