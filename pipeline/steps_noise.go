package pipeline

import (
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/noise"
	"github.com/voxcl/voxcl/volume"
)

func noiseSteps() []step.Step {
	return []step.Step{{
		Name: "camera", Summary: "Add a camera's photon and read noise", DefineStack: cameraStep,
		Example: "--gain 2.2 --offset 100 --read-noise 1.6 --dtype uint16",
		Help: `The result is gain * (Poisson(exposure * input) + read noise) + offset. Each
channel and time point gets its own noise, and the same seed gives the same image
on every device. The files of a batch share the seed.`,
	}}
}

func cameraStep(p *step.Params) step.BuildStack {
	exposure := p.Float("exposure", "1", "photoelectrons for an input of 1")
	gain := p.Float("gain", "1", "counts per electron")
	offset := p.Float("offset", "0", "the count in the dark")
	readNoise := p.Float("read-noise", "0", "its standard deviation, in electrons")
	seed := p.Int("seed", "0", "chooses the noise")
	return func(in *step.Input, stack step.Stack) (step.Stack, error) {
		if *exposure <= 0 || *gain <= 0 {
			return stack, step.Invalidf("--exposure and --gain must be above 0")
		}
		noisy := stack
		noisy.Volume = func(frame, channel int) (volume.Reader, error) {
			src, err := stack.Volume(frame, channel)
			if err != nil {
				return nil, err
			}
			// Counting in the upper half keeps neighbouring seeds from sharing any noise.
			own := uint64(*seed) + uint64(frame*stack.Channels+channel)<<32
			return in.Apply(src, noise.Camera{Exposure: *exposure, Gain: *gain, Offset: *offset, ReadNoise: *readNoise, Seed: own})
		}
		return noisy, nil
	}
}
