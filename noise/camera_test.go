package noise_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/noise"
	"github.com/voxcl/voxcl/volume"
)

func widen(samples []float32) []float64 {
	wide := make([]float64, len(samples))
	for i, v := range samples {
		wide[i] = float64(v)
	}
	return wide
}

func TestCameraMoments(t *testing.T) {
	shape := volume.Shape{Z: 4, Y: 150, X: 150}
	n := float64(shape.Len())
	camera := noise.Camera{Exposure: 0.5, Gain: 2.2, Offset: 100, ReadNoise: 1.6, Seed: 3}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		for _, light := range []float32{0, 3, 50, 2e6} {
			mean, variance := stat.MeanVariance(widen(optest.Run[float32](t, device, optest.Filled(shape, light), camera).Data), nil)
			electrons := 0.5 * float64(light)
			wantMean, wantVariance := 2.2*electrons+100, 2.2*2.2*(electrons+1.6*1.6)
			if math.Abs(mean-wantMean) > 4*math.Sqrt(wantVariance/n) || math.Abs(variance/wantVariance-1) > 4*math.Sqrt(2.2/n) {
				t.Errorf("light %v: mean %v and variance %v, want %v and %v", light, mean, variance, wantMean, wantVariance)
			}
		}
	})
}

func TestKernelsCameraIsTheSameEverywhere(t *testing.T) {
	shape := volume.Shape{Z: 5, Y: 60, X: 530}
	if testing.Short() {
		shape = volume.Shape{Z: 2, Y: 5, X: 23}
	}
	light := optest.Random[float32](t, 1, shape)
	for i, v := range light.Data {
		light.Data[i] = float32(math.Pow(10, 8*float64(v)-2))
	}
	camera := noise.Camera{Gain: 0.46, Offset: 100, ReadNoise: 1.6, Seed: 1<<40 + 7}
	want := optest.Run[float32](t, optest.Device(t, optest.Go), light, camera)
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, light, camera, want, optest.Tolerance{})
	})
}

func TestCameraOddInput(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, optest.Line(-5, 0, nan, inf, -inf, 1e-42), noise.Camera{Offset: 7}, optest.Line(7, 7, nan, inf, 7, 7), optest.Tolerance{})
	})
	device, line := optest.Device(t, optest.Go), optest.Line[float32](1)
	optest.Refused(t, device, line, noise.Camera{Gain: -1}, "gain")
	optest.Refused(t, device, line, noise.Camera{Exposure: math.NaN()}, "exposure")
	optest.Refused(t, device, line, noise.Camera{ReadNoise: -1}, "read noise")
	optest.Refused(t, device, line, noise.Camera{Offset: math.Inf(1)}, "offset")
	optest.Refused(t, device, optest.Line[complex64](1), noise.Camera{}, "complex64")
}
