package filter_test

import (
	"math"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

func TestConvolutionAtTheEdgesFromHostAndDevice(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		src, ones := optest.Line[float32](1, 2, 3, 4), optest.Line[float32](1, 1, 1)
		array, err := compute.Upload[float32](t.Context(), device, src)
		if err != nil {
			t.Fatal(err)
		}
		defer array.Close()
		for _, in := range []volume.Reader{src, array} {
			optest.Check(t, device, in, filter.Convolve{Kernel: ones}, optest.Line[float32](4, 6, 9, 11), optest.Tolerance{})
			optest.Check(t, device, in, filter.Convolve{Kernel: ones, Edge: volume.Mirror}, optest.Line[float32](5, 6, 9, 10), optest.Tolerance{})
		}
	})
}

func TestFlatIntegerImagesStayFlat(t *testing.T) {
	shape := zyx(3, 5, 21)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		bright, dim := optest.Filled[uint8](shape, 200), optest.Filled[uint8](shape, 100)
		optest.Check(t, device, bright, filter.Mean{Size: zyx(1, 1, 9)}, bright, optest.Tolerance{})
		optest.Check(t, device, dim, filter.Gaussian{Sigma: volume.Iso(2)}, dim, optest.Tolerance{})
	})
}

func TestIntegerResultsRoundOnceAndCountWhatTheyClip(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		// Every mean is a tie, and 1/6 is no float.
		src, want := optest.Filled[uint8](zyx(1, 1, 506), 0), optest.Filled[uint8](zyx(1, 1, 506), 0)
		for i := range src.Data {
			src.Data[i] = uint8(i / 2)
		}
		for i := range want.Data {
			sum := 0.0
			for k := i - 3; k < i+3; k++ {
				sum += float64(src.Data[min(max(k, 0), len(src.Data)-1)])
			}
			want.Data[i] = uint8(math.RoundToEven(sum / 6))
		}
		optest.Check(t, device, src, filter.Mean{Size: zyx(1, 1, 6), Edge: volume.Nearest}, want, optest.Tolerance{})

		var report compute.Report
		doubled := optest.Filled[uint8](src.Shape, 0)
		if err := device.RunTo(t.Context(), doubled, src, filter.CorrelateSeparable{X: []float64{2}}, &compute.RunOptions{Report: &report}); err != nil {
			t.Fatal(err)
		}
		if report.Clipped != 250 || doubled.Data[255] != 254 || doubled.Data[256] != 255 || doubled.Data[505] != 255 {
			t.Errorf("clipped %d samples, and made %v", report.Clipped, doubled.Data)
		}
	})
}

func TestKernelLargerThanConstantMemory(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		op := filter.Convolve{Kernel: optest.Filled[float32](zyx(1, 129, 129), 1), Edge: volume.Constant, Method: filter.Direct}
		optest.Check(t, device, optest.Filled[float32](zyx(1, 4, 4), 1), op, optest.Filled[float32](zyx(1, 4, 4), 16), optest.Tolerance{})
	})
}

func TestPickingKeepsEveryBit(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		whole, fine := optest.Filled[int32](zyx(1, 2, 5), 16777217), optest.Filled(zyx(1, 2, 5), -1-0x1p-52)
		for _, op := range []compute.Op{filter.Max{Size: zyx(1, 1, 3)}, filter.Median{Size: zyx(1, 1, 3)}} {
			optest.Check(t, device, whole, op, whole, optest.Tolerance{})
			optest.Check(t, device, fine, op, fine, optest.Tolerance{})
		}
	})
}

func TestFillShowsAtTheBorderOnly(t *testing.T) {
	shape := zyx(4, 5, 6)
	want := optest.Filled[float32](shape, -5)
	for i := range 2 * 3 * 4 {
		want.Set(1+i/12, 1+i/4%3, 1+i%4, 0)
	}
	negated := optest.Filled[uint16](shape, 0)
	for i, v := range want.Data {
		negated.Data[i] = uint16(-v)
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		size := volume.Cube(3)
		optest.Check(t, device, optest.Filled[uint16](shape, 0), filter.Max{Size: size, Edge: volume.Constant, Fill: 5}, negated, optest.Tolerance{})
		optest.Check(t, device, optest.Filled[float32](shape, 0), filter.Min{Size: size, Edge: volume.Constant, Fill: -5}, want, optest.Tolerance{})
	})
}

func TestStrideGivesEverySecondColumnAndTheirSpacing(t *testing.T) {
	src := optest.Random[float32](t, 1, zyx(3, 6, 11))
	src.Spacing = volume.Vec{Z: 0.3, Y: 0.1, X: 0.1}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		full := optest.Run[float32](t, device, src, filter.Gaussian{Sigma: volume.Iso(0.3)})
		want := optest.Filled[float32](zyx(3, 6, 6), 0)
		for i := range want.Data {
			want.Data[i] = full.At(i/36, i/6%6, i%6*2)
		}
		got := optest.Run[float32](t, device, src, filter.Gaussian{Sigma: volume.Iso(0.3), Stride: zyx(1, 1, 2)})
		optest.Equal(t, "strided", got, want, 0)
		if got.Spacing != (volume.Vec{Z: 0.3, Y: 0.1, X: 0.2}) {
			t.Errorf("the spacing is %v", got.Spacing)
		}
	})
}

func TestManyTilesGiveTheUntiledMinimum(t *testing.T) {
	src, op := optest.Random[float32](t, 1, zyx(8, 9, 10)), filter.Min{Size: volume.Cube(3)}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		got, err := compute.Run[float32](engine.WithMaxTile(t.Context(), volume.Cube(2)), device, src, op)
		if err != nil {
			t.Fatal(err)
		}
		optest.Equal(t, "tiled", got, optest.Run[float32](t, device, src, op), 0)
	})
}

func TestAChainWithinASmallBudgetEqualsItsSteps(t *testing.T) {
	const budget = 400 << 10
	src := optest.Random[uint16](t, 1, zyx(20, 70, 90))
	median := filter.Median{Size: volume.Cube(3), Edge: volume.Wrap}
	blur := filter.Gaussian{Sigma: volume.Vec{Z: 0.6, Y: 1.125, X: 2}, Edge: volume.Wrap}
	host := optest.Device(t, optest.Go)
	want := optest.Run[float32](t, host, optest.Run[uint16](t, host, src, median), blur)
	optest.EachFresh(t, func(c *engine.Config) { c.Budget = budget }, func(t *testing.T, device *compute.Device) {
		optest.Equal(t, "chain", optest.Run[float32](t, device, src, compute.Chain(median, blur)), want, 1e-5)
		if peak := optest.Engine(device).Usage().Peak; peak > budget {
			t.Errorf("the peak was %d bytes", peak)
		}
	})
}

func TestWindowFiltersRefuseBadParameters(t *testing.T) {
	device, src, three := optest.Device(t, optest.Go), optest.Line[uint8](1, 2, 3), volume.Cube(3)
	for cause, op := range map[string]compute.Op{
		"sigma -1 along z":     filter.Gaussian{Sigma: volume.Iso(-1)},
		"sigma NaN":            filter.Gaussian{Sigma: volume.Iso(math.NaN())},
		"needs more than":      filter.Gaussian{Sigma: volume.Iso(math.Inf(1))},
		"truncate -2":          filter.Gaussian{Sigma: volume.Iso(1), Truncate: -2},
		"order 9 along y":      filter.Gaussian{Sigma: volume.Iso(1), Order: volume.Point{Y: 9}},
		"derivative along x":   filter.Gaussian{Order: volume.Point{X: 1}},
		"size is not set":      filter.Median{},
		"size 3×-1×3":          filter.Mean{Size: zyx(3, -1, 3)},
		"stride -1×-1×-1":      filter.Max{Size: three, Stride: volume.Cube(-1)},
		"unknown edge":         filter.Min{Size: three, Edge: 99},
		"uint8 cannot hold":    filter.Min{Size: three, Edge: volume.Constant, Fill: math.NaN()},
		"rank 27":              filter.Rank{Size: three, Rank: 27},
		"percent 101":          filter.Percentile{Size: three, Percent: 101},
		"more than 16777216":   filter.Median{Size: volume.Cube(1000), Edge: volume.Constant},
		"kernel: invalid":      filter.Convolve{},
		"kernel holds +Inf":    filter.Correlate{Kernel: optest.Line(float32(math.Inf(1)))},
		"not a finite float32": filter.ConvolveSeparable{X: []float64{1e39, 1}},
	} {
		optest.Refused(t, device, src, op, cause)
	}
	optest.Refused(t, device, optest.Line[complex64](1), filter.Median{Size: three}, "real samples")
}
