package expr

import (
	"context"
	"math"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

// Reduction is the work of [Reduce]. Its names are as for a [Map].
type Reduction struct {
	// Exprs has 1 to 16 expressions.
	Exprs   []string
	Volumes map[string]volume.Reader
	Scalars map[string]float64
	_       [0]func()
}

// Reduce evaluates several expressions over src in one pass, stores none of their
// values, and summarises each. NaNs and infinities are left out, so
// where(mask, a, nan) measures a region.
func Reduce(ctx context.Context, device *compute.Device, src volume.Reader, r Reduction) ([]measure.Summary, error) {
	var results []measure.Summary
	err := (*engine.Device)(device).Do(ctx, func(job *engine.Job) error {
		in, err := engine.Source(src)
		if err != nil {
			return err
		}
		bound, err := bindWithInput(in, r.Volumes, r.Scalars, r.Exprs...)
		if err != nil {
			return err
		}
		totals, err := bound.Reduce(job)
		for _, t := range totals {
			if t.Count == 0 {
				t.Min, t.Max = math.NaN(), math.NaN()
			}
			results = append(results, measure.Summary{
				Count: t.Count, NonFinite: int64(in.Info.Shape.Len()) - t.Count,
				Min: t.Min, Max: t.Max, Sum: t.Sum, Mean: t.Sum / float64(t.Count),
			})
		}
		return err
	})
	return results, err
}
