package denoise_test

import (
	"context"
	"fmt"
	"log"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/volume"
)

// noisyStep is an edge from 20 to 80, with noise.
var noisyStep = &volume.Volume[float32]{
	Shape: volume.Shape{Z: 1, Y: 1, X: 12},
	Data:  []float32{22, 17, 23, 19, 16, 22, 83, 77, 81, 84, 76, 80},
}

func show(op compute.Op) {
	out, err := compute.Run[float32](context.Background(), compute.Default(), noisyStep, op)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", out.Data)
}

func ExampleNLM() {
	show(denoise.NLM{H: 10, PatchRadius: volume.Shape{X: 1}})
	// Output: [20 19 20 20 20 22 83 79 80 80 79 80]
}

func ExampleBilateral() {
	show(denoise.Bilateral{SigmaRange: 10})
	// Output: [21 20 20 19 19 20 81 80 80 81 79 79]
}

func ExampleTV() {
	show(denoise.TV{Weight: 6})
	// Output: [21 21 21 21 21 22 79 79 79 79 79 79]
}

func ExampleDCT() {
	show(denoise.DCT{Sigma: 3, Block: volume.Shape{X: 4}})
	// Output: [20 20 20 19 18 21 82 79 80 80 79 80]
}

func ExampleEstimateNoise() {
	sigma, err := denoise.EstimateNoise(context.Background(), compute.Default(), noisyStep)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", sigma)
	// Output: 6.4
}

func ExampleAnscombe() {
	show(denoise.Anscombe{Gain: 0.5, Offset: 10})
	// Output: [10 8 10 9 7 10 24 23 24 24 23 24]
}

func ExampleInverseAnscombe() {
	camera := denoise.Anscombe{Gain: 0.5, Offset: 10}
	show(compute.Chain(camera, denoise.TV{Weight: 1}, denoise.InverseAnscombe(camera)))
	// Output: [20 20 20 20 20 22 79 79 79 79 79 79]
}
