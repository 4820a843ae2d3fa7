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
