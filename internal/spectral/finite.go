package spectral

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
)

// RequireFinite refuses an input whose NaN or infinity a transform would spread. It
// serves [engine.Stage.Prepare].
func RequireFinite(job *engine.Job, in *engine.Stage) error {
	if in.Info.Type.IsInteger() {
		return nil
	}
	if err := job.Hold(in); err != nil {
		return err
	}
	return reduce.RequireFinite(job, in)
}
