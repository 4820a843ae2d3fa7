package filter

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// Gaussian blurs with a Gaussian, or takes its derivatives, as
// scipy.ndimage.gaussian_filter does. The weights are point samples, scaled to sum
// to 1 before any derivative is taken.
type Gaussian struct {
	// Sigma is the standard deviation in voxels. 0 leaves an axis alone.
	Sigma volume.Vec
	// Order is the derivative along each axis, per voxel, from 0 to 8.
	Order volume.Point
	// Truncate is where the kernel ends, in standard deviations: 4 by default. The
	// radius is floor(Truncate·Sigma + 0.5).
	Truncate float64
	Edge     volume.Edge
	Fill     float64
	Stride   volume.Shape
	_        [0]func()
}

// Definition implements compute.Op.
func (g Gaussian) Definition() engine.Definition { return engine.Define("gaussian", g.build) }

func (g Gaussian) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	const highestOrder = 8
	truncate := cmp.Or(g.Truncate, 4)
	if !(truncate > 0) || math.IsInf(truncate, 0) {
		return nil, engine.Invalidf("truncate %v is not a positive number", g.Truncate)
	}
	var weights [3][]float64
	for axis, sigma := range engine.VecAxes(g.Sigma) {
		name, order, radius := engine.AxisNames[axis], engine.Axes(g.Order)[axis], math.Floor(truncate*sigma+0.5)
		switch {
		case !(sigma >= 0):
			return nil, engine.Invalidf("sigma %v along %s is negative or not a number", sigma, name)
		case 2*radius >= window.MaxSize:
			return nil, engine.Invalidf("sigma %v along %s needs more than %d weights", sigma, name, window.MaxSize)
		case order < 0 || order > highestOrder:
			return nil, engine.Invalidf("order %d along %s is not between 0 and %d", order, name, highestOrder)
		case sigma == 0 && order > 0:
			return nil, engine.Invalidf("a derivative along %s needs a sigma above 0", name)
		case sigma > 0:
			weights[axis] = gaussianWeights(sigma, order, int(radius))
		}
	}
	kernel := ConvolveSeparable{Z: weights[0], Y: weights[1], X: weights[2], Edge: g.Edge, Fill: g.Fill, Stride: g.Stride}
	return kernel.stage(d, "gaussian", in, true)
}

// gaussianWeights samples a derivative of the normalised Gaussian, which is the
// Gaussian times a Hermite polynomial.
func gaussianWeights(sigma float64, order, radius int) []float64 {
	weights, sum := make([]float64, 2*radius+1), 0.0
	for i := range weights {
		t := float64(i-radius) / sigma
		bell := math.Exp(-t * t / 2)
		previous, hermite := 0.0, 1.0
		for n := range order {
			previous, hermite = hermite, t*hermite-float64(n)*previous
		}
		weights[i] = bell * hermite * math.Pow(-1/sigma, float64(order))
		sum += bell
	}
	for i := range weights {
		weights[i] /= sum
	}
	return weights
}
