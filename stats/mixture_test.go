package stats_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/stats"
	"github.com/voxcl/voxcl/volume"
)

type mixtureCase struct {
	Image         optest.Array
	Components    []stats.Component
	LogLikelihood float64
}

func TestMixtureIsTheLikeliest(t *testing.T) {
	for _, c := range optest.Load[mixtureCase](t, "stats") {
		got, err := stats.FitMixture(t.Context(), optest.Device(t, optest.Go), c.Image.Image, len(c.Components))
		if err != nil {
			t.Fatal(err)
		}
		for k, want := range c.Components {
			g := got.Components[k]
			if !(max(math.Abs(g.Weight/want.Weight-1), math.Abs(g.Mean-want.Mean)/want.Sigma, math.Abs(g.Sigma/want.Sigma-1)) < 1e-3) {
				t.Errorf("component %d is %+v, not %+v", k, g, want)
			}
		}
		if !(math.Abs(got.LogLikelihood-c.LogLikelihood) < 1e-4) {
			t.Errorf("the log likelihood is %v, not %v", got.LogLikelihood, c.LogLikelihood)
		}
		for k, threshold := range got.Thresholds {
			at := func(c stats.Component) float64 {
				return c.Weight * distuv.Normal{Mu: c.Mean, Sigma: c.Sigma}.Prob(threshold)
			}
			if ratio := at(got.Components[k]) / at(got.Components[k+1]); !(math.Abs(ratio-1) < 1e-9) {
				t.Errorf("at threshold %d of %v, the densities have the ratio %v", k, got, ratio)
			}
		}
	}
}

func TestSegmentUsesOneFitForAllTiles(t *testing.T) {
	src := optest.Load[mixtureCase](t, "stats")[2].Image.Image.(*volume.Volume[float32])
	src.Data[0], src.Data[1] = float32(math.NaN()), float32(math.Inf(1))
	mixture, err := stats.FitMixture(t.Context(), optest.Device(t, optest.Go), src, 3)
	if err != nil {
		t.Fatal(err)
	}
	want := optest.Filled[uint8](src.Shape, 0)
	for i, v := range src.Data {
		for _, threshold := range mixture.Thresholds {
			if float64(v) >= threshold {
				want.Data[i]++
			}
		}
	}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, src, stats.Segment{Classes: 3}, want, optest.Tolerance{})
	})
}

func TestSegmentFewLevels(t *testing.T) {
	device := optest.Device(t, optest.Go)
	optest.Check(t, device, optest.Line[uint8](7, 7, 8, 7), stats.Segment{}, optest.Line[uint8](0, 0, 1, 0), optest.Tolerance{})
	optest.Check(t, device, optest.Line[int32](5, -1e9, 5, 5, 1e9), stats.Segment{Classes: 3}, optest.Line[uint8](1, 0, 1, 1, 2), optest.Tolerance{})
	optest.Refused(t, device, optest.Line[uint8](7, 7), stats.Segment{}, "from 7 to 7")
	optest.Refused(t, device, optest.Line(math.NaN()), stats.Segment{}, "cannot be fitted")
	optest.Refused(t, device, optest.Line[uint8](7, 9), stats.Segment{Classes: 3}, "2 distinct levels")
	optest.Refused(t, device, optest.Line[uint8](7, 9), stats.Segment{Classes: 1}, "2 to 16 classes")
	optest.Refused(t, device, optest.Line[complex64](7, 9), stats.Segment{}, "real")
	if _, err := stats.FitMixture(t.Context(), device, optest.Line[uint8](7, 9), 0); !errors.Is(err, volume.ErrInvalid) {
		t.Errorf("no components gave error %v", err)
	}
}

func TestSegmentSeparatesLevelsThatFloat32WouldMerge(t *testing.T) {
	device, want := optest.Device(t, optest.Go), optest.Line[uint8](0, 1, 1, 0)
	optest.Check(t, device, optest.Line[int32](2e9, 2e9+9, 2e9+9, 2e9), stats.Segment{}, want, optest.Tolerance{})
	optest.Check(t, device, optest.Line(1e-60, 2e-60, 2e-60, 1e-60), stats.Segment{}, want, optest.Tolerance{})
	optest.Check(t, device, optest.Line[float32](1e7, 1e7+1, 1e7+1, 1e7), stats.Segment{}, want, optest.Tolerance{})
}
