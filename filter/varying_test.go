package filter_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/property"
	"github.com/voxcl/voxcl/volume"
)

func TestVaryingMeanOfOnesHasNoSeams(t *testing.T) {
	ones := optest.Filled[float32](zyx(1, 24, 24), 1)
	kernels := slices.Repeat([]*volume.Volume[float32]{optest.Filled[float32](zyx(1, 3, 3), 1.0/9)}, 4)
	eachWithFFT(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, ones, filter.ConvolveVarying{Kernels: kernels, Grid: volume.Shape{Y: 2, X: 2}, Edge: volume.Wrap}, ones, byFFT)
	})
}

// checkAdjoint tests that ⟨Au, v⟩ = ⟨u, Aᵀv⟩.
func checkAdjoint(t optest.T, device *compute.Device, shape, grid, size volume.Shape, edge volume.Edge, tiled bool) {
	t.Helper()
	op := filter.ConvolveVarying{Grid: grid, Edge: edge}
	for i := range grid.Len() {
		op.Kernels = append(op.Kernels, signed(t, uint64(10+i), size))
	}
	u, v := signed(t, 1, shape), signed(t, 2, shape)
	forward := optest.Run[float32](t, device, u, op)
	op.Adjoint = true
	back := optest.Run[float32](t, device, v, op)
	var gap, scale float64
	for i := range u.Data {
		left, right := float64(forward.Data[i])*float64(v.Data[i]), float64(u.Data[i])*float64(back.Data[i])
		gap, scale = gap+left-right, scale+left*left+right*right
	}
	if !(math.Abs(gap) <= 1e-5*math.Sqrt(scale)) {
		t.Fatalf("edge %v: the two products differ by %g of %g", edge, gap, math.Sqrt(scale))
	}
	if tiled {
		optest.Check(t, device, v, op, back, byFFT)
	}
}

func TestKernelsOfVaryingAreAdjoint(t *testing.T) {
	eachWithFFT(t, func(t *testing.T, device *compute.Device) {
		checkAdjoint(t, device, zyx(2, 3, 5), zyx(1, 1, 2), zyx(2, 3, 4), volume.Reflect, false)
	})
}

func TestVaryingAdjointWithEveryEdge(t *testing.T) {
	eachWithFFT(t, func(t *testing.T, device *compute.Device) {
		for edge := volume.Reflect; edge <= volume.Constant; edge++ {
			checkAdjoint(t, device, zyx(5, 7, 11), zyx(2, 2, 3), zyx(2, 3, 4), edge, edge == volume.Wrap)
		}
	})
}

func TestVaryingAdjointOfAnyShape(t *testing.T) {
	device := optest.Device(t, optest.Go)
	property.Check(t, func(t *rapid.T) {
		grid, extra := drawShape(t, "grid", 2), drawShape(t, "image", 5)
		shape := zyx(grid.Z+extra.Z-1, grid.Y+extra.Y-1, grid.X+extra.X+3)
		checkAdjoint(t, device, shape, grid, drawShape(t, "kernel", 7), volume.Edge(rapid.IntRange(1, 5).Draw(t, "edge")), rapid.IntRange(0, 7).Draw(t, "tiled") == 7)
	})
}

func TestVaryingRefusals(t *testing.T) {
	device, line, kernel := optest.Device(t, optest.Go), optest.Line[float32](1, 2, 3), optest.Line[float32](1, 2)
	with := func(count int, kernels ...*volume.Volume[float32]) filter.ConvolveVarying {
		return filter.ConvolveVarying{Kernels: kernels, Grid: volume.Shape{X: count}}
	}
	optest.Refused(t, device, line, with(2, kernel), "needs 2 kernels")
	optest.Refused(t, device, line, with(2, kernel, line), "shape")
	optest.Refused(t, device, line, with(2, kernel, nil), "number 1")
	optest.Refused(t, device, line, with(-1), "grid")
	optest.Refused(t, device, line, with(4, kernel, kernel, kernel, kernel), "grid")
	for _, adjoint := range []bool{false, true} {
		op := with(1, kernel)
		op.Adjoint = adjoint
		optest.Refused(t, device, optest.Line(1, math.NaN()), op, "(0,0,1)")
		optest.Refused(t, device, optest.Line[complex64](1, 2), op, "complex64")
	}
}
