package stats_test

import (
	"context"
	"fmt"
	"log"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/stats"
	"github.com/voxcl/voxcl/volume"
)

func line(samples ...float32) *volume.Volume[float32] {
	return &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 1, X: len(samples)}, Data: samples}
}

// Three points against two distributions give two planes of three.
func ExampleDensity() {
	op := stats.Density{Of: []stats.Distribution{stats.Normal{Sigma: 1}, stats.Poisson{Mean: 2}}, Log: true}
	logs, err := compute.Run[float32](context.Background(), compute.Default(), line(0, 1, 100), op)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: %.2f\n", logs.Shape, logs.Data)
	// Output: 2×1×3: [-0.92 -1.42 -5000.92 -2.00 -1.31 -296.42]
}

func ExampleSample() {
	canvas := compute.Blank{Shape: volume.Shape{Z: 1, Y: 1, X: 8}}
	counts, err := compute.Run[uint16](context.Background(), compute.Default(), canvas, stats.Sample{From: stats.Poisson{Mean: 20}, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(counts.Data)
	// Output: [15 15 16 15 20 13 25 26]
}

func ExampleCategorical() {
	picks, err := compute.Run[int32](context.Background(), compute.Default(), line(3, 0, 1), stats.Categorical{Draws: 12, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(picks.Data)
	// Output: [0 0 0 2 0 2 0 0 0 0 2 0]
}

func ExampleSegment() {
	labels, err := compute.Run[uint8](context.Background(), compute.Default(), line(9, 11, 48, 10, 52, 12), stats.Segment{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", labels.Data)
	// Output: [0 0 1 0 1 0]
}

func ExampleFitMixture() {
	mixture, err := stats.FitMixture(context.Background(), compute.Default(), line(9, 11, 49, 51), 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", mixture.Thresholds)
	// Output: [30.0]
}
