package filter_test

import (
	"math"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// enhancers has the parameters of testdata/generate/enhance.py.
func enhancers(edge volume.Edge) map[string]compute.Op {
	const fill = 7
	sigma, size := volume.Vec{Z: 0.6, Y: 1.125, X: 2}, volume.Shape{Z: 2, Y: 5, X: 4}
	return map[string]compute.Op{
		"laplacian":             filter.Laplacian{Edge: edge, Fill: fill},
		"laplacian of gaussian": filter.LaplacianOfGaussian{Sigma: sigma, Edge: edge, Fill: fill},
		"gradient":              filter.GradientMagnitude{Sigma: sigma, Edge: edge, Fill: fill},
		"dog":                   filter.DifferenceOfGaussians{HighSigma: sigma, Edge: edge, Fill: fill},
		"opening":               filter.Opening{Size: size, Edge: edge, Fill: fill},
		"closing":               filter.Closing{Size: size, Edge: edge, Fill: fill},
		"tophat":                filter.TopHat{Size: size, Edge: edge, Fill: fill},
		"dark tophat":           filter.TopHat{Size: size, Dark: true, Edge: edge, Fill: fill},
		"unsharp":               filter.Unsharp{Sigma: sigma, Amount: 0.6},
		"normalize":             filter.Normalize{Low: 10, High: 90},
		"normalize and clip":    filter.Normalize{Low: 10, High: 90, Clip: true},
		"otsu":                  filter.OtsuThreshold{},
	}
}

func TestEnhancersMatchSciPy(t *testing.T) {
	type fixture struct {
		Op, Edge string
		In, Out  optest.Array
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, c := range optest.Load[fixture](t, "enhance") {
			edge, err := volume.ParseEdge(c.Edge)
			if err != nil {
				t.Fatal(err)
			}
			// The gradient gives the shared pointwise kernel all three inputs.
			if !optest.EveryVariant(device) && (edge != volume.Reflect || c.Op != "gradient") {
				continue
			}
			t.Run(c.Op+" "+c.Edge, func(t *testing.T) {
				op, tolerance := enhancers(edge)[c.Op], optest.Tolerance{}
				if c.Out.Info().Type == volume.Float32 {
					tolerance.Oracle = 1e-5
				}
				optest.Check(t, device, c.In.Image, op, c.Out.Image, tolerance)
				if plan, err := device.Plan(t.Context(), c.In.Image, op); err != nil || plan.Output.Type != c.Out.Info().Type {
					t.Errorf("the result is %v (%v)", plan.Output.Type, err)
				}
			})
		}
	})
}

func TestKernelsThresholdExactly(t *testing.T) {
	const big = 1 << 60
	exact := optest.Tolerance{}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		// float32(0.1) is above 0.1.
		floats := optest.Line(0.1, math.Nextafter32(0.1, 0), float32(math.NaN()), float32(math.Inf(1)))
		optest.Check(t, device, floats, filter.Threshold{Level: 0.1}, optest.Line[uint8](255, 0, 0, 255), exact)
		integers := optest.Line[int64](big+1, big, -2, -3, math.MinInt64)
		optest.Check(t, device, integers, filter.Threshold{Level: big}, optest.Line[uint8](255, 0, 0, 0, 0), exact)
		optest.Check(t, device, integers, filter.Threshold{Level: -2.5}, optest.Line[uint8](255, 255, 255, 0, 0), exact)
		optest.Check(t, device, integers, filter.Threshold{Level: -1e30}, optest.Line[uint8](255, 255, 255, 255, 255), exact)
	})
}

func TestKernelsTopHatOfWideSamples(t *testing.T) {
	const big = 1 << 60
	op := filter.TopHat{Size: volume.Shape{X: 3}}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, optest.Line[int64](big, big, big+1, big, math.MinInt64, math.MaxInt64, math.MinInt64),
			op, optest.Line[int64](0, 0, 1, 0, 0, math.MaxInt64, 0), optest.Tolerance{})
	})
	device := optest.Device(t, optest.Go)
	optest.Check(t, device, optest.Line[int32](1<<24, 1<<24+1, 1<<24), op, optest.Line[int32](0, 1, 0), optest.Tolerance{})
	op.Dark = true
	optest.Check(t, device, optest.Line(1, 1-0x1p-40, 1), op, optest.Line(0, 0x1p-40, 0), optest.Tolerance{})
}

func TestNormalizeOddImages(t *testing.T) {
	nan, device := float32(math.NaN()), optest.Device(t, optest.Go)
	optest.Check(t, device, optest.Line(2, nan, 4, 6), filter.Normalize{High: 100, Clip: true}, optest.Line(0, nan, 0.5, 1), optest.Tolerance{})
	optest.Check(t, device, optest.Line[uint8](7, 7, 7), filter.Normalize{}, optest.Line[float32](0, 0, 0), optest.Tolerance{})
	optest.Check(t, device, optest.Line[uint8](7, 7, 7, 9), filter.Normalize{High: 50}, optest.Line[float32](0, 0, 0, 1), optest.Tolerance{})
	optest.Check(t, device, optest.Line[uint16](0, 1000), filter.Normalize{}, optest.Line[float32](-10.0/988, 990.0/988), optest.Tolerance{Oracle: 1e-6})
	optest.Check(t, device, optest.Line[int32](2e9, 2e9+1, 2e9+4), filter.Normalize{High: 100}, optest.Line[float32](0, 0.25, 1), optest.Tolerance{})
	optest.Refused(t, device, optest.Line(nan), filter.Normalize{}, "every sample")
	optest.Refused(t, device, optest.Line(nan), filter.OtsuThreshold{}, "every sample")
	optest.Refused(t, device, optest.Line(0, 1e300), filter.Normalize{}, "float32")
}

func TestEnhancerRefusals(t *testing.T) {
	device := optest.Device(t, optest.Go)
	for cause, op := range map[string]compute.Op{
		"every axis":    filter.GradientMagnitude{Sigma: volume.Vec{Z: 1}},
		"negative":      filter.LaplacianOfGaussian{Sigma: volume.Iso(-1)},
		"above the low": filter.DifferenceOfGaussians{Sigma: volume.Iso(2), HighSigma: volume.Iso(1)},
		"sigma is not":  filter.Unsharp{},
		"amount":        filter.Unsharp{Sigma: volume.Iso(1), Amount: math.NaN()},
		"size is not":   filter.TopHat{},
		"must rise":     filter.Normalize{Low: 50, High: 10},
		"level is NaN":  filter.Threshold{Level: math.NaN()},
	} {
		optest.Refused(t, device, optest.Line[float32](1, 2, 3), op, cause)
	}
	for _, op := range enhancers(volume.Reflect) {
		optest.Refused(t, device, optest.Line[complex64](1, 2, 3), op, "real samples")
	}
}
