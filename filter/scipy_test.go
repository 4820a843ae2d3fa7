package filter_test

import (
	"fmt"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

type windowFixture struct {
	Op, Edge                string
	Sigma                   [3]float64
	Order, Size, Stride     [3]int
	Weights                 [3][]float64
	Truncate, Percent, Fill float64
	Rank                    int
	Kernel, In, Out         optest.Array
}

// op returns the case's operation and its tolerance.
func (c windowFixture) op(t *testing.T) (compute.Op, float64) {
	edge, err := volume.ParseEdge(c.Edge)
	if err != nil {
		t.Fatal(err)
	}
	size, stride := engine.ShapeOf(c.Size), engine.ShapeOf(c.Stride)
	kernel, _ := c.Kernel.Image.(*volume.Volume[float32])
	separable := filter.ConvolveSeparable{Z: c.Weights[0], Y: c.Weights[1], X: c.Weights[2], Edge: edge, Fill: c.Fill}
	dense := filter.Convolve{Kernel: kernel, Edge: edge, Fill: c.Fill}
	weighing := map[string]compute.Op{
		"gaussian": filter.Gaussian{
			Sigma: volume.Vec{Z: c.Sigma[0], Y: c.Sigma[1], X: c.Sigma[2]}, Order: engine.PointOf(c.Order),
			Truncate: c.Truncate, Edge: edge, Fill: c.Fill, Stride: stride,
		},
		"convolve separable":  separable,
		"correlate separable": filter.CorrelateSeparable(separable),
		"convolve":            dense,
		"correlate":           filter.Correlate(dense),
		"mean":                filter.Mean{Size: size, Edge: edge, Fill: c.Fill},
	}
	if op, ok := weighing[c.Op]; ok {
		return op, 1e-5
	}
	return map[string]compute.Op{
		"min":        filter.Min{Size: size, Edge: edge, Fill: c.Fill},
		"max":        filter.Max{Size: size, Edge: edge, Fill: c.Fill},
		"median":     filter.Median{Size: size, Edge: edge, Fill: c.Fill},
		"rank":       filter.Rank{Size: size, Rank: c.Rank, Edge: edge, Fill: c.Fill},
		"percentile": filter.Percentile{Size: size, Percent: c.Percent, Edge: edge, Fill: c.Fill},
	}[c.Op], 0
}

func TestWindowFiltersMatchSciPy(t *testing.T) {
	cases := optest.Load[windowFixture](t, "filter")
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, c := range cases {
			t.Run(fmt.Sprint(c.Op, " ", c.Edge, " ", c.In.Info().Shape), func(t *testing.T) {
				op, tolerance := c.op(t)
				optest.Check(t, device, c.In, op, c.Out, optest.Tolerance{Oracle: tolerance})
			})
		}
	})
}
