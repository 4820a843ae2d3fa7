package spectral

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
)

// Hazard reads an input, for [engine.Stage.Prepare]. It returns as hazard the reason
// why a transform would spoil all of it: a NaN, an infinity, or values whose sums
// overflow. fill is the value that pads it, and gain that of the kernel, or 1.
func Hazard(job *engine.Job, in *engine.Stage, fill, gain float64) (hazard, err error) {
	largest := math.Ldexp(1, 8*in.Info.Type.Size())
	if !in.Info.Type.IsInteger() {
		if err := job.Hold(in); err != nil {
			return nil, err
		}
		summary, err := reduce.Summarize(job, in)
		if err != nil || summary.NonFinite > 0 {
			return summary.Refusal(), err
		}
		largest = max(summary.Max, -summary.Min)
	}
	if math.IsNaN(fill) {
		return engine.Invalidf("the fill value is NaN, which an FFT would spread"), nil
	}
	if largest = max(largest, math.Abs(fill)); largest*max(gain, 1)*engine.MaxTileSamples > math.MaxFloat32 {
		return engine.Invalidf("values of up to %.3g could overflow float32 in an FFT", largest*max(gain, 1)), nil
	}
	return nil, nil
}

// RequireSafe fails if there is a [Hazard].
func RequireSafe(job *engine.Job, in *engine.Stage, fill, gain float64) error {
	hazard, err := Hazard(job, in, fill, gain)
	if err != nil {
		return err
	}
	return hazard
}
