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
