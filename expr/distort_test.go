package expr_test

import (
	"math"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/expr"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

// Linear interpolation of a ramp is exact, so the result shows where it was read.
func TestDistortReadsWhereTheExpressionsSay(t *testing.T) {
	ramp := optest.Filled[float32](volume.Shape{Z: 2, Y: 41, X: 41}, 0)
	for i := range ramp.Data {
		ramp.Data[i] = float32(i)
	}
	polar := expr.Distort{
		Y: "c + x*sin(2*pi*y/ny)", X: "c + x*cos(2*pi*y/ny)",
		Shape: volume.Shape{Z: 2, Y: 30, X: 20}, Scalars: map[string]float64{"c": 20},
	}
	want := optest.Filled[float32](polar.Shape, 0)
	for i := range want.Data {
		sin, cos := math.Sincos(2 * math.Pi * float64(i/20%30) / 30)
		radius := float64(i % 20)
		want.Data[i] = float32(float64(i/600*41*41) + (20+radius*sin)*41 + 20 + radius*cos)
	}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, ramp, polar, want, optest.Tolerance{Oracle: 1e-6})
	})
}

func TestDistortFields(t *testing.T) {
	device, src := optest.Device(t, optest.Go), optest.Line[uint8](1, 2, 3, 4)
	src.Spacing = volume.Iso(2)
	optest.Check(t, device, src, expr.Distort{X: "nx - x", Interpolation: transforms.Nearest, Fill: 9}, optest.Line[uint8](9, 4, 3, 2), optest.Tolerance{})
	optest.Check(t, device, src, expr.Distort{X: "x + 1.5", Edge: volume.Wrap}, optest.Line[float32](2.5, 3.5, 2.5, 1.5), optest.Tolerance{})
	if got := optest.Run[uint8](t, device, src, expr.Distort{}); got.Spacing != src.Spacing {
		t.Errorf("the voxel size became %v", got.Spacing)
	}
	optest.Refused(t, device, src, expr.Distort{Y: "a"}, `uses "a"`)
	optest.Refused(t, device, src, expr.Distort{X: "1/x"}, "NaN or infinite")
	optest.Refused(t, device, src, expr.Distort{Shape: volume.Shape{X: 3}}, "shape")
}
