package fft_test

import (
	"os"
	"strconv"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/fft"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// along returns a shape of length n along an axis, with a batch along the others.
func along(axis, n int, batch [3]int) volume.Shape {
	batch[axis] = n
	return engine.ShapeOf(batch)
}

func long() bool { return os.Getenv("VOXCL_TEST_LONG") == "1" }

// hasRareRadix reports whether a CPU device needs further builds for a length.
func hasRareRadix(n int) bool { return n%11 == 0 || n%13 == 0 }

func checkLength(t *testing.T, device *compute.Device, n int, batch [3]int) {
	t.Run(strconv.Itoa(n), func(t *testing.T) {
		t.Run("complex", func(t *testing.T) {
			for axis, axes := range eachAxis {
				checkComplex(t, device, along(axis, n, batch), axes)
			}
		})
		if long() || device.Info().Kind == compute.Go || !hasRareRadix(n) {
			t.Run("real", func(t *testing.T) { checkReal(t, device, along(engine.X, n, batch), volume.X) })
		}
	})
}

func TestEveryLength(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if compilesEachLength(device) {
			optest.Long(t)
		}
		for n := 1; n <= 512; n++ {
			sampled := n <= 32 || n%23 == 6
			if testing.Short() {
				sampled = sampled && !hasRareRadix(n)
			} else if device.Info().Kind == compute.Go {
				sampled = true
			}
			if sampled || long() {
				checkLength(t, device, n, [3]int{2, 2, 3})
			}
		}
	})
}

func TestLongLengths(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if simulatesGPU(device) {
			optest.Long(t)
		}
		for _, n := range []int{1009, 2160, 4099, 8192, 32768} {
			if n < 4000 || !testing.Short() {
				checkLength(t, device, n, [3]int{1, 1, 2})
			}
		}
	})
}

func TestAMillionSamples(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a second")
	}
	line := optest.Random[complex64](t, 1, volume.Shape{Z: 1, Y: 1, X: 1 << 20})
	spectrum := reference(line, 0)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if simulatesGPU(device) {
			optest.Long(t)
		}
		optest.Equal(t, "forward", optest.Run[complex64](t, device, line, fft.Forward{}), spectrum, tolerance)
		t.Run("batch", func(t *testing.T) {
			optest.Long(t)
			checkLength(t, device, 1<<20, [3]int{1, 1, 2})
		})
	})
}
