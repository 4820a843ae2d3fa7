package pipeline

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/onnx"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/nn"
	"github.com/voxcl/voxcl/volume"
)

func networkSteps() []step.Step {
	return []step.Step{{
		Name: "infer", Summary: "Run a neural network from an ONNX file", Example: "--model denoiser.onnx --normalize percentile --restore",
		Help: `The model must be fully convolutional, such as a U-Net. A 2-D model runs plane by
plane. A model with one input channel treats each channel alone; one with more
takes them all together. The result has the model's output channels, as float32.

The model gets the intensities as they are, unless it is asked to normalise them,
each channel and time point on its own. Use what the model was trained with.`,
		DefineStack: inferStep,
	}}
}

func inferStep(p *step.Params) step.BuildStack {
	model := p.File("model", step.Required, "the ONNX file", onnx.WeightFiles)
	chosen := p.Numbers("channels", "", "the channels that the model gets, in order, counted from 0 (default: all)", 0)
	normalized := normalizeParams(p)
	return func(in *step.Input, stack step.Stack) (step.Stack, error) {
		network, err := step.Once(in, *model, func() (*nn.Network, error) { return nn.Load(*model) })
		if err != nil {
			return stack, err
		}
		op, err := normalized(network)
		if err != nil {
			return stack, err
		}
		if _, scaled := op.(nn.Normalized); scaled && !p.Given("restore") {
			in.Notef("the result is on the model's scale, not the input's; --restore scales it back")
		}
		inputs, outputs := network.Channels()
		sources, err := chooseChannels(*chosen, stack.Channels)
		if err != nil {
			return stack, err
		}
		if inputs != 1 && inputs != len(sources) {
			return stack, step.Invalidf("the model takes %d channels and would get %d; --channels chooses among the image's", inputs, len(sources))
		}
		result := stack
		result.Channels, result.ChannelNames = len(sources)/inputs*outputs, nil
		if inputs == outputs && stack.ChannelNames != nil {
			for _, source := range sources {
				result.ChannelNames = append(result.ChannelNames, stack.ChannelNames[source])
			}
		}
		together := func(frame, first int) (_ volume.Reader, err error) {
			volumes := make([]volume.Reader, inputs)
			for i := range volumes {
				if volumes[i], err = stack.Volume(frame, sources[first/outputs*inputs+i]); err != nil {
					return nil, err
				}
			}
			return in.Apply(volumes[0], compute.Chain(nn.Stack{With: volumes[1:]}, op))
		}
		if result.Volume = together; outputs == 1 {
			return result, nil
		}
		result.Joint = &step.Joint{Channels: outputs, Volume: together}
		result.Volume = func(frame, channel int) (volume.Reader, error) {
			all, err := together(frame, channel-channel%outputs)
			if err != nil {
				return nil, err
			}
			return in.Apply(all, nn.Channel{Index: channel % outputs, Of: outputs})
		}
		return result, nil
	}
}

func normalizeParams(p *step.Params) func(*nn.Network) (compute.Op, error) {
	method := p.Choice("normalize", "none", "how intensities are scaled for the model", "none", "percentile", "zscore")
	percentiles := p.Numbers("percentiles", "1,99.8", "the percentiles that become 0 and 1", 2)
	restore := p.Bool("restore", "scale the result back to the input's intensities")
	return func(network *nn.Network) (compute.Op, error) {
		switch low, high := (*percentiles)[0], (*percentiles)[1]; {
		case *method == "percentile" && low >= high:
			return nil, step.Invalidf("--percentiles must rise")
		case *method == "percentile":
			return nn.Normalized{Network: network, Low: low, High: high, Restore: *restore}, nil
		case p.Given("percentiles"):
			return nil, step.Invalidf("--percentiles needs --normalize percentile")
		case *method == "zscore":
			return nn.Normalized{Network: network, ZScore: true, Restore: *restore}, nil
		case *restore:
			return nil, step.Invalidf("--restore needs --normalize")
		}
		return network, nil
	}
}

// chooseChannels checks a list of channels. An empty one means all.
func chooseChannels(chosen []float64, count int) (channels []int, err error) {
	for _, c := range chosen {
		if c < 0 || c >= float64(count) || c != float64(int(c)) {
			return nil, step.Invalidf("--channels names %g, and the image has channels 0 to %d", c, count-1)
		}
		channels = append(channels, int(c))
	}
	for c := 0; c < count && len(chosen) == 0; c++ {
		channels = append(channels, c)
	}
	return channels, nil
}
