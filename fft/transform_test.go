package fft_test

import (
	"errors"
	"math"
	"math/cmplx"
	"regexp"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/fft"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// eachCPU runs a test whose many lengths would each be a build for a simulated GPU.
func eachCPU(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	t.Helper()
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if simulatesGPU(device) {
			optest.Long(t)
		}
		test(t, device)
	})
}

func TestKernelsTransform(t *testing.T) {
	eachForm(t, func(t *testing.T, device *compute.Device) {
		// On a GPU, 17 needs Bluestein's algorithm and 42 an exchange.
		shape := volume.Shape{Z: 1, Y: 17, X: 42}
		checkComplex(t, device, shape, 0)
		if simulatesGPU(device) && device.Info().Kind == compute.CPU {
			return // the other kernels have one form
		}
		checkReal(t, device, shape, volume.Y)
		optest.Equal(t, "spectrum", optest.Run[float32](t, device, optest.Filled[complex64](shape, 1i), fft.Spectrum{}),
			impulse(shape, volume.Point{Y: 8, X: 21}, 17*42), tolerance)
	})
}

func impulse(shape volume.Shape, at volume.Point, value float32) *volume.Volume[float32] {
	v := optest.Filled[float32](shape, 0)
	v.Set(at.Z, at.Y, at.X, value)
	return v
}

func TestEveryChoiceOfAxes(t *testing.T) {
	eachCPU(t, func(t *testing.T, device *compute.Device) {
		for _, shape := range []volume.Shape{{Z: 6, Y: 17, X: 42}, {Z: 17, Y: 42, X: 1}, volume.Cube(1)} {
			for axes := range (volume.Z | volume.Y | volume.X) + 1 {
				checkComplex(t, device, shape, axes)
				checkReal(t, device, shape, axes)
			}
		}
	})
}

func TestBatchesAreTiled(t *testing.T) {
	signal, widened := signedNoise(t, volume.Shape{Z: 6, Y: 17, X: 42})
	eachCPU(t, func(t *testing.T, device *compute.Device) {
		for _, axes := range []volume.Axis{volume.Z, volume.X, volume.Y | volume.X} {
			spectrum := reference(widened, axes)
			half, length := firstHalf(t, spectrum, axes)
			within := optest.Tolerance{Oracle: tolerance}
			optest.Check(t, device, signal, fft.Forward{Axes: axes}, spectrum, within)
			optest.Check(t, device, signal, fft.RealForward{Axes: axes}, half, within)
			optest.Check(t, device, half, fft.RealInverse{Axes: axes, Length: length}, signal, within)
		}
	})
}

func TestNaNStaysInItsMemberOfTheBatch(t *testing.T) {
	signal, _ := signedNoise(t, volume.Shape{Z: 6, Y: 17, X: 42})
	signal.Set(0, 16, 3, float32(math.NaN()))
	eachCPU(t, func(t *testing.T, device *compute.Device) {
		for axes, rows := range map[volume.Axis]int{volume.X: 1, volume.Y | volume.X: 17} {
			spoiled := 0
			for _, v := range optest.Run[complex64](t, device, signal, fft.RealForward{Axes: axes}).Data {
				if cmplx.IsNaN(complex128(v)) {
					spoiled++
				}
			}
			if spoiled == 0 || spoiled > rows*22 {
				t.Errorf("axes %d: %d samples are NaN, want 1 to %d", axes, spoiled, rows*22)
			}
		}
		optest.Refused(t, device, signal, fft.Spectrum{}, "(0,16,3)")
	})
}

func TestTwoSamples(t *testing.T) {
	eachForm(t, func(t *testing.T, device *compute.Device) {
		want := optest.Line[complex64](4+6i, -2-2i)
		optest.Equal(t, "complex64", optest.Run[complex64](t, device, optest.Line[complex64](1+2i, 3+4i), fft.Forward{}), want, 0)
		optest.Equal(t, "complex128", optest.Run[complex64](t, device, optest.Line[complex128](1+2i, 3+4i), fft.Forward{}), want, 0)
	})
}

func TestAgainstNumPy(t *testing.T) {
	type fixture struct {
		Function string
		Axes     volume.Axis
		Length   int
		In, Out  optest.Array
	}
	cases := optest.Load[fixture](t, "fft")
	eachCPU(t, func(t *testing.T, device *compute.Device) {
		for _, c := range cases {
			op := map[string]compute.Op{
				"fftn": fft.Forward{Axes: c.Axes}, "ifftn": fft.Inverse{Axes: c.Axes},
				"rfftn": fft.RealForward{Axes: c.Axes}, "irfftn": fft.RealInverse{Axes: c.Axes, Length: c.Length},
				"fftshift": fft.Shift{Axes: c.Axes}, "ifftshift": fft.InverseShift{Axes: c.Axes}, "spectrum": fft.Spectrum{Axes: c.Axes},
			}[c.Function]
			t.Run(c.Function, func(t *testing.T) {
				optest.Check(t, device, c.In.Image, op, c.Out.Image, optest.Tolerance{Oracle: tolerance})
			})
		}
	})
}

func TestDeviceArraysAndNoSecondBuild(t *testing.T) {
	signal := optest.Random[complex64](t, 1, volume.Shape{Z: 1, Y: 17, X: 42})
	eachForm(t, func(t *testing.T, device *compute.Device) {
		array, err := compute.Upload[complex64](t.Context(), device, signal)
		if err != nil {
			t.Fatal(err)
		}
		defer array.Close()
		optest.Equal(t, "forward", optest.Run[complex64](t, device, array, fft.Forward{}), reference(signal, 0), tolerance)
		builds := optest.Engine(device).Builds()
		optest.Equal(t, "round trip", optest.Run[complex64](t, device, array, compute.Chain(fft.Forward{}, fft.Inverse{})), signal, tolerance)
		if added := optest.Engine(device).Builds() - builds; added != 0 {
			t.Errorf("the same shape took %d more builds", added)
		}
	})
}

func TestTooLargeNamesTheAmount(t *testing.T) {
	signal := optest.Filled[complex64](volume.Cube(64), 1)
	optest.EachFresh(t, func(c *engine.Config) { c.Budget = 64 << 10 }, func(t *testing.T, device *compute.Device) {
		_, err := compute.Run[complex64](t.Context(), device, signal, compute.Chain(fft.Forward{}, fft.Inverse{}))
		if !errors.Is(err, compute.ErrOutOfMemory) || !regexp.MustCompile(`needs at least [2-9]\.\d+ MiB`).MatchString(err.Error()) {
			t.Errorf("got error %v, want one that names the memory needed", err)
		}
	})
}

func TestSpacingIsKeptOnlyAlongTheBatch(t *testing.T) {
	signal := optest.Filled[float32](volume.Cube(2), 1)
	signal.Spacing = volume.Vec{Z: 3, Y: 2, X: 1}
	got := optest.Run[float32](t, optest.Device(t, optest.Go), signal, fft.Spectrum{Axes: volume.Y | volume.X}).Spacing
	if got != (volume.Vec{Z: 3}) {
		t.Errorf("got spacing %v", got)
	}
}

func TestRefusals(t *testing.T) {
	device, line := optest.Device(t, optest.Go), optest.Line[complex64](1, 2, 3)
	optest.Refused(t, device, line, fft.Forward{Axes: 8}, "axes")
	optest.Refused(t, device, line, fft.Shift{Axes: 8}, "axes")
	optest.Refused(t, device, line, fft.RealForward{}, "real samples")
	optest.Refused(t, device, line, fft.RealInverse{Length: 6}, "4 or 5")
	optest.Refused(t, device, optest.Line[complex64](1), fft.RealInverse{Length: -1}, "not -1")
}

func TestNextFastSize(t *testing.T) {
	next := 0
	for n := 3000; n >= -1; n-- {
		rest := n
		for _, prime := range []int{2, 3, 5, 7} {
			for rest > 0 && rest%prime == 0 {
				rest /= prime
			}
		}
		if rest == 1 {
			next = n
		}
		if got := fft.NextFastSize(n); got != next {
			t.Fatalf("NextFastSize(%d) = %d, want %d", n, got, next)
		}
	}
	if got := fft.NextFastSize(math.MaxInt); got != math.MaxInt {
		t.Errorf("NextFastSize(MaxInt) = %d", got)
	}
}
