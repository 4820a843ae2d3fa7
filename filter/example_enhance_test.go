package filter_test

import (
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/volume"
)

func ExampleLaplacian() {
	show(filter.Laplacian{}, 0, 0, 1, 0, 0)
	// Output: [0 1 -2 1 0]
}

func ExampleLaplacianOfGaussian() {
	show(filter.LaplacianOfGaussian{Sigma: volume.Iso(1)}, 0, 0, 100, 0, 0)
	// Output: [19.7 0.201 -39.9 0.201 19.7]
}

func ExampleGradientMagnitude() {
	show(filter.GradientMagnitude{Sigma: volume.Iso(1)}, 0, 0, 100, 100)
	// Output: [10.8 36.3 36.3 10.8]
}

func ExampleDifferenceOfGaussians() {
	show(filter.DifferenceOfGaussians{Sigma: volume.Iso(1)}, 0, 0, 100, 0, 0)
	// Output: [-9.87 2.58 14.6 2.58 -9.87]
}

func ExampleUnsharp() {
	show(filter.Unsharp{Sigma: volume.Iso(1)}, 10, 10, 10, 20, 20, 20)
	// Output: [9.95 9.41 6.99 23 20.6 20]
}

func ExampleOpening() {
	show(filter.Opening{Size: volume.Shape{X: 3}}, 1, 9, 1, 5, 5, 5, 1)
	// Output: [1 1 1 5 5 5 1]
}

func ExampleClosing() {
	show(filter.Closing{Size: volume.Shape{X: 3}}, 9, 1, 9, 5, 5, 5, 9)
	// Output: [9 9 9 5 5 5 9]
}

func ExampleTopHat() {
	show(filter.TopHat{Size: volume.Shape{X: 3}}, 1, 9, 1, 5, 5, 5, 1)
	// Output: [0 8 0 0 0 0 0]
}

func ExampleNormalize() {
	show(filter.Normalize{Low: 25, High: 75}, 0, 10, 20, 30, 90)
	// Output: [-0.5 0 0.5 1 4]
}

func ExampleThreshold() {
	show(filter.Threshold{Level: 20}, 10, 20, 30)
	// Output: [0 0 255]
}

func ExampleOtsuThreshold() {
	show(filter.OtsuThreshold{}, 1, 3, 20, 2, 24)
	// Output: [0 0 255 0 255]
}
