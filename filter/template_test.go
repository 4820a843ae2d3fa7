package filter_test

import (
	"math"
	"slices"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// A faint copy on a large offset, beside a bright voxel, defeats float32 sums of squares.
func TestKernelsMatchAFaintCopy(t *testing.T) {
	template := &volume.Volume[float32]{Shape: zyx(1, 3, 4), Data: []float32{0, 1, 5, 2, 3, 9, 4, 1, 0, 2, 7, 3}}
	image := optest.Filled[uint16](zyx(1, 9, 14), 30000)
	image.Set(0, 8, 13, 31000)
	for i, v := range template.Data {
		image.Set(0, 2+i/4, 5+i%4, 30000+uint16(v))
	}
	eachWithFFT(t, func(t *testing.T, device *compute.Device) {
		got := optest.Run[float32](t, device, image, filter.MatchTemplate{Template: template})
		if peak := got.At(0, 3, 7); peak < 0.9999 || peak != slices.Max(got.Data) || peak > 1 {
			t.Errorf("the copy scores %v, and the best window %v", peak, slices.Max(got.Data))
		}
		if flat := got.At(0, 7, 1); flat != 0 {
			t.Errorf("a flat window scores %v", flat)
		}
	})
}

func TestMatchTemplateRefusals(t *testing.T) {
	device, line := optest.Device(t, optest.Go), optest.Line[float32](1, 2, 4)
	optest.Refused(t, device, line, filter.MatchTemplate{}, "kernel")
	optest.Refused(t, device, line, filter.MatchTemplate{Template: optest.Line[float32](2, 2)}, "flat")
	optest.Refused(t, device, line, filter.MatchTemplate{Template: line, Edge: volume.Constant, Fill: math.Inf(1)}, "fill")
	optest.Refused(t, device, optest.Line(1, math.NaN()), filter.MatchTemplate{Template: line}, "(0,0,1)")
}

func TestMatchTemplateKeepsTheDigitsOfWideSamples(t *testing.T) {
	device, op := optest.Device(t, optest.Go), filter.MatchTemplate{Template: optest.Line[float32](1, 5, 2)}
	samples := []float32{3, 1, 4, 1, 5, 9, 2, 6}
	want := optest.Run[float32](t, device, optest.Line(samples...), op)
	for _, c := range []struct{ offset, gain float64 }{{2e9, 1}, {0, 1e-60}, {0, 1e60}} {
		src := optest.Filled(want.Shape, c.offset)
		for i, v := range samples {
			src.Data[i] += c.gain * float64(v)
		}
		optest.Check(t, device, src, op, want, optest.Tolerance{Oracle: 1e-5})
	}
	optest.Refused(t, device, optest.Line(-1e308, -1e308, 1), op, "too large")
}
