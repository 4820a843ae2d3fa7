package measure_test

import (
	"math"
	"slices"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

var odd = volume.Shape{Z: 3, Y: 5, X: 37}

func needsVariants(t *testing.T, device *compute.Device) {
	if !optest.EveryVariant(device) {
		optest.Long(t)
	}
}

// project applies f to each line.
func project[T engine.Real, R volume.Sample](src *volume.Volume[T], along volume.Axis, f func([]T) R) *volume.Volume[R] {
	axis := map[volume.Axis]int{volume.Z: 0, volume.Y: 1, volume.X: 2}[along]
	size := engine.Axes(src.Shape)
	length := size[axis]
	size[axis] = 1
	out := &volume.Volume[R]{Shape: engine.ShapeOf(size)}
	for i := range out.Shape.Len() {
		p, line := [3]int{i / size[2] / size[1], i / size[2] % size[1], i % size[2]}, make([]T, length)
		for k := range line {
			p[axis] = k
			line[k] = src.At(p[0], p[1], p[2])
		}
		out.Data = append(out.Data, f(line))
	}
	return out
}

func sum[T, R engine.Real](line []T) (total R) {
	for _, v := range line {
		total += R(v)
	}
	return total
}

// integral uses inclusion and exclusion, where the operation sums along each axis in turn.
func integral[T, R engine.Real](src *volume.Volume[T]) *volume.Volume[R] {
	out := optest.Filled[R](src.Shape, 0)
	at := func(z, y, x int) R {
		if min(z, y, x) < 0 {
			return 0
		}
		return out.At(z, y, x)
	}
	for i, v := range src.Data {
		z, y, x := i/src.Shape.X/src.Shape.Y, i/src.Shape.X%src.Shape.Y, i%src.Shape.X
		out.Data[i] = R(v) + at(z-1, y, x) + at(z, y-1, x) + at(z, y, x-1) - at(z-1, y-1, x) - at(z-1, y, x-1) - at(z, y-1, x-1) + at(z-1, y-1, x-1)
	}
	return out
}

func TestKernelsProject(t *testing.T) {
	src := optest.Random[float32](t, 1, odd)
	src.Set(1, 2, 20, float32(math.NaN()))
	mean := func(line []float32) float32 { return float32(sum[float32, float64](line) / float64(len(line))) }
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, axis := range []volume.Axis{volume.Z, volume.Y, volume.X} {
			optest.Check(t, device, src, measure.Project{Axis: axis}, project(src, axis, slices.Max), optest.Tolerance{})
			optest.Check(t, device, src, measure.Project{Statistic: measure.Mean, Axis: axis}, project(src, axis, mean), optest.Tolerance{Oracle: 1e-7})
		}
	})
}

func TestProjectionsOfIntegersAreExact(t *testing.T) {
	src := optest.Random[int32](t, 1, volume.Shape{Z: 3, Y: 2, X: 300})
	src.Spacing = volume.Iso(0.5)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		needsVariants(t, device)
		optest.Check(t, device, src, measure.Project{Statistic: measure.Min}, project(src, volume.Z, slices.Min), optest.Tolerance{})
		optest.Check(t, device, src, measure.Project{Statistic: measure.Sum}, project(src, volume.Z, sum[int32, int64]), optest.Tolerance{})
		if got := must(device.Plan(t.Context(), src, measure.Project{})).Output; got.Type != volume.Int32 || got.Spacing != (volume.Vec{Z: 1.5, Y: 0.5, X: 0.5}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestKernelsIntegral(t *testing.T) {
	src := optest.Random[uint64](t, 1, odd) // the sums wrap
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, src, measure.Integral{}, integral[uint64, uint64](src), optest.Tolerance{})
		if signed := optest.Random[int16](t, 1, odd); optest.EveryVariant(device) {
			optest.Check(t, device, signed, measure.Integral{}, integral[int16, int64](signed), optest.Tolerance{})
		}
	})
}

func TestIntegralStreams(t *testing.T) {
	counts := optest.Random[uint64](t, 1, volume.Shape{Z: 35, Y: 37, X: 50})
	optest.EachFresh(t, func(c *engine.Config) { c.Budget = 256 << 10 }, func(t *testing.T, device *compute.Device) {
		if optest.Engine(device).Config().Testing.AsGPU {
			needsVariants(t, device)
		}
		optest.Equal(t, "in a third of its size", optest.Run[uint64](t, device, counts, measure.Integral{}), integral[uint64, uint64](counts), 0)
	})
}

func TestSumsKeepFloat64Accuracy(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Shape{Z: 35, Y: 20, X: 30})
	for _, noDoubles := range []bool{true, false} {
		optest.EachFresh(t, func(c *engine.Config) { c.Testing.NoDoubles, c.Budget = noDoubles, 512<<10 }, func(t *testing.T, device *compute.Device) {
			if !noDoubles || testing.Short() || optest.Engine(device).Config().Testing.AsGPU {
				needsVariants(t, device)
			}
			optest.Equal(t, "integral", optest.Run[float64](t, device, src, measure.Integral{}), integral[float32, float64](src), 1e-12)
			mean := func(line []float32) float64 { return sum[float32, float64](line) / float64(len(line)) }
			optest.Equal(t, "mean", optest.Run[float64](t, device, src, measure.Project{Statistic: measure.Mean}), project(src, volume.Z, mean), 1e-13)
		})
	}
}

func TestLineRefusals(t *testing.T) {
	device := optest.Device(t, optest.Go)
	optest.Refused(t, device, optest.Line(1.0), measure.Project{Axis: volume.Z | volume.Y}, "the axis, zy,")
	optest.Refused(t, device, optest.Line(1.0), measure.Project{Statistic: 5}, "Statistic(5)")
	optest.Refused(t, device, optest.Line(1i), measure.Project{}, "real samples")
	optest.Refused(t, device, optest.Line(1i), measure.Integral{}, "real samples")
}
