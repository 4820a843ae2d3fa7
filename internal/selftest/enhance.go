package selftest

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/volume"
)

// enhanceCases take the sizes of filterCases, whose programs they share.
func enhanceCases() []Case {
	of := func(name string, tolerance float64, op compute.Op) Case {
		return Case{Name: name, Shape: odd, In: volume.Uint16, Op: op, Tolerance: tolerance}
	}
	sigma, size := volume.Vec{Z: 1, Y: 1.5, X: 2}, volume.Cube(3)
	return []Case{
		of("laplacian", 1e-5, filter.Laplacian{}),
		of("laplacian of gaussian", 1e-5, filter.LaplacianOfGaussian{Sigma: sigma}),
		of("gradient magnitude", 1e-5, filter.GradientMagnitude{Sigma: sigma}),
		of("difference of gaussians", 1e-5, filter.DifferenceOfGaussians{HighSigma: sigma}),
		of("unsharp", 1e-5, filter.Unsharp{Sigma: sigma}),
		of("opening", 0, filter.Opening{Size: size}),
		of("closing", 0, filter.Closing{Size: size}),
		of("tophat", 0, filter.TopHat{Size: size}),
		of("normalize", 1e-5, filter.Normalize{Low: 1, High: 99.8, Clip: true}),
		of("threshold", 0, filter.OtsuThreshold{}),
		{Name: "normalize int32", Shape: odd, In: volume.Int32, Op: filter.Normalize{}, Tolerance: 1e-5},
		{Name: "threshold of int64", Shape: odd, In: volume.Int64, Op: filter.Threshold{Level: 1e18}},
	}
}
