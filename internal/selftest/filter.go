package selftest

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/volume"
)

func filterCases() []Case {
	weighs := func(name string, in volume.Type, op compute.Op) Case {
		return Case{Name: name, Shape: odd, In: in, Op: op, Tolerance: 1e-5}
	}
	picks := func(name string, in volume.Type, op compute.Op) Case {
		return Case{Name: name, Shape: odd, In: in, Op: op}
	}
	kernel := &volume.Volume[float32]{Shape: volume.Shape{Z: 2, Y: 3, X: 2}, Data: []float32{1, 2, 3, 4, 5, 6, -1, 8, 0, 3, 2, 7}}
	return []Case{
		weighs("gaussian", volume.Uint16, filter.Gaussian{Sigma: volume.Vec{Z: 1, Y: 1.5, X: 2}}),
		weighs("separable correlation with a stride", volume.Float32,
			filter.CorrelateSeparable{Z: []float64{1, 2}, X: []float64{1, 0, 3}, Stride: volume.Cube(2), Edge: volume.Wrap}),
		weighs("convolve", volume.Float32, filter.Convolve{Kernel: kernel, Edge: volume.Mirror, Method: filter.Direct}),
		weighs("low-rank convolve", volume.Float32, filter.ConvolveLowRank{Kernel: kernel, Terms: 2}),
		weighs("correlate with a stride", volume.Float32, filter.Correlate{Kernel: kernel, Stride: volume.Cube(2), Method: filter.Direct}),
		{Name: "mean", Shape: odd, In: volume.Uint8, Out: volume.Uint8, Op: filter.Mean{Size: volume.Cube(4)}},
		picks("min", volume.Float32, filter.Min{Size: volume.Cube(3), Edge: volume.Constant, Fill: 0.25}),
		picks("max", volume.Uint16, filter.Max{Size: volume.Shape{Z: 2, Y: 5, X: 70}}),
		picks("median", volume.Uint16, filter.Median{Size: volume.Cube(3)}),
		picks("rank", volume.Float32, filter.Rank{Size: volume.Shape{Y: 3, X: 4}, Rank: 2, Edge: volume.Nearest}),
		picks("percentile", volume.Uint8, filter.Percentile{Size: volume.Shape{Z: 3, Y: 9, X: 9}, Percent: 30}),
	}
}
