package transforms_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

// spots draws a scene of Gaussian spots, larger than the image, moved by an offset.
func spots(shape volume.Shape, offset volume.Vec, noise float64) *volume.Volume[float32] {
	grain, scene := rand.New(rand.NewPCG(math.Float64bits(offset.X), 1)), rand.New(rand.NewPCG(2, 3))
	image := imageOf(shape, func(_, _, _ int) float32 { return float32(1 + noise*grain.NormFloat64()) })
	for range 150 {
		var profiles [3][]float64
		for axis, n := range engine.Axes(shape) {
			centre := (1.4*scene.Float64()-0.2)*float64(n-1) + engine.VecAxes(offset)[axis]
			for i := range n {
				profiles[axis] = append(profiles[axis], math.Exp(-math.Pow(float64(i)-centre, 2)/4))
			}
		}
		for i := range image.Data {
			image.Data[i] += float32(profiles[0][i/shape.X/shape.Y] * profiles[1][i/shape.X%shape.Y] * profiles[2][i%shape.X])
		}
	}
	return image
}

func checkDrift(t *testing.T, device *compute.Device, shape volume.Shape, path []volume.Vec, options transforms.DriftOptions) []transforms.Drift {
	t.Helper()
	var frames []volume.Reader
	for _, offset := range path {
		frames = append(frames, spots(shape, offset, 0.02))
	}
	drifts, err := transforms.MeasureDrift(t.Context(), device, frames, &options)
	if err != nil {
		t.Fatal(err)
	}
	for i, drift := range drifts {
		if !near(drift.Offset, path[i], 0.1) {
			t.Errorf("frame %d: the drift is %.3f, not %v", i, drift.Offset, path[i])
		}
	}
	return drifts
}

func TestKnownDriftsAreRecovered(t *testing.T) {
	eachOwnForm(t, func(t *testing.T, device *compute.Device) {
		if buildsSlowly(device) {
			t.Skip("these are the kernels of package fft")
		}
		path := []volume.Vec{{Z: -1.3, Y: 4.75, X: -6.1}, {}, {Z: 0.45, Y: -0.2, X: 2.5}}
		checkDrift(t, device, volume.Shape{Z: 16, Y: 40, X: 48}, path, transforms.DriftOptions{Reference: 1})

		plane := volume.Shape{Z: 1, Y: 64, X: 96}
		path = []volume.Vec{{Y: 1.3, X: -14.6}, {}, {Y: -3.5, X: 12.25}, {Y: -7.1, X: 19.9}}
		checkDrift(t, device, plane, path, transforms.DriftOptions{Reference: 1, Sequential: true})
		box := volume.Shape{Z: 1, Y: 50, X: 60}.Box().Add(volume.Point{Y: 10, X: 30})
		checkDrift(t, device, plane, path[1:3], transforms.DriftOptions{Box: box})
	})
}

func TestDriftIsMeasuredInTheMiddleOfFramesTooLarge(t *testing.T) {
	device, err := compute.Open("go", &compute.OpenOptions{Memory: 600 << 10})
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	shape := volume.Shape{Z: 1, Y: 200, X: 240}
	if box := checkDrift(t, device, shape, []volume.Vec{{}, {Y: 3.3, X: -5.6}}, transforms.DriftOptions{})[1].Box; box == shape.Box() {
		t.Errorf("all of %v was matched", box)
	}
}

func TestDriftRefusals(t *testing.T) {
	shape := volume.Shape{Z: 1, Y: 64, X: 64}
	frame, grain := spots(shape, volume.Vec{}, 0), optest.Random[float32](t, 1, shape)
	for cause, c := range map[string]struct {
		second  volume.Reader
		options transforms.DriftOptions
	}{
		"there are 2 frames": {frame, transforms.DriftOptions{Reference: 2}},
		"not inside":         {frame, transforms.DriftOptions{Box: volume.Cube(2).Box()}},
		"least score":        {frame, transforms.DriftOptions{MinScore: math.NaN()}},
		"frame 1 has shape":  {second: optest.Line(1.0)},
		"frame 1: ":          {},
		"nothing to match":   {second: optest.Filled[uint8](shape, 3)},
		"do not match":       {second: grain},
	} {
		_, err := transforms.MeasureDrift(t.Context(), goDevice(t), []volume.Reader{frame, c.second}, &c.options)
		if err == nil || !strings.Contains(err.Error(), cause) || errors.Is(err, volume.ErrInvalid) == (c.second == grain) {
			t.Errorf("got error %v, want one that mentions %q", err, cause)
		}
	}
	if _, err := transforms.MeasureDrift(t.Context(), goDevice(t), []volume.Reader{frame, grain}, &transforms.DriftOptions{MinScore: -1}); err != nil {
		t.Error(err)
	}
}
