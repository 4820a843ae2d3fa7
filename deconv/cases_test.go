package deconv

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// These tests reuse the images and PSFs of the oracle, whose kernels are built anyway.

func sample(t *testing.T, name string) (data, psf *image) {
	c := oracle(t, name)
	return optest.Run[float32](t, optest.Device(t, optest.Go), c.Image, compute.Chain()), c.PSFs[0].Image.(*image)
}

func mapped(v *image, f func(i int, sample float32) float32) *image {
	out := crop(v, v.Shape.Box())
	for i, sample := range out.Data {
		out.Data[i] = f(i, sample)
	}
	return out
}

func runReported(ctx context.Context, t *testing.T, device *compute.Device, src *image, op compute.Op) (*image, compute.Report) {
	t.Helper()
	var report compute.Report
	out := optest.Filled[float32](src.Shape, 0)
	if err := device.RunTo(ctx, out, src, op, &compute.RunOptions{Report: &report}); err != nil {
		t.Fatal(err)
	}
	return out, report
}

// Every new shape means new builds for the kernels meant for GPUs, which a CPU makes
// slowly. So on a CPU they run on the oracle's grid, and on others only in long tests.

// eachDevice runs a test whose image is padded to the oracle's grid.
func eachDevice(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	eachBackend(t, !testing.Short(), test)
}

func eachAnyShape(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	eachBackend(t, os.Getenv("VOXCL_TEST_LONG") == "1", test)
}

func eachBackend(t *testing.T, asGPU bool, test func(t *testing.T, device *compute.Device)) {
	for _, backend := range optest.Backends() {
		if backend != optest.AsGPU || asGPU {
			t.Run(backend, func(t *testing.T) { test(t, optest.Device(t, backend)) })
		}
	}
}

func TestOneStepByHand(t *testing.T) {
	op := RichardsonLucy{PSF: optest.Line[float32](0, 0.25, 0.75), Method: Plain, Border: Zero, Start: FromData, Iterations: 1}
	eachAnyShape(t, func(t *testing.T, device *compute.Device) {
		got := optest.Run[float32](t, device, optest.Line[uint16](10, 20, 40, 20, 10), op)
		optest.Equal(t, "one step", got, optest.Line[float32](22, 32, 33.142857, 11.428571, 1.4285714), 1e-5)
	})
}

func TestABeadDoesNotMove(t *testing.T) {
	like, psf := sample(t, "shb bertero") // even along y, and symmetric along no axis
	bead := volume.Point{Z: 3, Y: 5, X: 7}
	blurred := crop(psf, like.Shape.Box().Add(centreOf(psf.Shape).Sub(bead)))
	eachDevice(t, func(t *testing.T, device *compute.Device) {
		got := optest.Run[float32](t, device, blurred, RichardsonLucy{PSF: psf, Iterations: 40})
		light := lightOf(psf, 0)
		near(t, "the light at the bead", float64(got.At(bead.Z, bead.Y, bead.X)), light, 0.02*light)
	})
}

func TestAwkwardValues(t *testing.T) {
	data, psf := sample(t, "shb bertero")
	zeros := optest.Filled[float32](data.Shape, 0)
	gappy := mapped(data, func(i int, v float32) float32 { return v * float32(i/100%2) })
	signed := mapped(data, func(_ int, v float32) float32 { return v - 300 })
	eachDevice(t, func(t *testing.T, device *compute.Device) {
		for _, method := range []Method{HeavyBall, Plain, BiggsAndrews, WienerButterworth} {
			solve := func(src *image) *image {
				return optest.Run[float32](t, device, src, RichardsonLucy{PSF: psf, Method: method, Iterations: 4})
			}
			if top := slices.Max(solve(zeros).Data); !(top >= 0 && top < 1e-30) {
				t.Errorf("%v: zeros became up to %g", method, top)
			}
			for name, src := range map[string]*image{"runs of zeros": gappy, "negative values": signed} {
				got := solve(src)
				if !(slices.Min(got.Data) >= 0 && slices.Max(got.Data) > slices.Max(src.Data)) {
					t.Errorf("%v, %s: the range is %g to %g", method, name, slices.Min(got.Data), slices.Max(got.Data))
				}
			}
			want := solve(data)
			for _, scale := range []float32{1e-6, 1e6, 1e-20, 1e20} {
				got := solve(mapped(data, func(_ int, v float32) float32 { return v * scale }))
				optest.Equal(t, method.String()+" of scaled data", mapped(got, func(_ int, v float32) float32 { return v / scale }), want, 1e-4)
			}
		}
		_, report := runReported(t.Context(), t, device, signed, RichardsonLucy{PSF: psf, Iterations: 1})
		mentions(t, strings.Join(report.Notes, ""), "negative values")
	})
}

func TestDivergenceIsAnError(t *testing.T) {
	data, psf := sample(t, "shb bertero")
	op := RichardsonLucy{PSF: psf, Method: WienerButterworth, Alpha: 1e-5, Beta: 10, Iterations: 10}
	eachDevice(t, func(t *testing.T, device *compute.Device) {
		if _, err := compute.Run[float32](t.Context(), device, data, op); err == nil || !strings.Contains(err.Error(), "diverged") {
			t.Errorf("got %v", err)
		}
	})
}

func TestOverflowIsAnError(t *testing.T) {
	notShort(t)
	data, psf := sample(t, "shb mirror")
	huge := mapped(data, func(_ int, v float32) float32 { return v * 1e35 })
	eachAnyShape(t, func(t *testing.T, device *compute.Device) {
		for cause, op := range map[string]compute.Op{"estimate overflowed": RichardsonLucy{PSF: psf, Border: Mirror}, "result overflowed": Wiener{PSF: psf}} {
			if _, err := compute.Run[float32](t.Context(), device, huge, op); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v, want %q", err, cause)
			}
		}
	})
}

func TestAFlatImageStaysFlat(t *testing.T) {
	notShort(t)
	flat, psf := optest.Filled[float32](slab(8, 24), 100), gaussianSpot(slab(11, 15), volume.Vec{Z: 5, Y: 7, X: 7}, volume.Iso(4))
	eachAnyShape(t, func(t *testing.T, device *compute.Device) {
		for name, op := range map[string]compute.Op{
			"default": RichardsonLucy{PSF: psf}, "mirror": RichardsonLucy{PSF: psf, Border: Mirror}, "periodic": RichardsonLucy{PSF: psf, Border: Periodic},
			"wiener-butterworth": RichardsonLucy{PSF: psf, Method: WienerButterworth}, "wiener": Wiener{PSF: psf},
		} {
			optest.Equal(t, name, optest.Run[float32](t, device, flat, op), flat, 1e-3)
		}
	})
}

func TestEmptyCornersLeaveAFlatImageFlat(t *testing.T) {
	data, psf := sample(t, "shb bertero")
	wedge := mapped(data, func(i int, _ float32) float32 {
		p := pointOf(i, data.Shape)
		return float32(100 * min(p.X/(1+2*p.Z), 1))
	})
	eachDevice(t, func(t *testing.T, device *compute.Device) {
		optest.Equal(t, "the wedge", optest.Run[float32](t, device, wedge, RichardsonLucy{PSF: psf, IgnoreZeros: true}), wedge, 1e-3)
		mask := optest.Filled[uint8](wedge.Shape, 1)
		clear(mask.Data[:wedge.Shape.X])
		optest.Equal(t, "with a mask", optest.Run[float32](t, device, wedge, RichardsonLucy{PSF: psf, IgnoreZeros: true, Mask: mask}), wedge, 1e-3)
	})
}

func TestAPSFDeeperThanTheImage(t *testing.T) {
	psf := makePSF(t, oil, voxels(0.2, 0.1), slab(21, 11))
	eachAnyShape(t, func(t *testing.T, device *compute.Device) {
		for _, planes := range []int{1, 3} {
			bead := centreOf(slab(planes, 16))
			blurred := crop(psf, slab(planes, 16).Box().Add(centreOf(psf.Shape).Sub(bead)))
			for border := Bertero; border <= Zero; border++ {
				got := optest.Run[float32](t, device, blurred, RichardsonLucy{PSF: psf, Border: border})
				peak := brightest(got)
				if border == Mirror {
					peak.Z = bead.Z // its mirror images are as good a fit
				}
				if peak != bead || slices.Max(got.Data) < 3*slices.Max(blurred.Data) {
					t.Errorf("%d planes, %v: the peak went from %g to %g at %v", planes, border, slices.Max(blurred.Data), slices.Max(got.Data), peak)
				}
			}
		}
	})
}

func TestAPSFOfAnotherVoxelSizeIsResampled(t *testing.T) {
	fine, own := gaussianSpot(slab(17, 17), volume.Iso(8), volume.Iso(6)), gaussianSpot(slab(9, 9), volume.Iso(4), volume.Iso(3))
	data := gaussianSpot(slab(12, 20), volume.Vec{Z: 6, Y: 9, X: 11}, volume.Iso(5))
	fine.Spacing, data.Spacing = voxels(0.1, 0.05), voxels(0.2, 0.1)
	eachAnyShape(t, func(t *testing.T, device *compute.Device) {
		got, report := runReported(t.Context(), t, device, data, RichardsonLucy{PSF: fine})
		mentions(t, strings.Join(report.Notes, ""), "resampled the PSF from voxels of 100×50×50 nm to the image's 200×100×100 nm")
		optest.Equal(t, "resampled", got, optest.Run[float32](t, device, data, RichardsonLucy{PSF: own}), 0.04)
		if got.Spacing != data.Spacing {
			t.Errorf("the voxel size became %v", got.Spacing)
		}
	})
}

func TestAMaskLeavesVoxelsOut(t *testing.T) {
	c := oracle(t, "saturated")
	data, _ := sample(t, c.Name)
	mask := mapped(data, func(_ int, v float32) float32 { return max(float32(c.Saturation)-v, 0) })
	op := with(c.op().(RichardsonLucy), func(o *RichardsonLucy) { o.Saturation, o.Mask = 0, mask })
	eachDevice(t, func(t *testing.T, device *compute.Device) {
		optest.Equal(t, "masked", optest.Run[float32](t, device, data, op), c.Want.Image, 1e-4)
	})
}

func TestASecondVolumeReusesEverything(t *testing.T) {
	notShort(t)
	data, psf := sample(t, "shb bertero")
	var allocations atomic.Int64
	count := func(config *engine.Config) {
		config.Testing.FailAllocation = func() bool { allocations.Add(1); return false }
	}
	optest.EachFresh(t, count, func(t *testing.T, device *compute.Device) {
		solve := func(src *image) (made, builds int64) {
			made, builds = allocations.Load(), optest.Engine(device).Builds()
			optest.Run[float32](t, device, src, RichardsonLucy{PSF: crop(psf, psf.Shape.Box()), Iterations: 2})
			return allocations.Load() - made, optest.Engine(device).Builds() - builds
		}
		first, _ := solve(data)
		second, builds := solve(mapped(data, func(_ int, v float32) float32 { return v + 1 }))
		// The first also uploads the PSF, and keeps its spectrum and the weights.
		if builds != 0 || second > first-3 {
			t.Errorf("the second volume took %d builds and %d buffers, and the first %d buffers", builds, second, first)
		}
	})
}

func TestProgressAndCancellation(t *testing.T) {
	data, psf := sample(t, "shb bertero")
	eachDevice(t, func(t *testing.T, device *compute.Device) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var seen []int
		err := device.RunTo(ctx, optest.Filled[float32](data.Shape, 0), data, RichardsonLucy{PSF: psf}, &compute.RunOptions{Progress: func(p compute.Progress) {
			if seen = append(seen, p.Iteration, p.Iterations); p.Iteration == 3 {
				cancel()
			}
		}})
		if !errors.Is(err, context.Canceled) || !slices.Equal(seen, []int{1, 30, 2, 30, 3, 30}) {
			t.Errorf("got %v after %v", err, seen)
		}
	})
}

func TestRefusals(t *testing.T) {
	data, psf := sample(t, "shb bertero")
	device, good := optest.Device(t, optest.Go), RichardsonLucy{PSF: psf}
	grid := func(o *RichardsonLucy) {
		o.PSF, o.PSFs, o.Grid = nil, []*image{psf, psf}, volume.Shape{Z: 1, Y: 1, X: 2}
	}
	for cause, change := range map[string]func(*RichardsonLucy){
		"PSF is nil":       func(o *RichardsonLucy) { o.PSF = nil },
		"no light":         func(o *RichardsonLucy) { o.PSF = optest.Line[float32](0, -1, 0) },
		"PSF is +Inf":      func(o *RichardsonLucy) { o.PSF = optest.Line(float32(math.Inf(1))) },
		"iterations is -1": func(o *RichardsonLucy) { o.Iterations = -1 },
		"tolerance is 2":   func(o *RichardsonLucy) { o.Tolerance = 2 },
		"floor is NaN":     func(o *RichardsonLucy) { o.Floor = math.NaN() },
		"background is -1": func(o *RichardsonLucy) { o.Background = -1 },
		"unstable":         func(o *RichardsonLucy) { o.TV = 1 },
		"unknown method":   func(o *RichardsonLucy) { o.Method = 9 },
		"unknown border":   func(o *RichardsonLucy) { o.Border = 9 },
		"unknown start":    func(o *RichardsonLucy) { o.Start = 9 },
		"alpha and beta":   func(o *RichardsonLucy) { o.Beta = 0.1 },
		"mask has shape":   func(o *RichardsonLucy) { o.Mask = psf },
		"zero everywhere":  func(o *RichardsonLucy) { o.Mask = optest.Filled[float32](data.Shape, 0) },
		"not both":         func(o *RichardsonLucy) { o.PSFs = []*image{psf} },
		"needs Bertero":    func(o *RichardsonLucy) { grid(o); o.Border = Periodic },
		"1×1×3":            func(o *RichardsonLucy) { grid(o); o.Grid.X = 3 },
	} {
		optest.Refused(t, device, data, with(good, change), cause)
	}
	optest.Refused(t, device, optest.Line[float32](5, 6, 7), RichardsonLucy{PSF: psf, Saturation: 5}, "nothing to fit")
	optest.Refused(t, device, data, Wiener{PSF: psf, Alpha: -1}, "alpha is -1")
	optest.Refused(t, device, optest.Line[complex64](1), good, "real samples")
	data.Set(2, 3, 4, float32(math.NaN()))
	eachDevice(t, func(t *testing.T, device *compute.Device) {
		optest.Refused(t, device, data, good, "(2,3,4)")
		optest.Refused(t, device, data, Wiener{PSF: psf}, "(2,3,4)")
	})
}
