package filter

import (
	"fmt"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/pointwise"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// Threshold makes a uint8 mask: 255 where a sample is above Level, and 0 elsewhere and for
// NaN. The comparison is exact for every sample type.
type Threshold struct {
	Level float64
	_     [0]func()
}

// Definition implements compute.Op.
func (t Threshold) Definition() engine.Definition {
	return engine.Define("threshold", func(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		if math.IsNaN(t.Level) {
			return nil, engine.Invalidf("the level is NaN")
		}
		mask, setLevel, err := exactMask(in)
		if err == nil {
			setLevel(t.Level)
		}
		return mask, err
	})
}

// OtsuThreshold is a [Threshold] at the level that measure.Otsu finds for the whole volume.
type OtsuThreshold struct {
	_ [0]func()
}

// Definition implements compute.Op.
func (OtsuThreshold) Definition() engine.Definition { return engine.Define("threshold", buildOtsu) }

func buildOtsu(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	mask, setLevel, err := exactMask(in)
	if err != nil {
		return nil, err
	}
	mask.Prepare = func(job *engine.Job) error {
		if err := job.Hold(in); err != nil {
			return err
		}
		level, err := reduce.Otsu(job, in)
		if err != nil {
			return err
		}
		if math.IsNaN(level) {
			return errNoFiniteSample
		}
		job.Note(fmt.Sprintf("threshold: Otsu's level is %.7g", level))
		setLevel(level)
		return nil
	}
	return mask, nil
}

// maskOn marks the foreground in a mask.
const maskOn = 255

var above = pointwise.Formula{OpenCL: "a > k.x ? 255.0f : 0.0f", Go: func(a, _, _ []float32, k pointwise.Constants) {
	for i, v := range a {
		if a[i] = 0; v > k[0] {
			a[i] = maskOn
		}
	}
}}

// exactMask returns the mask of the samples above a level, and the function that sets the level.
func exactMask(in *engine.Stage) (mask *engine.Stage, setLevel func(float64), err error) {
	if err := engine.RequireReal(in); err != nil {
		return nil, nil, err
	}
	wide := wideType(in.Info.Type)
	if wide == 0 {
		var k pointwise.Constants
		mask, err = engine.Convert(above.Stage("threshold", &k, in), volume.Uint8)
		return mask, func(level float64) {
			if k[0] = float32(level); float64(k[0]) > level {
				k[0] = math.Nextafter32(k[0], float32(math.Inf(-1)))
			}
		}, err
	}
	if in, err = engine.Convert(in, wide); err != nil {
		return nil, nil, err
	}
	var level float64
	mask = &engine.Stage{Name: "threshold", Info: in.Info, Inputs: []*engine.Stage{in}}
	mask.Info.Type = volume.Uint8
	mask.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error { return maskWide(x, out, in[0], level) }
	return mask, func(v float64) { level = v }, nil
}

func maskWide(x *engine.Exec, out, in engine.Tile, level float64) error {
	all := engine.Int(0) // the level is below the type's range
	if in.Type == volume.Uint64 && level < 0 || in.Type == volume.Int64 && level < math.MinInt64 {
		all = 1
	}
	if in.Type.IsInteger() {
		level = math.Floor(level)
	}
	limit, count := engine.ConvertValue(level, in.Type), out.Shape().Len()
	switch {
	case !x.Go:
		program, grid := pointwise.Layout(x, engine.NewProgram("exact.cl").Type("IN", in.Type), count)
		return x.Launch(program, "above", grid, in, out, engine.Int(count), limit, all)
	case in.Type == volume.Int64:
		return maskInGo[int64](x, out, in, limit, all == 1)
	case in.Type == volume.Uint64:
		return maskInGo[uint64](x, out, in, limit, all == 1)
	}
	return maskInGo[float64](x, out, in, limit, all == 1)
}

func maskInGo[T engine.Real](x *engine.Exec, out, in engine.Tile, limit engine.Value, all bool) error {
	level := engine.FromBytes[T](limit)[0]
	return mapSamples(x, out, in, in, func(v, _ T) uint8 {
		if all || v > level {
			return maskOn
		}
		return 0
	})
}
