package filter

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/enum"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// Method is how [Convolve], [Correlate] and [MatchTemplate] compute, [Auto] by default.
// All methods give the same sums, to about 1e-6 of the largest.
type Method uint8

// The methods.
const (
	// Auto takes the fastest on the device: direct sums, one pass along each axis for a
	// kernel that is an outer product, or the FFT. An input that the FFT would refuse
	// gets direct sums.
	Auto Method = iota + 1
	// Direct sums each window. A NaN spoils only the windows that hold it, and tiling
	// changes nothing.
	Direct
	// FFT multiplies spectra. It refuses NaN and infinite samples. Its rounding errors
	// spread evenly over a tile, so a result that should be 0 is only nearly so.
	FFT
)

// String returns the method's name in lower case.
func (m Method) String() string {
	return enum.Names[Method]{"auto", "direct", "fft"}.Of(m)
}

// prices are in the time of one product of a direct sum.
type prices struct {
	// pass and tap are for a voxel of a separable pass.
	pass, tap float64
	// fft is for a voxel of the FFT's grid, and setup for its builds and tables.
	fft, setup float64
}

func pricesOn(traits engine.Traits) prices {
	switch {
	case traits.Go:
		return prices{pass: 15, tap: 1, fft: 230, setup: 1e6}
	case traits.GPU:
		return prices{pass: 55, tap: 1, fft: 420, setup: 2e9}
	}
	return prices{pass: 40, tap: 1.5, fft: 300, setup: 1e8}
}

func (c convolution) cheapest() (*engine.Stage, error) {
	sums, err := c.direct()
	if err != nil {
		return nil, err
	}
	traits, size := c.device.Traits(), c.kernel.Shape
	price, voxels := pricesOn(traits), float64(sums.Info.Shape.Len())
	cost := voxels * (price.pass + float64(size.Len()))

	passes := 0.0
	for _, taps := range c.window.Size {
		if taps > 1 {
			passes += voxels * (price.pass + price.tap*float64(taps))
		}
	}
	// Passes would apply a fill value afresh each time.
	if passes < cost && size.Len() > 1 && usedFill(c.window) == 0 {
		if factors, ok := outerFactors(size, c.weights()); ok {
			if sums, err = window.Separable(c.device, c.name, c.in, c.window, factors); err != nil {
				return nil, err
			}
			cost = passes
		}
	}

	grid := spectral.GridFor(traits, c.in.Info.Shape, size).Shape
	if price.setup+price.fft*float64(grid.Z)*float64(grid.Y)*float64(grid.X) < cost {
		return c.byFFT(sums)
	}
	return sums, nil
}

// outerFactors returns the three lines whose outer product is a kernel, if that holds to
// the rounding of float32. A line of one weight is left out.
func outerFactors(shape volume.Shape, weights []float32) (factors [3][]float64, ok bool) {
	pivot := 0
	for i, w := range weights {
		if math.Abs(float64(w)) > math.Abs(float64(weights[pivot])) {
			pivot = i
		}
	}
	peak, scale := float64(weights[pivot]), 1.0
	if peak == 0 {
		return factors, false
	}
	for axis, step := range [3]int{shape.Y * shape.X, shape.X, 1} {
		n := engine.Axes(shape)[axis]
		for i := 0; i < n && n > 1; i++ {
			factors[axis] = append(factors[axis], float64(weights[pivot+(i-pivot/step%n)*step])/scale)
		}
		if n > 1 {
			scale = peak
		}
	}
	for i, w := range weights {
		product := 1.0
		for axis, k := range [3]int{i / shape.X / shape.Y, i / shape.X % shape.Y, i % shape.X} {
			if factors[axis] != nil {
				product *= factors[axis][k]
			}
		}
		if math.Abs(product-float64(w)) > 5e-7*math.Abs(product)+1e-30*math.Abs(peak) {
			return factors, false
		}
	}
	return factors, true
}
