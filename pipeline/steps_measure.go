package pipeline

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

func measureSteps() []step.Step {
	return []step.Step{
		{
			Name: "project", Summary: "Make a maximum, minimum, mean or sum projection", Example: "--statistic mean",
			Help: `The axis shrinks to one voxel. max and min keep the input's type. mean and sum
give float32, and a wider --dtype receives all their digits.`,
			Define: func(p *step.Params) step.Build {
				statistic := step.Enum(p, "statistic", "max", "what each line becomes", measure.Max, measure.Min, measure.Mean, measure.Sum)
				axis := step.Enum(p, "axis", "z", "the direction of the lines", volume.Z, volume.Y, volume.X)
				return func(*step.Input) (compute.Op, error) { return measure.Project{Statistic: *statistic, Axis: *axis}, nil }
			},
		},
		{
			Name: "integral", Summary: "Make the integral image",
			Help: `Each voxel becomes the sum of the box from the origin up to and including it.
Integers give exact 64-bit integers, and floats give float64.`,
			Define: func(*step.Params) step.Build {
				return func(*step.Input) (compute.Op, error) { return measure.Integral{}, nil }
			},
		},
	}
}
