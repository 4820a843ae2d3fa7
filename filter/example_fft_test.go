package filter_test

import (
	"context"
	"fmt"
	"log"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/volume"
)

func ExampleConvolveVarying() {
	one := volume.Cube(1)
	kernels := []*volume.Volume[float32]{{Shape: one, Data: []float32{10}}, {Shape: one, Data: []float32{40}}}
	show(filter.ConvolveVarying{Kernels: kernels, Grid: volume.Shape{X: 2}}, 1, 1, 1, 1, 1, 1)
	// Output: [10 10 20 30 40 40]
}

func ExampleMatchTemplate() {
	peak := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 1, X: 3}, Data: []float32{0, 1, 0}}
	show(filter.MatchTemplate{Template: peak}, 5, 5, 5, 9, 5, 5, 5)
	// Output: [0 0 -0.5 1 -0.5 0 0]
}

func ExampleSeparate() {
	sobel := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 3, X: 2}, Data: []float32{1, -1, 2, -2, 1, -1}}
	terms, residual, err := filter.Separate(sobel, 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d term: %.3g along y, %.3g along x; residual %.3f\n", len(terms), terms[0].Y, terms[0].X, residual)
	// Output: 1 term: [0.5 1 0.5] along y, [2 -2] along x; residual 0.000
}

func ExampleConvolveLowRank() {
	square := volume.Shape{Z: 1, Y: 3, X: 3}
	kernel := &volume.Volume[float32]{Shape: square, Data: []float32{9, 0, 0, 0, 5, 0, 0, 0, 1}}
	point := &volume.Volume[uint8]{Shape: square, Data: []uint8{0, 0, 0, 0, 1, 0, 0, 0, 0}}
	out, err := compute.Run[int16](context.Background(), compute.Default(), point, filter.ConvolveLowRank{Kernel: kernel, Terms: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Data)
	// Output: [9 0 0 0 5 0 0 0 0]
}
