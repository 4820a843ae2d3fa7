package filter

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/pointwise"
	"github.com/voxcl/voxcl/volume"
)

// DifferenceOfGaussians is a band-pass filter: a [Gaussian] blur minus a wider one.
type DifferenceOfGaussians struct {
	// Sigma is the narrower blur's, in voxels. HighSigma is at least that, and 1.6 times
	// it by default.
	Sigma, HighSigma volume.Vec
	Edge             volume.Edge
	Fill             float64
	_                [0]func()
}

// Definition implements compute.Op.
func (g DifferenceOfGaussians) Definition() engine.Definition {
	return engine.Define("difference of gaussians", g.build)
}

func (g DifferenceOfGaussians) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	const ratio = 1.6
	high := cmp.Or(g.HighSigma, volume.Vec{Z: ratio * g.Sigma.Z, Y: ratio * g.Sigma.Y, X: ratio * g.Sigma.X})
	fine, fineErr := Gaussian{Sigma: g.Sigma, Edge: g.Edge, Fill: g.Fill}.build(d, in)
	coarse, coarseErr := Gaussian{Sigma: high, Edge: g.Edge, Fill: g.Fill}.build(d, in)
	if err := cmp.Or(fineErr, coarseErr); err != nil {
		return nil, err
	}
	if high == g.Sigma || high.Z < g.Sigma.Z || high.Y < g.Sigma.Y || high.X < g.Sigma.X {
		return nil, engine.Invalidf("the high sigma, %v, must be above the low one, %v", high, g.Sigma)
	}
	return difference.Stage("difference of gaussians", &pointwise.Constants{}, fine, coarse), nil
}

// Unsharp sharpens by adding Amount times the difference between the image and its
// [Gaussian] blur. The result is not clipped.
type Unsharp struct {
	// Sigma is in voxels.
	Sigma volume.Vec
	// Amount is 1 by default.
	Amount float64
	Edge   volume.Edge
	Fill   float64
	_      [0]func()
}

// Definition implements compute.Op.
func (u Unsharp) Definition() engine.Definition { return engine.Define("unsharp", u.build) }

func (u Unsharp) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	if u.Sigma == (volume.Vec{}) {
		return nil, engine.Invalidf("sigma is not set")
	}
	if !(math.Abs(u.Amount) <= math.MaxFloat32) {
		return nil, engine.Invalidf("the amount, %v, is not a finite float32", u.Amount)
	}
	blurred, err := Gaussian{Sigma: u.Sigma, Edge: u.Edge, Fill: u.Fill}.build(d, in)
	if err != nil {
		return nil, err
	}
	return sharpened.Stage("unsharp", &pointwise.Constants{float32(cmp.Or(u.Amount, 1))}, in, blurred), nil
}
