package main

import (
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/expr"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/noise"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/volume"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func TestEveryFrameComesCloserToItsTruth(t *testing.T) {
	ctx, device := t.Context(), must(compute.Open("go", nil))
	defer device.Close()
	t.Chdir(t.TempDir())
	microscope := compute.Chain(filter.Gaussian{Sigma: volume.Iso(1.2)}, noise.Camera{Gain: 2, Offset: 100})
	record := func(path string, frames ...volume.Reader) {
		meta := volume.Metadata{Info: volume.Info{Shape: frames[0].Info().Shape, Type: volume.Uint16}, Frames: len(frames)}
		out := must(tiff.Create(path, meta, nil))
		for i, frame := range frames {
			check(device.RunTo(ctx, must(out.Volume(i, 0)), frame, microscope, nil))
		}
		check(out.Commit(t.Context()))
	}
	bead := must(volume.New[float32](volume.Cube(17)))
	bead.Set(8, 8, 8, 3e5)
	record("bead.tif", bead)
	var truths []volume.Reader
	for seed := range uint64(2) {
		truths = append(truths, must(noise.NewPhantom(volume.Shape{Z: 12, Y: 32, X: 32}, &noise.PhantomOptions{Seed: seed, Peak: 500, Background: 10})))
	}
	record("raw.tif", truths...)

	check(restore(ctx, device, denoise.Anscombe{Gain: 2, Offset: 100}, must(loadPSF(ctx, device, "bead.tif")), "raw.tif", "out.tif"))

	meanSquaredError := func(path string, frame int, toElectrons string) float64 {
		file := must(tiff.Open(path, nil))
		defer file.Close()
		electrons := must(compute.Run[float32](ctx, device, must(file.Volume(frame, 0)), expr.Map{Expr: toElectrons}))
		return must(measure.Compare(ctx, device, truths[frame], electrons, nil)).MSE
	}
	for frame := range truths {
		if before, after := meanSquaredError("raw.tif", frame, "(a-100)/2"), meanSquaredError("out.tif", frame, "a/2"); !(after < before/2) {
			t.Errorf("frame %d: the mean squared error went from %g to %g", frame, before, after)
		}
	}
}
