package fft_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/fft"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// scene draws Gaussian spots on a sloping background, moved by offset. Spots cross the
// borders, and the noise differs with the seed.
func scene(shape volume.Shape, offset volume.Vec, sigma, noise float64, seed uint64) *volume.Volume[float32] {
	image, spots := optest.Filled[float32](shape, 0), rand.New(rand.NewPCG(1, 1))
	for range 400 {
		var profiles [3][]float64
		for axis, n := range engine.Axes(shape) {
			centre := (2*spots.Float64()-0.5)*float64(n) + engine.VecAxes(offset)[axis]
			for i := range n {
				profiles[axis] = append(profiles[axis], math.Exp(-math.Pow((float64(i)-centre)/sigma, 2)/2*float64(min(n-1, 1))))
			}
		}
		for i := range image.Data {
			image.Data[i] += float32(profiles[0][i/shape.X/shape.Y] * profiles[1][i/shape.X%shape.Y] * profiles[2][i%shape.X])
		}
	}
	random := rand.New(rand.NewPCG(seed, 2))
	for i := range image.Data {
		image.Data[i] += float32(3 + (float64(i%shape.X)-offset.X)/float64(shape.X) + noise*random.NormFloat64())
	}
	return image
}

func checkOffset(t *testing.T, device *compute.Device, reference, moving volume.Reader, options *fft.PhaseOptions, want volume.Vec, within float64) fft.Match {
	t.Helper()
	match, err := fft.PhaseCorrelate(t.Context(), device, reference, moving, options)
	if err != nil {
		t.Fatal(err)
	}
	got := match.Offset
	if !(max(math.Abs(got.Z-want.Z), math.Abs(got.Y-want.Y), math.Abs(got.X-want.X)) <= within) {
		t.Errorf("got offset %.3f, want %v within %g", got, want, within)
	}
	return match
}

func TestKernelsPhaseCorrelate(t *testing.T) {
	reference := optest.Random[float32](t, 1, volume.Shape{Z: 1, Y: 17, X: 42})
	moving := optest.Filled[float32](reference.Shape, 0)
	for i, v := range reference.Data {
		moving.Set(0, (i/42+3)%17, (i+42-20)%42, 1e-20*(7+5*v))
	}
	eachCPU(t, func(t *testing.T, device *compute.Device) {
		match := checkOffset(t, device, reference, moving, &fft.PhaseOptions{Periodic: true}, volume.Vec{Y: 3, X: -20}, 1e-3)
		if match.Score < 0.999 {
			t.Errorf("a perfect match scored %g", match.Score)
		}
	})
}

func TestPhaseCorrelateFindsFractions(t *testing.T) {
	for _, c := range []struct {
		shape                volume.Shape
		offset               volume.Vec
		sigma, noise, within float64
	}{
		{volume.Shape{Z: 1, Y: 64, X: 75}, volume.Vec{Y: 0.37, X: -11.82}, 1.5, 0, 0.01},
		{volume.Shape{Z: 1, Y: 96, X: 96}, volume.Vec{Y: -20.5, X: 3.25}, 3, 0.1, 0.15},
		{volume.Shape{Z: 16, Y: 42, X: 42}, volume.Vec{Z: 1.4, Y: -2.7, X: 0.1}, 1.5, 0, 0.02},
		{volume.Shape{Z: 12, Y: 42, X: 42}, volume.Vec{Z: -1.6, Y: 5.5, X: 2.3}, 2.5, 0.05, 0.1},
	} {
		reference, moving := scene(c.shape, volume.Vec{}, c.sigma, c.noise, 1), scene(c.shape, c.offset, c.sigma, c.noise, 2)
		eachCPU(t, func(t *testing.T, device *compute.Device) {
			checkOffset(t, device, reference, moving, nil, c.offset, c.within)
		})
	}
}

func TestUnrelatedImagesScoreLow(t *testing.T) {
	shape := volume.Shape{Z: 1, Y: 96, X: 96}
	match, err := fft.PhaseCorrelate(t.Context(), optest.Device(t, optest.Go), optest.Random[uint16](t, 1, shape), optest.Random[uint16](t, 2, shape), nil)
	if err != nil || match.Score > 0.15 {
		t.Errorf("got %+v, %v", match, err)
	}
}

func TestPhaseCorrelateRefusals(t *testing.T) {
	good := optest.Line[float32](1, 2, 4)
	for cause, bad := range map[string]volume.Reader{
		"shape": optest.Line[float32](1, 2), "everywhere": optest.Line[uint8](3, 3, 3), "complex64": optest.Line[complex64](1, 2, 3),
		"(0,0,1)": optest.Line(1, math.NaN(), 3), "nil": nil,
	} {
		_, err := fft.PhaseCorrelate(t.Context(), optest.Device(t, optest.Go), good, bad, nil)
		if !errors.Is(err, volume.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got error %v, want one that mentions %q", err, cause)
		}
	}
}
