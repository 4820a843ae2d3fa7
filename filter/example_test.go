package filter_test

import (
	"context"
	"fmt"
	"log"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/volume"
)

// show prints what op makes of a line of samples.
func show(op compute.Op, samples ...float32) {
	line, err := volume.Of(volume.Shape{Z: 1, Y: 1, X: len(samples)}, samples)
	if err != nil {
		log.Fatal(err)
	}
	out, err := compute.Run[float32](context.Background(), compute.Default(), line, op)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3g\n", out.Data)
}

func ExampleGaussian() {
	show(filter.Gaussian{Sigma: volume.Iso(1)}, 0, 0, 0, 100, 0, 0, 0)
	// Output: [0.457 5.4 24.2 39.9 24.2 5.4 0.457]
}

func ExampleConvolve() {
	kernel := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 1, X: 4}, Data: []float32{1, 2, 3, 4}}
	show(filter.Convolve{Kernel: kernel}, 0, 0, 0, 1, 0, 0, 0)
	// Output: [0 1 2 3 4 0 0]
}

func ExampleCorrelate() {
	kernel := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 1, X: 4}, Data: []float32{1, 2, 3, 4}}
	show(filter.Correlate{Kernel: kernel}, 0, 0, 0, 1, 0, 0, 0)
	// Output: [0 0 4 3 2 1 0]
}

func ExampleConvolveSeparable() {
	show(filter.ConvolveSeparable{X: []float64{1, 0, -1}, Edge: volume.Nearest}, 1, 2, 4, 8)
	// Output: [1 3 6 4]
}

func ExampleCorrelateSeparable() {
	show(filter.CorrelateSeparable{X: []float64{1, 0, -1}, Edge: volume.Nearest}, 1, 2, 4, 8)
	// Output: [-1 -3 -6 -4]
}

func ExampleMean() {
	show(filter.Mean{Size: volume.Shape{X: 3}, Stride: volume.Shape{X: 2}}, 3, 6, 9, 12, 15)
	// Output: [4 9 14]
}

func ExampleMin() {
	show(filter.Min{Size: volume.Shape{X: 3}}, 5, 5, 1, 5, 5)
	// Output: [5 1 1 1 5]
}

func ExampleMax() {
	show(filter.Max{Size: volume.Shape{X: 3}, Edge: volume.Constant, Fill: 9}, 1, 2, 3, 4)
	// Output: [9 3 4 9]
}

func ExampleMedian() {
	show(filter.Median{Size: volume.Shape{X: 3}}, 1, 2, 99, 4, 5)
	// Output: [1 2 4 5 5]
}

func ExampleRank() {
	show(filter.Rank{Size: volume.Shape{X: 5}, Rank: -2}, 1, 2, 99, 4, 5)
	// Output: [2 4 5 5 5]
}

func ExamplePercentile() {
	show(filter.Percentile{Size: volume.Shape{X: 5}, Percent: 25}, 1, 2, 99, 4, 5)
	// Output: [1 1 2 4 4]
}
