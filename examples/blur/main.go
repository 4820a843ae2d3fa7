// Blur applies a Gaussian to every channel and time point of a TIFF stack. Neither the
// stack nor the result needs to fit in memory.
//
//	go run ./examples/blur in.tif out.tif
package main

import (
	"context"
	"log"
	"os"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/volume"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: blur IN.tif OUT.tif")
	}
	if err := blur(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func blur(ctx context.Context, from, to string) error {
	in, err := tiff.Open(from, nil)
	if err != nil {
		return err
	}
	defer in.Close()
	meta := in.Metadata()
	meta.Type = volume.Float32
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
			if err := compute.Default().RunTo(ctx, dst, src, filter.Gaussian{Sigma: volume.Iso(2)}, nil); err != nil {
				return err
			}
		}
	}
	return out.Commit(ctx)
}
