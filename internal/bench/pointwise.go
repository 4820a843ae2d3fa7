package bench

import (
	"context"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/expr"
	"github.com/voxcl/voxcl/stats"
	"github.com/voxcl/voxcl/volume"
)

func pointwiseRows() []Row {
	const float = volume.Float32
	return []Row{
		{Name: "expr6-f32", Shape: standard, In: float, Out: float, Op: fixed(expr.Map{Expr: "sqrt(max(a*4 - 1, 0)) / (a + 2)"}), Tolerance: 1e-6},
		{Name: "sum-f32", Shape: standard, In: float, Number: sum, Tolerance: 1e-10},
		{Name: "normals16-f32", Shape: volume.Shape{Z: 3, Y: 2500, X: 4000}, In: float, Out: float, Op: sixteenNormals, Tolerance: 1e-5},
	}
}

func sum(ctx context.Context, device *compute.Device, src volume.Reader) (float64, error) {
	totals, err := expr.Reduce(ctx, device, src, expr.Reduction{Exprs: []string{"a"}})
	if err != nil {
		return 0, err
	}
	return totals[0].Sum, nil
}

// sixteenNormals has a variable for each plane, and full covariances.
func sixteenNormals(shape volume.Shape) (compute.Op, error) {
	op, n := stats.Density{Log: true}, shape.Z
	for k := range 16 {
		normal := stats.MultiNormal{Mean: make([]float64, n), Covariance: make([]float64, n*n)}
		for i := range normal.Covariance {
			normal.Covariance[i] = 0.01 * float64(k+1)
		}
		for i := range n {
			normal.Mean[i] = float64((k+5*i)%16) / 16
			normal.Covariance[i*n+i] += 0.05
		}
		op.Of = append(op.Of, normal)
	}
	return op, nil
}
