package filter

import (
	"cmp"
	"fmt"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/pointwise"
	"github.com/voxcl/voxcl/internal/reduce"
)

// Normalize maps two percentiles of the whole volume's finite samples to 0 and 1, linearly.
// If they are equal, it divides by the whole range of the samples instead, so that a flat
// image becomes 0. The result is float32.
type Normalize struct {
	// Low and High are percentiles, as numpy.percentile defines them. If both are 0, they
	// are 1 and 99.8.
	Low, High float64
	// Clip limits the result to [0, 1].
	Clip bool
	_    [0]func()
}

// Definition implements compute.Op.
func (n Normalize) Definition() engine.Definition { return engine.Define("normalize", n.build) }

func (n Normalize) build(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	if n.Low == 0 && n.High == 0 {
		n.Low, n.High = 1, 99.8
	}
	if !(0 <= n.Low && n.Low < n.High && n.High <= 100) {
		return nil, engine.Invalidf("the percentiles, %v and %v, must rise and lie from 0 to 100", n.Low, n.High)
	}
	if err := engine.RequireReal(in); err != nil {
		return nil, err
	}
	k := pointwise.Constants{2: float32(math.Inf(-1)), 3: float32(math.Inf(1))}
	if n.Clip {
		k[2], k[3] = 0, 1
	}
	// A wide type loses its offset before it is narrowed.
	shift, narrow := reduce.Scaling{Scale: 1}, in
	if !reduce.FitsFloat32(in.Info.Type) {
		narrow = shift.Stage("normalize", in)
	}
	stage := normalized.Stage("normalize", &k, narrow)
	stage.Prepare = func(job *engine.Job) error {
		low, span, err := n.levels(job, in)
		if k[0], k[1] = float32(low), float32(span); err == nil && !(k[1] > 0 && math.Abs(low)+span <= math.MaxFloat32) {
			return engine.Invalidf("the levels, %g to %g, do not fit float32", low, low+span)
		}
		if narrow != in {
			shift.Centre, k[0] = low, 0
		}
		return err
	}
	return stage, nil
}

func (n Normalize) levels(job *engine.Job, in *engine.Stage) (low, span float64, err error) {
	if err := job.Hold(in); err != nil {
		return 0, 0, err
	}
	levels, err := reduce.Percentiles(job, in, n.Low, n.High)
	if err != nil {
		return 0, 0, err
	}
	if low, span = levels[0], levels[1]-levels[0]; math.IsNaN(low) {
		return 0, 0, errNoFiniteSample
	}
	if span > 0 {
		job.Note(fmt.Sprintf("normalize: %.7g becomes 0 and %.7g becomes 1", low, levels[1]))
		return low, span, nil
	}
	summary, err := reduce.Summarize(job, in)
	span = cmp.Or(summary.Max-summary.Min, 1)
	job.Note(fmt.Sprintf("normalize: both percentiles are %.7g, which becomes 0; %.7g becomes 1", low, low+span))
	return low, span, err
}

var errNoFiniteSample = engine.NotFiniteError("every sample is NaN or infinite")

// The comparisons keep a NaN.
var normalized = pointwise.Formula{
	OpenCL: "(a = (a - k.x) / k.y, a < k.z ? k.z : a > k.w ? k.w : a)",
	Go: func(a, _, _ []float32, k pointwise.Constants) {
		for i, v := range a {
			a[i] = min(max((v-k[0])/k[1], k[2]), k[3])
		}
	},
}
