package transforms_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// each is optest.Each, but for short runs it is eachOwnForm.
func each(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	t.Helper()
	if testing.Short() {
		eachOwnForm(t, test)
	} else {
		optest.Each(t, test)
	}
}

// buildsSlowly reports whether programs beyond the basic ones are left to long runs.
func buildsSlowly(device *compute.Device) bool {
	return device.Info().Kind == compute.CPU && !thorough()
}

// eachOwnForm leaves out the back end that runs GPU kernels on a CPU, except in long
// runs. It is for tests that would build there what others have already covered.
func eachOwnForm(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	t.Helper()
	for _, backend := range optest.Backends() {
		if backend != optest.AsGPU || thorough() {
			t.Run(backend, func(t *testing.T) { test(t, optest.Device(t, backend)) })
		}
	}
}

func thorough() bool { return os.Getenv("VOXCL_TEST_LONG") == "1" }

func isAsGPU(t *testing.T) bool { return slices.Contains(strings.Split(t.Name(), "/"), optest.AsGPU) }

func goDevice(t *testing.T) *compute.Device { return optest.Device(t, optest.Go) }

// imageOf returns the volume with the given value at each voxel.
func imageOf[T volume.Sample](shape volume.Shape, value func(z, y, x int) T) *volume.Volume[T] {
	v := &volume.Volume[T]{Shape: shape, Data: make([]T, shape.Len())}
	for i := range v.Data {
		v.Data[i] = value(i/shape.X/shape.Y, i/shape.X%shape.Y, i%shape.X)
	}
	return v
}

func near(a, b volume.Vec, tolerance float64) bool {
	return max(math.Abs(a.Z-b.Z), math.Abs(a.Y-b.Y), math.Abs(a.X-b.X)) <= tolerance
}

// formula is the float64 definition of linear interpolation under an edge rule.
func formula(src *volume.Volume[float32], edge volume.Edge, fill float64, p volume.Vec) float64 {
	sum := 0.0
	for corner := range 8 {
		var at [3]int
		weight := 1.0
		for axis, c := range engine.VecAxes(p) {
			i := math.Floor(c) + float64(corner>>axis&1)
			weight *= 1 - math.Abs(c-i)
			at[axis] = engine.EdgeIndex(int(i), engine.Axes(src.Shape)[axis], edge)
		}
		if slices.Min(at[:]) < 0 {
			sum += weight * fill
		} else {
			sum += weight * float64(src.At(at[0], at[1], at[2]))
		}
	}
	return sum
}

func vec(z, y, x int) volume.Vec { return volume.Vec{Z: float64(z), Y: float64(y), X: float64(x)} }
