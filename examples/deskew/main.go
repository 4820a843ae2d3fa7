// Deskew straightens a light-sheet stack of any size within a fixed budget of device
// memory, and writes it as OME-Zarr. The TIFF file must record its voxel size.
//
//	go run ./examples/deskew -angle 31.5 -mib 512 in.tif out.zarr
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/zarr"
)

func main() {
	angle := flag.Float64("angle", 30, "between the sheet and the coverslip, in degrees")
	mebibytes := flag.Int64("mib", 512, "the budget of device memory, in MiB")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: deskew [-angle DEGREES] [-mib BUDGET] IN.tif OUT.zarr")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	device, err := compute.Open("auto", &compute.OpenOptions{Memory: *mebibytes << 20})
	if err != nil {
		log.Fatal(err)
	}
	defer device.Close()
	if err := deskew(ctx, device, transforms.Deskew{Angle: *angle}, flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}

func deskew(ctx context.Context, device *compute.Device, op transforms.Deskew, from, to string) error {
	in, err := tiff.Open(from, nil)
	if err != nil {
		return err
	}
	defer in.Close()

	// The plan gives the result's shape and voxel size, without reading a sample.
	first, err := in.Volume(0, 0)
	if err != nil {
		return err
	}
	plan, err := device.Plan(ctx, first, op)
	if err != nil {
		return err
	}
	log.Printf("%v becomes %v, in %d tiles on %v", first.Info().Shape, plan.Output.Shape, plan.Tiles, device.Info())
	meta := in.Metadata()
	meta.Shape, meta.Spacing = plan.Output.Shape, plan.Output.Spacing
	out, err := zarr.Create(to, meta, nil)
	if err != nil {
		return err
	}
	defer out.Close() // discards the image unless it was committed

	for frame := range meta.Frames {
		for channel := range meta.Channels {
			src, err := in.Volume(frame, channel)
			if err != nil {
				return err
			}
			dst, err := out.Volume(frame, channel)
			if err != nil {
				return err
			}
			if err := device.RunTo(ctx, dst, src, op, nil); err != nil {
				return err
			}
		}
	}
	return out.Commit(ctx)
}
