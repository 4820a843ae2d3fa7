package pipeline

import (
	"cmp"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

func denoiseSteps() []step.Step {
	return []step.Step{
		denoiserStep("nlm", "Denoise by non-local means", "--patch-radius 1,2,2 --search-radius 2,5,5", nlmStep,
			`Each voxel becomes a mean over its search window, in which a voxel counts more
the more its patch resembles the centre's.`),
		denoiserStep("bilateral", "Denoise with a blur that stops at edges", "--sigma-space 0.2um", bilateralStep,
			"Neighbours count less the further they are, in space and in value."),
		denoiserStep("tv", "Denoise by total variation", "--weight 20", tvStep,
			`This is scikit-image's denoise_tv_chambolle with eps=0, on unscaled counts. It
refuses NaN and infinite samples.`),
		denoiserStep("dct", "Denoise by sliding-DCT thresholding", "--block 2,8,8", dctStep,
			"Every block loses the coefficients of its cosine transform that noise explains."),
		{
			Name: "anscombe", Summary: "Make photon noise the same at all intensities", Example: "--gain 2.2 --offset 100 --read-noise 1.5",
			Help: "The generalised Anscombe transform. The result is float32, with noise of about 1.",
			Define: func(p *step.Params) step.Build {
				camera := declareCamera(p, "1", gainHelp)
				return func(*step.Input) (compute.Op, error) { return camera(), positive(p, "gain", camera().Gain) }
			},
		},
		{
			Name: "inverse-anscombe", Summary: "Turn a denoised result of anscombe back into counts", Example: "--gain 2.2 --offset 100 --read-noise 1.5",
			Help: "The inverse is unbiased for denoised images. The result is float32.",
			Define: func(p *step.Params) step.Build {
				camera := declareCamera(p, "1", gainHelp)
				return func(*step.Input) (compute.Op, error) {
					return denoise.InverseAnscombe(camera()), positive(p, "gain", camera().Gain)
				}
			},
		},
	}
}

const (
	gainHelp     = "the camera's counts per electron"
	denoiserHelp = `

With no parameters, the strength follows from the noise, which is estimated for
each channel and time point. With --gain, the work is done between anscombe and
inverse-anscombe, and strengths are in units of the photon noise. The result is
float32.`
)

func declareCamera(p *step.Params, standardGain, gainHelp string) func() denoise.Anscombe {
	gain := p.Float("gain", standardGain, gainHelp)
	offset := p.Float("offset", "0", "the camera's count in the dark")
	readNoise := p.Float("read-noise", "0", "the camera's read noise, in electrons")
	return func() denoise.Anscombe { return denoise.Anscombe{Gain: *gain, Offset: *offset, ReadNoise: *readNoise} }
}

// denoiserStep adds the camera's parameters to a denoiser's own.
func denoiserStep(name, summary, example string, define func(*step.Params) step.Build, help string) step.Step {
	return step.Step{Name: name, Summary: summary, Example: example, Help: help + denoiserHelp, Define: func(p *step.Params) step.Build {
		build, camera := define(p), declareCamera(p, "", gainHelp+", for photon noise")
		return func(in *step.Input) (compute.Op, error) {
			op, err := build(in)
			switch {
			case p.Given("gain"):
				op = compute.Chain(camera(), op, denoise.InverseAnscombe(camera()))
			case p.Given("offset") || p.Given("read-noise"):
				return nil, step.Invalidf("--offset and --read-noise need --gain")
			}
			return op, cmp.Or(err, positive(p, "gain", camera().Gain))
		}
	}}
}

func nlmStep(p *step.Params) step.Build {
	h := p.Float("h", "", "the strength, in the image's units (default 0.9 times the noise)")
	sigma := p.Float("sigma", "", "the noise's standard deviation (default 0 with --h, else estimated)")
	patch := p.Radius("patch-radius", "", "how far the compared patches reach (default 1, or 2 in 2-D)")
	search := p.Radius("search-radius", "", "how far to look for similar patches (default 3, or 7 in 2-D)")
	edge, fill := p.Edge(volume.Reflect)
	return func(*step.Input) (compute.Op, error) {
		return denoise.NLM{H: *h, Sigma: *sigma, PatchRadius: *patch, SearchRadius: *search, Edge: *edge, Fill: *fill},
			cmp.Or(positive(p, "h", *h), positive(p, "sigma", cmp.Or(*sigma, *h)), positive(p, "patch-radius", *patch), positive(p, "search-radius", *search))
	}
}

func bilateralStep(p *step.Params) step.Build {
	radius := p.Radius("radius", "", "how far the window reaches (default twice --sigma-space)")
	space := p.Voxels("sigma-space", "", "the blur's standard deviation (default half of --radius, else 1, or 1.5 in 2-D)")
	intensity := p.Float("sigma-range", "", "the same for differences in value (default 2.5 times the noise)")
	edge, fill := p.Edge(volume.Reflect)
	return func(*step.Input) (compute.Op, error) {
		return denoise.Bilateral{Radius: *radius, SigmaSpace: *space, SigmaRange: *intensity, Edge: *edge, Fill: *fill},
			cmp.Or(positive(p, "radius", *radius), positive(p, "sigma-space", *space), positive(p, "sigma-range", *intensity))
	}
}

func tvStep(p *step.Params) step.Build {
	weight := p.Float("weight", "", "the strength, in the image's units (default 0.55 times the noise, or 0.67 in 2-D)")
	iterations := p.Int("iterations", "50", "the number of iterations")
	return func(*step.Input) (compute.Op, error) {
		return denoise.TV{Weight: *weight, Iterations: *iterations}, cmp.Or(positive(p, "weight", *weight), positive(p, "iterations", *iterations))
	}
}

func dctStep(p *step.Params) step.Build {
	sigma := p.Float("sigma", "", "the noise's standard deviation (default estimated)")
	block := p.Window("block", "", "the size of the blocks (default 4, or 8 in 2-D)")
	edge, fill := p.Edge(volume.Reflect)
	return func(*step.Input) (compute.Op, error) {
		return denoise.DCT{Sigma: *sigma, Block: *block, Edge: *edge, Fill: *fill}, positive(p, "sigma", *sigma)
	}
}
