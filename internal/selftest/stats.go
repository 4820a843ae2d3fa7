package selftest

import (
	"github.com/voxcl/voxcl/stats"
	"github.com/voxcl/voxcl/volume"
)

func statsCases() []Case {
	scalars := stats.Density{Log: true, Of: []stats.Distribution{
		stats.Normal{Mean: 90, Sigma: 20}, stats.LogNormal{Mu: 4, Sigma: 1}, stats.StudentT{Nu: 3, Sigma: 9},
		stats.Gamma{Shape: 7, Scale: 9}, stats.Poisson{Mean: 120}, stats.Binomial{N: 255, P: 0.4},
	}}
	normals := stats.Density{Of: []stats.Distribution{
		stats.MultiNormal{Mean: []float64{0.2, 0.5}, Covariance: []float64{0.1, 0.03, 0.03, 0.2}},
		stats.MultiNormal{Mean: []float64{0.7, 0.1}, Covariance: []float64{0.3, -0.1, -0.1, 0.1}},
	}}
	return []Case{
		{Name: "log densities", Shape: volume.Shape{Z: 1, Y: odd.Y, X: odd.X}, In: volume.Uint8, Op: scalars, Tolerance: 1e-5},
		{Name: "multivariate normals", Shape: volume.Shape{Z: 2, Y: odd.Y, X: odd.X}, In: volume.Float32, Op: normals, Tolerance: 1e-5},
		{Name: "segment", Shape: odd, In: volume.Uint8, Op: stats.Segment{Classes: 3}},
		{Name: "gamma variates", Shape: odd, In: volume.Uint8, Op: stats.Sample{From: stats.Gamma{Shape: 0.7, Scale: 2}, Seed: 1}},
		{Name: "categorical variates", Shape: odd, In: volume.Float32, Op: stats.Categorical{Draws: 9, Log: true, Seed: 1}},
	}
}
