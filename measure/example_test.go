package measure_test

import (
	"context"
	"fmt"
	"log"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

var (
	image  = &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 2, X: 4}, Data: []float32{1, 2, 3, 4, 10, 11, 12, 13}}
	second = &volume.Volume[float32]{Shape: image.Shape, Data: []float32{1, 2, 3, 4, 10, 11, 12, 15}}
)

func ExampleSummarize() {
	s, err := measure.Summarize(context.Background(), compute.Default(), image)
	fmt.Println(s.Min, s.Max, s.Sum, s.Mean, err)
	// Output: 1 13 56 7 <nil>
}

func ExampleVariance() {
	fmt.Println(measure.Variance(context.Background(), compute.Default(), image))
	// Output: 21.5 <nil>
}

func ExamplePercentiles() {
	fmt.Println(measure.Percentiles(context.Background(), compute.Default(), image, 25, 50, 100))
	// Output: [2.75 7 13] <nil>
}

func ExampleHistogram() {
	fmt.Println(measure.Histogram(context.Background(), compute.Default(), image, &measure.HistogramOptions{Bins: 3}))
	// Output: [4 0 4] [1 5 9 13] <nil>
}

func ExampleOtsu() {
	counts := &volume.Volume[uint16]{Shape: image.Shape, Data: []uint16{1, 2, 3, 4, 10, 11, 12, 13}}
	fmt.Println(measure.Otsu(context.Background(), compute.Default(), counts))
	// Output: 4 <nil>
}

func ExampleDot() {
	fmt.Println(measure.Dot(context.Background(), compute.Default(), image, second))
	// Output: 590 <nil>
}

func ExampleCompare() {
	d, err := measure.Compare(context.Background(), compute.Default(), image, second, nil)
	fmt.Printf("%v %v %.1f dB %v\n", d.Largest, d.MSE, d.PSNR, err)
	// Output: 2 0.5 24.6 dB <nil>
}

func ExampleSSIM() {
	options := &measure.SSIMOptions{Window: volume.Shape{Z: 1, Y: 1, X: 3}}
	score, err := measure.SSIM(context.Background(), compute.Default(), image, second, options)
	fmt.Printf("%.2f %v\n", score, err)
	// Output: 0.94 <nil>
}

func ExampleProject() {
	out, err := compute.Run[float32](context.Background(), compute.Default(), image, measure.Project{Axis: volume.X})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Shape, out.Data)
	// Output: 1×2×1 [4 13]
}

func ExampleIntegral() {
	out, err := compute.Run[float32](context.Background(), compute.Default(), image, measure.Integral{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Data)
	// Output: [1 3 6 10 11 24 39 56]
}
