package pipeline

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/stats"
)

func statsSteps() []step.Step {
	return []step.Step{{
		Name: "segment", Summary: "Label voxels by a Gaussian mixture of their intensities", Example: "--classes 3", Define: segmentStep,
		Help: `The result is uint8, from 0 for the darkest class. Each channel and time point gets
its own fit, whose classes and thresholds are printed. Smooth a noisy image first.`,
	}}
}

func segmentStep(p *step.Params) step.Build {
	classes := p.Int("classes", "2", "the number of Gaussians, 2 to 16")
	return func(*step.Input) (compute.Op, error) {
		if *classes == 0 {
			return nil, step.Invalidf("--classes cannot be 0")
		}
		return stats.Segment{Classes: *classes}, nil
	}
}
