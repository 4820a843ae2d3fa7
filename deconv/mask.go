package deconv

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

func maskStage(mask volume.Reader, shape volume.Shape) (*engine.Stage, error) {
	stage, err := engine.Source(mask)
	if err == nil {
		stage, err = engine.Convert(stage, volume.Float32)
	}
	if err != nil {
		return nil, fmt.Errorf("mask: %w", err)
	}
	if stage.Info.Shape != shape {
		return nil, engine.Invalidf("the mask has shape %v, and the image %v", stage.Info.Shape, shape)
	}
	return stage, nil
}

// refuseEmptyMask keeps the first estimate from passing for a result. mask may be nil.
func refuseEmptyMask(job *engine.Job, mask *engine.Stage) error {
	if mask == nil {
		return nil
	}
	summary, err := reduce.Summarize(job, mask)
	if err == nil && summary.NonFinite == 0 && summary.Min == 0 && summary.Max == 0 {
		return engine.Invalidf("the mask is zero everywhere, which leaves nothing to fit")
	}
	return err
}

// keepWhere returns values, with fill wherever mask is zero.
func keepWhere(mask, values *engine.Stage, fill float32) *engine.Stage {
	run := func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		count := out.Shape().Len()
		if !x.Go {
			return x.Launch(helpers(), "keep_where", engine.Line(count, helperGroup), out, in[1], in[0], engine.Int(count), engine.Float(fill))
		}
		dst, keep, src := engine.Samples[float32](out.Buffer), engine.Samples[float32](in[0].Buffer), engine.Samples[float32](in[1].Buffer)
		return x.Parallel(count, func(first, end int) {
			for i := first; i < end; i++ {
				if dst[i] = src[i]; keep[i] == 0 {
					dst[i] = fill
				}
			}
		})
	}
	return &engine.Stage{Name: solverName, Info: values.Info, Inputs: []*engine.Stage{mask, values}, Run: run}
}
