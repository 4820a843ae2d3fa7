package compute_test

import (
	"context"
	"fmt"
	"log"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/volume"
)

func ExampleRun() {
	counts := &volume.Volume[uint16]{Shape: volume.Shape{Z: 1, Y: 1, X: 6}, Data: []uint16{10, 10, 999, 10, 40, 40}}
	// One upload and one download: the median's result stays on the device.
	clean := compute.Chain(filter.Median{Size: volume.Shape{X: 3}}, filter.Mean{Size: volume.Shape{X: 3}})
	out, err := compute.Run[float32](context.Background(), compute.Default(), counts, clean)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Data)
	// Output: [10 10 20 30 40 40]
}

func ExampleDevice_RunTo() {
	src := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 1, X: 4}, Data: []float32{-3, 0.5, 1.5, 70000}}
	dst, err := volume.New[uint16](src.Shape)
	if err != nil {
		log.Fatal(err)
	}
	var report compute.Report
	if err := compute.Default().RunTo(context.Background(), dst, src, compute.Chain(), &compute.RunOptions{Report: &report}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dst.Data, report.Clipped, "clipped")
	// Output: [0 0 2 65535] 2 clipped
}

func ExampleUpload() {
	ctx, device := context.Background(), compute.Default()
	line := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 1, X: 5}, Data: []float32{0, 0, 15, 0, 0}}
	array, err := compute.Upload[float32](ctx, device, line)
	if err != nil {
		log.Fatal(err)
	}
	defer array.Close()
	for _, size := range []int{3, 5} {
		out, err := compute.Run[float32](ctx, device, array, filter.Mean{Size: volume.Shape{X: size}})
		if err != nil {
			log.Print(err)
			return
		}
		fmt.Println(out.Data)
	}
	// Output:
	// [0 5 5 5 0]
	// [3 3 3 3 3]
}

// The "go" device needs no driver. Memory is its budget, which runs are tiled to fit.
func ExampleOpen() {
	device, err := compute.Open("go", &compute.OpenOptions{Memory: 64 << 20})
	if err != nil {
		log.Fatal(err)
	}
	defer device.Close()
	fmt.Println(device.Info().Kind, device.Memory().Budget>>20, "MiB")
	// Output: go 64 MiB
}

// A plan describes the result before there is a destination for it.
func ExampleDevice_Plan() {
	src := compute.Blank{Shape: volume.Shape{Z: 10, Y: 512, X: 512}, Spacing: volume.Vec{Z: 0.5, Y: 0.1, X: 0.1}}
	halve := filter.Gaussian{Sigma: volume.Iso(1), Stride: volume.Shape{Y: 2, X: 2}}
	plan, err := compute.Default().Plan(context.Background(), src, halve)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Output.Shape, plan.Output.Type, plan.Output.Spacing)
	// Output: 10×256×256 float32 {0.5 0.2 0.2}
}

// An empty chain only converts the samples.
func ExampleChain() {
	counts := &volume.Volume[uint8]{Shape: volume.Shape{Z: 1, Y: 1, X: 3}, Data: []uint8{1, 2, 255}}
	out, err := compute.Run[float32](context.Background(), compute.Default(), counts, compute.Chain())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", out.Data)
	// Output: [1.0 2.0 255.0]
}
