package fft_test

import (
	"math"
	"math/cmplx"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/fft"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

const tolerance = 1e-5

var eachAxis = [3]volume.Axis{volume.Z, volume.Y, volume.X}

// reference is gonum's float64 transform along some axes.
func reference(in *volume.Volume[complex64], axes volume.Axis) *volume.Volume[complex64] {
	data := make([]complex128, len(in.Data))
	for i, v := range in.Data {
		data[i] = complex128(v)
	}
	for axis, n := range engine.Axes(in.Shape) {
		if axes != 0 && axes&eachAxis[axis] == 0 {
			continue
		}
		step := [3]int{in.Shape.Y * in.Shape.X, in.Shape.X, 1}[axis]
		transform, line := lineTransform(n), make([]complex128, n)
		for number := range len(data) / n {
			start := number/step*step*n + number%step
			for k := range line {
				line[k] = data[start+k*step]
			}
			for k, v := range transform(line) {
				data[start+k*step] = v
			}
		}
	}
	out := optest.Filled[complex64](in.Shape, 0)
	for i, v := range data {
		out.Data[i] = complex64(v)
	}
	return out
}

// lineTransform uses gonum, or the definition for the odd lengths at which gonum is
// slower still.
func lineTransform(n int) func([]complex128) []complex128 {
	if n%2 == 0 || n < 1000 {
		plan := fourier.NewCmplxFFT(n)
		return func(line []complex128) []complex128 { return plan.Coefficients(nil, line) }
	}
	roots := make([]complex128, n)
	for k := range roots {
		roots[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n))
	}
	return func(line []complex128) []complex128 {
		out := make([]complex128, n)
		for k := range out {
			turn := 0
			for _, v := range line {
				out[k] += v * roots[turn]
				if turn += k; turn >= n {
					turn -= n
				}
			}
		}
		return out
	}
}

// signedNoise has a mean of zero, so that frequency 0 does not dwarf the others.
func signedNoise(t *testing.T, shape volume.Shape) (asReal *volume.Volume[float32], asComplex *volume.Volume[complex64]) {
	asReal, asComplex = optest.Random[float32](t, 2, shape), optest.Filled[complex64](shape, 0)
	for i := range asReal.Data {
		asReal.Data[i] -= 0.5
		asComplex.Data[i] = complex(asReal.Data[i], 0)
	}
	return asReal, asComplex
}

// firstHalf returns what a real transform keeps of a spectrum, and the length of the
// axis that it halves.
func firstHalf(t *testing.T, spectrum *volume.Volume[complex64], axes volume.Axis) (*volume.Volume[complex64], int) {
	size, axis := engine.Axes(spectrum.Shape), engine.X
	for axes != 0 && axes&eachAxis[axis] == 0 {
		axis--
	}
	length := size[axis]
	size[axis] = length/2 + 1
	half := optest.Filled[complex64](engine.ShapeOf(size), 0)
	if err := spectrum.ReadBox(t.Context(), half.Shape.Box(), half.Bytes()); err != nil {
		t.Fatal(err)
	}
	return half, length
}

func checkComplex(t *testing.T, device *compute.Device, shape volume.Shape, axes volume.Axis) {
	t.Helper()
	signal := optest.Random[complex64](t, 1, shape)
	spectrum := reference(signal, axes)
	optest.Equal(t, "forward", optest.Run[complex64](t, device, signal, fft.Forward{Axes: axes}), spectrum, tolerance)
	optest.Equal(t, "inverse", optest.Run[complex64](t, device, spectrum, fft.Inverse{Axes: axes}), signal, tolerance)
}

func checkReal(t *testing.T, device *compute.Device, shape volume.Shape, axes volume.Axis) {
	t.Helper()
	signal, widened := signedNoise(t, shape)
	half, length := firstHalf(t, reference(widened, axes), axes)
	optest.Equal(t, "real forward", optest.Run[complex64](t, device, signal, fft.RealForward{Axes: axes}), half, tolerance)
	optest.Equal(t, "real inverse", optest.Run[float32](t, device, half, fft.RealInverse{Axes: axes, Length: length}), signal, tolerance)
}

// simulatesGPU reports whether each new length costs a slow build for no real GPU.
func simulatesGPU(device *compute.Device) bool { return optest.Engine(device).Config().Testing.AsGPU }

// eachForm leaves the GPU's kernels out of a short run on PoCL, where they build slowly.
func eachForm(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	t.Helper()
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if testing.Short() && simulatesGPU(device) && device.Info().Kind == compute.CPU {
			t.Skip("slow to build")
		}
		test(t, device)
	})
}

func compilesEachLength(device *compute.Device) bool { return optest.Engine(device).Traits().GPU }
