package transforms_test

import (
	"math"
	"slices"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

func testPicks[T volume.Sample](t *testing.T, device *compute.Device, fill T) {
	src := optest.Random[T](t, 1, volume.Shape{Z: 3, Y: 5, X: 9})
	check := func(op compute.Op, shape volume.Shape, value func(z, y, x int) T) {
		t.Helper()
		if plan, err := device.Plan(t.Context(), src, op); err != nil || plan.Output.Type != src.Info().Type {
			t.Fatalf("%T gives %v: %v", op, plan.Output.Type, err)
		}
		optest.Check(t, device, src, op, imageOf(shape, value), exact)
	}
	check(transforms.Flip{Axes: volume.Z | volume.X}, src.Shape, func(z, y, x int) T { return src.At(2-z, y, 8-x) })
	check(transforms.Permute{Z: volume.Y, Y: volume.X, X: volume.Z}, volume.Shape{Z: 5, Y: 9, X: 3}, func(y, x, z int) T { return src.At(z, y, x) })
	box := volume.Box{Min: volume.Point{Z: 1, X: 2}, Max: volume.Point{Z: 3, Y: 4, X: 7}}
	check(transforms.Crop{Box: box}, box.Shape(), func(z, y, x int) T { return src.At(z+1, y, x+2) })
	pad := transforms.Pad{Shape: volume.Shape{Y: 8, X: 10}, Fill: 3}
	check(pad, volume.Shape{Z: 3, Y: 8, X: 10}, func(z, y, x int) T {
		if y < 1 || y > 5 || x > 8 {
			return fill
		}
		return src.At(z, y-1, x)
	})
	check(compute.Chain(pad, transforms.Crop{Shape: src.Shape}), src.Shape, src.At)
}

func TestPicksKeepEveryBit(t *testing.T) {
	eachOwnForm(t, func(t *testing.T, device *compute.Device) {
		testPicks[int32](t, device, 3)
		if device == goDevice(t) || !testing.Short() {
			testPicks[complex128](t, device, 3)
		}
		if !buildsSlowly(device) {
			testPicks[uint8](t, device, 3)
			testPicks[int16](t, device, 3)
			testPicks[float64](t, device, 3)
			testPicks[uint64](t, device, 3)
		}
	})
}

func TestBlocks(t *testing.T) {
	src, size := optest.Random[uint16](t, 1, volume.Shape{Z: 5, Y: 14, X: 23}), volume.Shape{Z: 2, Y: 3, X: 4}
	shape := volume.Shape{Z: 2, Y: 4, X: 5}
	sorted := func(z, y, x int) []uint16 {
		block := imageOf(size, func(k, j, i int) uint16 { return src.At(2*z+k, 3*y+j, 4*x+i) }).Data
		slices.Sort(block)
		return block
	}
	sums := func(scale float64) *volume.Volume[float32] {
		return imageOf(shape, func(z, y, x int) float32 {
			sum := 0.0
			for _, v := range sorted(z, y, x) {
				sum += float64(v)
			}
			return float32(sum * scale)
		})
	}
	eachOwnForm(t, func(t *testing.T, device *compute.Device) {
		if testing.Short() && device != goDevice(t) {
			t.Skip("these are the kernels of package filter")
		}
		optest.Check(t, device, src, transforms.Bin{Size: size}, sums(1.0/24), optest.Tolerance{Oracle: 1e-6})
		if !buildsSlowly(device) {
			optest.Check(t, device, src, transforms.Bin{Size: size, Sum: true}, sums(1), exact)
		}
		for place, rank := range map[int]*int{12: nil, 0: new(0), 23: new(-1), 21: new(-3), 5: new(5)} {
			want := imageOf(shape, func(z, y, x int) uint16 { return sorted(z, y, x)[place] })
			if rank == nil || !buildsSlowly(device) {
				optest.Check(t, device, src, transforms.Downscale{Size: size, Rank: rank}, want, exact)
			}
		}
	})
	nan := float32(math.NaN())
	optest.Check(t, goDevice(t), optest.Line(1, nan, 3, 6, 4, 5), transforms.Downscale{Size: volume.Shape{X: 3}}, optest.Line(nan, 5), exact)
}
