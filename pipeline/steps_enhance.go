package pipeline

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

// enhanceSteps are the filters that are built from the window filters, and those that map intensities.
func enhanceSteps() []step.Step {
	return []step.Step{
		{Name: "laplacian", Summary: "Take the Laplacian, or the Laplacian of a Gaussian", Example: "--sigma 0.2um", Help: derivativeHelp, Define: laplacianStep},
		{Name: "gradient", Summary: "Take the gradient magnitude of a Gaussian blur", Example: "--sigma 1.5", Help: derivativeHelp, Define: gradientStep},
		{Name: "dog", Summary: "Band-pass with a difference of Gaussians", Example: "--sigma 1 --high-sigma 5", Help: "The result is float32, and has both signs.", Define: dogStep},
		{Name: "unsharp", Summary: "Sharpen with an unsharp mask", Example: "--sigma 2 --amount 0.6", Help: "The result is float32, and is not clipped.", Define: unsharpStep},
		morphologyStep("opening", "Remove bright details smaller than a box", func(o filter.Opening) compute.Op { return o }),
		morphologyStep("closing", "Remove dark details smaller than a box", func(o filter.Opening) compute.Op { return filter.Closing(o) }),
		{
			Name: "tophat", Summary: "Subtract the background with a top-hat filter", Example: "--size 1,51,51", Define: tophatStep,
			Help: "The background is the opening with a box, which should be larger than the\nobjects. " + keepsType,
		},
		{
			Name: "normalize", Summary: "Map two percentiles to 0 and 1", Example: "--low 3 --clip", Define: normalizeStep,
			Help: "The percentiles are exact, and those of each channel and time point. The result\nis float32.",
		},
		{
			Name: "threshold", Summary: "Make a mask of the samples above a level", Example: "--level 500", Define: thresholdStep,
			Help: "The result is uint8: 255 above the level, and 0 elsewhere.",
		},
	}
}

const derivativeHelp = "Derivatives are per voxel. The result is float32."

func laplacianStep(p *step.Params) step.Build {
	sigma := p.Voxels("sigma", "", "the Gaussian's standard deviation (default none: second differences)")
	edge, fill := p.Edge(volume.Reflect)
	return func(*step.Input) (compute.Op, error) {
		if *sigma == (volume.Vec{}) {
			return filter.Laplacian{Edge: *edge, Fill: *fill}, nil
		}
		return filter.LaplacianOfGaussian{Sigma: *sigma, Edge: *edge, Fill: *fill}, nil
	}
}

func gradientStep(p *step.Params) step.Build {
	sigma := p.Voxels("sigma", "1", "the Gaussian's standard deviation")
	edge, fill := p.Edge(volume.Reflect)
	return func(*step.Input) (compute.Op, error) {
		return filter.GradientMagnitude{Sigma: *sigma, Edge: *edge, Fill: *fill}, nil
	}
}

func dogStep(p *step.Params) step.Build {
	low := p.Voxels("sigma", step.Required, "the standard deviation of the narrower blur")
	high := p.Voxels("high-sigma", "", "that of the wider blur, which is subtracted (default 1.6 times --sigma)")
	edge, fill := p.Edge(volume.Reflect)
	return func(*step.Input) (compute.Op, error) {
		return filter.DifferenceOfGaussians{Sigma: *low, HighSigma: *high, Edge: *edge, Fill: *fill}, positive(p, "high-sigma", *high)
	}
}

func unsharpStep(p *step.Params) step.Build {
	sigma := p.Voxels("sigma", step.Required, "the blur's standard deviation")
	amount := p.Float("amount", "1", "how much of the difference from the blur to add")
	edge, fill := p.Edge(volume.Reflect)
	return func(*step.Input) (compute.Op, error) {
		return filter.Unsharp{Sigma: *sigma, Amount: *amount, Edge: *edge, Fill: *fill}, positive(p, "amount", *amount)
	}
}

func morphologyStep(name, summary string, op func(filter.Opening) compute.Op) step.Step {
	return step.Step{Name: name, Summary: summary, Help: keepsType, Example: "--size 1,3,3", Define: func(p *step.Params) step.Build {
		size := p.Window("size", step.Required, "the box's size")
		edge, fill := p.Edge(volume.Reflect)
		return func(*step.Input) (compute.Op, error) {
			return op(filter.Opening{Size: *size, Edge: *edge, Fill: *fill}), nil
		}
	}}
}

func tophatStep(p *step.Params) step.Build {
	size := p.Window("size", step.Required, "the box's size")
	dark := p.Bool("dark", "find dark objects on a bright background: the closing minus the image")
	edge, fill := p.Edge(volume.Reflect)
	return func(*step.Input) (compute.Op, error) {
		return filter.TopHat{Size: *size, Dark: *dark, Edge: *edge, Fill: *fill}, nil
	}
}

func normalizeStep(p *step.Params) step.Build {
	low := p.Float("low", "1", "the percentile that becomes 0")
	high := p.Float("high", "99.8", "the percentile that becomes 1")
	clip := p.Bool("clip", "limit the result to the range from 0 to 1")
	return func(*step.Input) (compute.Op, error) {
		return filter.Normalize{Low: *low, High: *high, Clip: *clip}, positive(p, "high", *high)
	}
}

func thresholdStep(p *step.Params) step.Build {
	level := p.Float("level", "", "the level (default Otsu's, for each channel and time point)")
	return func(*step.Input) (compute.Op, error) {
		if p.Given("level") {
			return filter.Threshold{Level: *level}, nil
		}
		return filter.OtsuThreshold{}, nil
	}
}
