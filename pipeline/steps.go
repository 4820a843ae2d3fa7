package pipeline

import (
	"slices"

	"github.com/voxcl/voxcl/internal/step"
)

// table lists every step, in the order of the help and the reference.
func table() []step.Step {
	return slices.Concat[[]step.Step](
		filterSteps(),
		enhanceSteps(),
		fftSteps(),
		transformsSteps(),
		deconvSteps(),
		exprSteps(),
		noiseSteps(),
		denoiseSteps(),
		measureSteps(),
		networkSteps(),
		statsSteps(),
	)
}

// positive refuses a 0 that the user gave, which the operation would take for its default.
func positive[T comparable](p *step.Params, name string, value T) error {
	if zero := new(T); p.Given(name) && value == *zero {
		return step.Invalidf("--%s must be above 0", name)
	}
	return nil
}
