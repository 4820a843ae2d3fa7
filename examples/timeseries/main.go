// Timeseries denoises and deconvolves every channel and time point of a TIFF stack, with
// the image of a bead as the PSF. Each volume stays on the device between the two.
//
//	go run ./examples/timeseries -gain 2.2 -offset 100 bead.tif in.tif out.tif
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/deconv"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/volume"
)

func main() {
	var camera denoise.Anscombe
	flag.Float64Var(&camera.Gain, "gain", 1, "the camera's counts per electron")
	flag.Float64Var(&camera.Offset, "offset", 0, "the camera's count in the dark")
	if flag.Parse(); flag.NArg() != 3 {
		log.Fatal("usage: timeseries [-gain G] [-offset O] BEAD.tif IN.tif OUT.tif")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	psf, err := loadPSF(ctx, compute.Default(), flag.Arg(0))
	if err == nil {
		err = restore(ctx, compute.Default(), camera, psf, flag.Arg(1), flag.Arg(2))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func loadPSF(ctx context.Context, device *compute.Device, path string) (*volume.Volume[float32], error) {
	file, err := tiff.Open(path, nil)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stored, err := file.Volume(0, 0)
	if err != nil {
		return nil, err
	}
	bead, err := compute.Run[float32](ctx, device, stored, compute.Chain()) // converts any sample type
	if err != nil {
		return nil, err
	}
	psf, notes, err := deconv.CleanPSF(bead)
	for _, note := range notes {
		log.Printf("%s: %s", path, note)
	}
	return psf, err
}

func restore(ctx context.Context, device *compute.Device, camera denoise.Anscombe, psf *volume.Volume[float32], from, to string) error {
	op := compute.Chain(
		camera, denoise.DCT{}, denoise.InverseAnscombe(camera),
		deconv.RichardsonLucy{PSF: psf, Background: camera.Offset, Iterations: 15},
	)
	in, err := tiff.Open(from, nil)
	if err != nil {
		return err
	}
	defer in.Close()
	meta := in.Metadata()
	meta.Type = volume.Float32 // deconvolved peaks may not fit the camera's type
	out, err := tiff.Create(to, meta, nil)
	if err != nil {
		return err
	}
	defer out.Close() // discards the file unless it was committed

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
			var report compute.Report
			if err := device.RunTo(ctx, dst, src, op, &compute.RunOptions{Report: &report}); err != nil {
				return fmt.Errorf("frame %d, channel %d: %w", frame, channel, err)
			}
			for _, note := range report.Notes {
				log.Printf("frame %d, channel %d: %s", frame, channel, note)
			}
		}
	}
	return out.Commit(ctx)
}
