package pipeline

import "github.com/voxcl/voxcl/internal/step"

func filterSteps() []step.Step { return nil }
