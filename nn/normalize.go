package nn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// Normalized is the operation that runs a network on intensities that are scaled
// as they were in its training. Each channel is measured on its own, over the whole
// volume, and must be finite. A constant channel becomes 0.
type Normalized struct {
	Network *Network
	// Low and High are the percentiles that become 0 and 1. Nothing is clipped. If
	// both are 0, they are 1 and 99.8.
	Low, High float64
	// ZScore instead gives each channel a mean of 0 and a standard deviation of 1.
	ZScore bool
	// Restore scales the result back to the input's intensities, as suits a denoiser.
	// The network must have one input channel, or as many as it has outputs.
	Restore bool
	_       [0]func()
}

// Definition implements compute.Op.
func (n Normalized) Definition() engine.Definition { return engine.Define("infer", n.build) }

func (n Normalized) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	if _, err := n.Network.channelShape(in); err != nil {
		return nil, err
	}
	inputs, outputs := n.Network.Channels()
	switch given := n.Low != 0 || n.High != 0; {
	case given && n.ZScore:
		return nil, engine.Invalidf("percentiles do not apply to a z-score")
	case !given:
		n.Low, n.High = 1, 99.8
	case !(n.Low >= 0 && n.Low < n.High && n.High <= 100):
		return nil, engine.Invalidf("the percentiles, %g and %g, must rise from 0 to 100", n.Low, n.High)
	}
	if n.Restore && inputs != 1 && inputs != outputs {
		return nil, engine.Invalidf("intensities cannot be restored from %d input channels to %d outputs", inputs, outputs)
	}
	forth, back := make([]factors, inputs), make([]factors, inputs)
	normalized, err := rescaled(in, inputs, forth)
	if err != nil {
		return nil, err
	}
	normalized.Prepare = func(job *engine.Job) error {
		if err := job.Hold(in); err != nil {
			return err
		}
		for c := range inputs {
			channel, err := Channel{Index: c, Of: inputs}.build(d, in)
			if err != nil {
				return err
			}
			zero, unit, err := n.measure(job, channel)
			if err != nil {
				return fmt.Errorf("normalising channel %d: %w", c, err)
			}
			forth[c], back[c] = factors{1 / cmp.Or(unit, 1), -zero / cmp.Or(unit, 1), 1}, factors{unit, zero, 1}
		}
		return nil
	}
	out, err := n.Network.build(d, normalized)
	if err != nil || !n.Restore {
		return out, err
	}
	return rescaled(out, outputs, back)
}

// measure returns the intensity that becomes 0, and the step that becomes 1. That is
// 0 only for a constant channel.
func (n Normalized) measure(job *engine.Job, channel *engine.Stage) (zero, unit float64, err error) {
	summary, err := reduce.Summarize(job, channel)
	if err = cmp.Or(err, summary.Refusal()); err != nil || summary.Min == summary.Max {
		return summary.Min, 0, err
	}
	if zero = summary.Mean(); n.ZScore {
		squares, err := reduce.Products(job, channel, channel, zero, zero)
		return zero, math.Sqrt(squares.Mean()), err
	}
	levels, err := reduce.Percentiles(job, channel, n.Low, n.High)
	if err != nil {
		return 0, 0, err
	}
	if levels[0] == levels[1] {
		return 0, 0, engine.Invalidf("percentiles %g and %g are both %g: choose a wider pair", n.Low, n.High, levels[0])
	}
	return levels[0], levels[1] - levels[0], nil
}

// rescaled returns the stage that applies factors, which may be filled in later, to so
// many channels.
func rescaled(in *engine.Stage, channels int, list []factors) (*engine.Stage, error) {
	in, err := engine.Convert(in, volume.Float32)
	if err != nil {
		return nil, err
	}
	stage := &engine.Stage{Name: "infer", Info: in.Info, Inputs: []*engine.Stage{in}, Expand: wholePlanes(channels)}
	stage.Scratch = func([]volume.Box, volume.Box) []int64 { return []int64{12 * int64(channels)} }
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		op, box := &pointwise{factors: list, channels: channels}, voxelsOf(out.Box, channels)
		weights, err := engine.Table(x, op.pack(nil, x.Traits))
		if err != nil {
			return err
		}
		return op.run(executor{x, weights}, []view{viewOf(in[0].Buffer, box, channels)}, viewOf(out.Buffer, box, channels))
	}
	return stage, nil
}
