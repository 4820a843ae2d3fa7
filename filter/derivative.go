package filter

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/pointwise"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// Laplacian sums the second differences along the axes longer than 1, as
// scipy.ndimage.laplace does. Its window is 3 wide along those axes.
type Laplacian struct {
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (l Laplacian) Definition() engine.Definition { return engine.Define("laplacian", l.build) }

func (l Laplacian) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	size := engine.Axes(in.Info.Shape)
	for axis, n := range size {
		size[axis] = 2*min(n, 2) - 1
	}
	weights := make([]float32, engine.ShapeOf(size).Len())
	centre := len(weights) / 2
	for axis, step := range [3]int{size[engine.Y] * size[engine.X], size[engine.X], 1} {
		if size[axis] > 1 {
			weights[centre-step], weights[centre+step] = 1, 1
			weights[centre] -= 2
		}
	}
	w, err := window.New(engine.ShapeOf(size), volume.Shape{}, l.Edge, l.Fill)
	if err != nil {
		return nil, err
	}
	return window.Dense(d, "laplacian", in, w, weights)
}

// LaplacianOfGaussian sums the second derivatives of a [Gaussian] blur, per voxel, as
// scipy.ndimage.gaussian_laplace does. Bright spots become negative.
type LaplacianOfGaussian struct {
	// Sigma is in voxels. An axis where it is 0, or whose length is 1, has no derivative.
	Sigma volume.Vec
	Edge  volume.Edge
	Fill  float64
	_     [0]func()
}

// Definition implements compute.Op.
func (l LaplacianOfGaussian) Definition() engine.Definition {
	return l.define("laplacian of gaussian", 2, weightedSum)
}

// GradientMagnitude is the length of the gradient of a [Gaussian] blur, per voxel, as
// scipy.ndimage.gaussian_gradient_magnitude gives it.
type GradientMagnitude struct {
	// Sigma is as in [LaplacianOfGaussian].
	Sigma volume.Vec
	Edge  volume.Edge
	Fill  float64
	_     [0]func()
}

// Definition implements compute.Op.
func (g GradientMagnitude) Definition() engine.Definition {
	return LaplacianOfGaussian(g).define("gradient magnitude", 1, weightedLength)
}

// define combines the derivatives of one order along each axis.
func (l LaplacianOfGaussian) define(name string, order int, combine pointwise.Formula) engine.Definition {
	return engine.Define(name, func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		var terms []*engine.Stage
		var weights pointwise.Constants
		for axis, sigma := range engine.VecAxes(l.Sigma) {
			if sigma == 0 || engine.Axes(in.Info.Shape)[axis] == 1 {
				continue
			}
			var orders [3]int
			orders[axis] = order
			term, err := Gaussian{Sigma: l.Sigma, Order: engine.PointOf(orders), Edge: l.Edge, Fill: l.Fill}.build(d, in)
			if err != nil {
				return nil, err
			}
			weights[len(terms)], terms = 1, append(terms, term)
		}
		if len(terms) == 0 {
			return nil, engine.Invalidf("sigma is 0 along every axis longer than 1")
		}
		return combine.Stage(name, &weights, terms...), nil
	})
}

var (
	difference = pointwise.Formula{OpenCL: "a - b", Go: func(a, b, _ []float32, _ pointwise.Constants) {
		for i := range a {
			a[i] -= b[i]
		}
	}}
	sharpened = pointwise.Formula{OpenCL: "a + k.x * (a - b)", Go: func(a, b, _ []float32, k pointwise.Constants) {
		for i := range a {
			a[i] += k[0] * (a[i] - b[i])
		}
	}}
	weightedSum = pointwise.Formula{OpenCL: "a + k.y * b + k.z * c", Go: func(a, b, c []float32, k pointwise.Constants) {
		for i := range a {
			a[i] = a[i] + k[1]*b[i] + k[2]*c[i]
		}
	}}
	weightedLength = pointwise.Formula{OpenCL: "length3(a, k.y * b, k.z * c)", Go: func(a, b, c []float32, k pointwise.Constants) {
		for i := range a {
			p, q, r := float64(a[i]), float64(k[1]*b[i]), float64(k[2]*c[i])
			a[i] = float32(math.Sqrt(p*p + q*q + r*r))
		}
	}}
)
