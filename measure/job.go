package measure

import (
	"context"
	"fmt"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// ofOne calls work with a job and the stage that reads a real volume.
func ofOne[R any](ctx context.Context, device *compute.Device, src volume.Reader, work func(*engine.Job, *engine.Stage) (R, error)) (result R, err error) {
	err = (*engine.Device)(device).Do(ctx, func(job *engine.Job) error {
		in, err := realSource(src)
		if err == nil {
			result, err = work(job, in)
		}
		return err
	})
	return result, err
}

func realSource(src volume.Reader) (*engine.Stage, error) {
	in, err := engine.Source(src)
	if err != nil {
		return nil, err
	}
	return in, engine.RequireReal(in)
}

// heldSummary summarises a stage that will be read again, and requires it to be finite.
func heldSummary(job *engine.Job, in *engine.Stage, name string) (reduce.Summary, error) {
	if err := job.Hold(in); err != nil {
		return reduce.Summary{}, err
	}
	summary, err := reduce.Summarize(job, in)
	if err == nil && summary.NonFinite > 0 {
		err = fmt.Errorf("the %s: %w", name, summary.Refusal())
	}
	return summary, err
}

// ofTwo is [ofOne] for two volumes of one shape.
func ofTwo[R any](ctx context.Context, device *compute.Device, a, b volume.Reader, work func(job *engine.Job, a, b *engine.Stage) (R, error)) (R, error) {
	return ofOne(ctx, device, a, func(job *engine.Job, a *engine.Stage) (none R, err error) {
		other, err := realSource(b)
		if err != nil {
			return none, err
		}
		if a.Info.Shape != other.Info.Shape {
			return none, engine.Invalidf("the shapes differ: %v and %v", a.Info.Shape, other.Info.Shape)
		}
		return work(job, a, other)
	})
}
