package measure_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

func TestComparisonsMatchScikitImage(t *testing.T) {
	type fixture struct {
		A, B             optest.Array
		Range, SSIM      float64
		Scaled, Gaussian bool
		Figures          []float64
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for i, c := range optest.Load[fixture](t, "measure_comparisons") {
			a, b, name := c.A.Image, c.B.Image, fmt.Sprint("case ", i)
			if a.Info().Shape.Z == 1 && !optest.EveryVariant(device) {
				continue
			}
			for _, ctx := range wholeAndTiled(t, a.Info().Shape) {
				d := must(measure.Compare(ctx, device, a, b, &measure.CompareOptions{Range: c.Range}))
				expectNear(t, name, []float64{d.Largest, d.MSE, d.PSNR, must(measure.Dot(ctx, device, a, b))}, c.Figures, 1e-12)
				ssim := must(measure.SSIM(ctx, device, a, b, &measure.SSIMOptions{Range: c.Range, Scaled: c.Scaled, Gaussian: c.Gaussian}))
				expectNear(t, name+" SSIM", []float64{ssim}, []float64{c.SSIM}, 1e-6)
			}
		}
	})
}

// No single offset would save float32 sums of squares here.
func TestKernelsSSIMOnTwoLevels(t *testing.T) {
	shape := volume.Shape{Z: 7, Y: 7, X: 22}
	a, b := optest.Random[float32](t, 1, shape), optest.Random[float32](t, 2, shape)
	for i := range a.Data {
		level := float32(i % shape.X / 11 * 5000)
		a.Data[i], b.Data[i] = level+a.Data[i], level+(a.Data[i]+b.Data[i])/2
	}
	options := &measure.SSIMOptions{Range: 1}
	want := must(measure.SSIM(t.Context(), optest.Device(t, optest.Go), a, b, options))
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		expectNear(t, "SSIM", []float64{must(measure.SSIM(t.Context(), device, a, b, options))}, []float64{want}, 1e-5)
	})
}

// Near 2e9, float32 has steps of 128.
func TestKernelsSSIMKeepsTheDigitsOfWideSamples(t *testing.T) {
	shape := volume.Shape{Z: 7, Y: 7, X: 22}
	noise, other := optest.Random[uint8](t, 1, shape), optest.Random[uint8](t, 2, shape)
	ssim := func(device *compute.Device, offset int32) float64 {
		a, b := optest.Filled(shape, offset), optest.Filled(shape, offset)
		for i, v := range noise.Data {
			a.Data[i] += int32(v / 4)
			b.Data[i] += int32(v/4 + other.Data[i]/8)
		}
		return must(measure.SSIM(t.Context(), device, a, b, &measure.SSIMOptions{Range: 64}))
	}
	want := ssim(optest.Device(t, optest.Go), 1e6)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		expectNear(t, "SSIM", []float64{ssim(device, 2e9)}, []float64{want}, 1e-5)
	})
}

func TestEqualImages(t *testing.T) {
	device := optest.Device(t, optest.Go)
	for _, src := range []volume.Reader{optest.Random[uint8](t, 1, volume.Shape{Z: 3, Y: 8, X: 9}), optest.Filled[float32](volume.Cube(7), 0)} {
		d := must(measure.Compare(t.Context(), device, src, src, nil))
		ssim := must(measure.SSIM(t.Context(), device, src, src, &measure.SSIMOptions{Scaled: true}))
		expectNear(t, "equal images", []float64{d.Largest, d.MSE, d.PSNR, ssim}, []float64{0, 0, math.Inf(1), 1}, 1e-7)
	}
}

func TestComparisonRefusals(t *testing.T) {
	ctx, device := t.Context(), optest.Device(t, optest.Go)
	good, bad := optest.Line[float32](1, 2, 3, 4, 5, 6, 7), optest.Line(1, 2, 3, 4, 5, math.NaN(), 7)
	_, err := measure.Compare(ctx, device, good, bad, nil)
	expectRefusal(t, err, "(0,0,5)")
	_, err = measure.Dot(ctx, device, bad, good)
	expectRefusal(t, err, "(0,0,5)")
	_, err = measure.SSIM(ctx, device, good, bad, nil)
	expectRefusal(t, err, "the image: ")
	_, err = measure.Compare(ctx, device, good, optest.Line(1.0), nil)
	expectRefusal(t, err, "shapes differ")
	_, err = measure.Compare(ctx, device, good, good, &measure.CompareOptions{Range: -1})
	expectRefusal(t, err, "range")
	_, err = measure.SSIM(ctx, device, good, good, &measure.SSIMOptions{Gaussian: true})
	expectRefusal(t, err, "more than one voxel")
	for _, window := range []volume.Shape{{Z: 1, Y: 1, X: 4}, {Z: 1, Y: 1, X: 9}, {Z: 1, Y: -1, X: 3}} {
		_, err = measure.SSIM(ctx, device, good, good, &measure.SSIMOptions{Window: window})
		expectRefusal(t, err, "must be odd")
	}
}
