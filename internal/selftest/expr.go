package selftest

import (
	"context"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/expr"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/volume"
)

func exprCases() []Case {
	const functions = "where(x % 2, sqrt(a)*sin(a*1e4), log1p(a)**y) + exp(-a)*atan2(z, a) + max(tanh(a), erf(a))"
	return []Case{
		{Name: "expression", Shape: odd, In: volume.Float32, Op: expr.Map{Expr: functions}, Tolerance: 1e-5},
		{Name: "expression totals", Shape: odd, In: volume.Uint16, Compute: totals, Tolerance: 1e-12},
		{Name: "expression distort", Shape: odd, In: volume.Float32, Op: expr.Distort{X: "x*0.75 + y*y/64"}, Tolerance: 1e-4},
	}
}

func totals(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error) {
	results, err := expr.Reduce(ctx, device, src, expr.Reduction{Exprs: []string{"a", "where(a > 999, a - x, nan)"}})
	if err != nil {
		return nil, err
	}
	var values []float64
	for _, t := range results {
		values = append(values, float64(t.Count), t.Sum, t.Min, t.Max)
	}
	return volume.Of(volume.Shape{Z: 1, Y: 1, X: len(values)}, values)
}
