package measure_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expectNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w float64) bool {
		return g == w || math.Abs(g-w) <= tolerance*math.Abs(w) || math.IsNaN(g) && math.IsNaN(w)
	}) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectRefusal(t *testing.T, err error, cause string) {
	t.Helper()
	if !errors.Is(err, volume.ErrInvalid) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an invalid argument that mentions %q", err, cause)
	}
}

// wholeAndTiled gives a context for one tile, and one for up to eight.
func wholeAndTiled(t *testing.T, shape volume.Shape) []context.Context {
	return []context.Context{t.Context(), engine.WithMaxTile(t.Context(), volume.Shape{Z: shape.Z/2 + 1, Y: shape.Y/3 + 1, X: shape.X/2 + 1})}
}

func TestStatisticsMatchNumPy(t *testing.T) {
	type fixture struct {
		In                                    optest.Array
		Moments, Percents, Percentiles, Edges []float64
		Otsu                                  float64
		Span                                  [2]float64
		Counts                                []int64
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, c := range optest.Load[fixture](t, "measure_statistics") {
			src, name := c.In.Image, c.In.Info().Type.String()
			if src.Info().Type != volume.Float32 && !optest.EveryVariant(device) {
				continue
			}
			for _, ctx := range wholeAndTiled(t, src.Info().Shape) {
				s := must(measure.Summarize(ctx, device, src))
				expectNear(t, name+" moments", []float64{s.Min, s.Max, s.Sum, s.Mean, must(measure.Variance(ctx, device, src))}, c.Moments, 1e-12)
				expectNear(t, name+" percentiles", must(measure.Percentiles(ctx, device, src, c.Percents...)), c.Percentiles, 1e-15)
				expectNear(t, name+" Otsu", []float64{must(measure.Otsu(ctx, device, src))}, []float64{c.Otsu}, 0)
				counts, edges, err := measure.Histogram(ctx, device, src, &measure.HistogramOptions{Bins: len(c.Counts), Min: c.Span[0], Max: c.Span[1]})
				if err != nil || !slices.Equal(counts, c.Counts) || !slices.Equal(edges, c.Edges) {
					t.Errorf("%s: got counts %v in %v (%v), want %v in %v", name, counts, edges, err, c.Counts, c.Edges)
				}
			}
		}
	})
}

func TestPercentilesAndCountsInManyGroups(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Shape{Z: 1, Y: 301, X: 701})
	sorted := slices.Sorted(slices.Values(src.Data))
	below, _ := slices.BinarySearch(sorted, 0.25)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		want := []float64{float64(sorted[len(sorted)/4]), float64(sorted[len(sorted)/2])}
		expectNear(t, "quartiles", must(measure.Percentiles(t.Context(), device, src, 25, 50)), want, 0)
		// More bins than local memory holds.
		counts, _, err := measure.Histogram(t.Context(), device, src, &measure.HistogramOptions{Bins: 1 << 17, Max: 1})
		var sums [4]int64
		for i, n := range counts {
			sums[i>>15] += n
		}
		if err != nil || sums[0] != int64(below) || sums[0]+sums[1]+sums[2]+sums[3] != int64(len(sorted)) {
			t.Errorf("the quarters hold %v (%v), want %d of %d in the first", sums, err, below, len(sorted))
		}
	})
}

func TestKernelsLeaveOutNonFinite(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	some, none := optest.Line(nan, 3, -inf, -1, inf, 4, -nan), optest.Line(nan, inf)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		figures := func(src volume.Reader) []float64 {
			ctx := t.Context()
			s := must(measure.Summarize(ctx, device, src))
			counts, _, err := measure.Histogram(ctx, device, src, &measure.HistogramOptions{Bins: 2})
			return []float64{float64(s.Count), float64(s.NonFinite), s.Min, s.Max, s.Mean, must(measure.Variance(ctx, device, src)),
				must(measure.Percentiles(ctx, device, src, 75))[0], float64(must(counts, err)[0]), float64(counts[1])}
		}
		expectNear(t, "some finite", figures(some), []float64{3, 4, -1, 4, 2, 14.0 / 3, 3.5, 1, 2}, 1e-14)
		n := math.NaN()
		expectNear(t, "none finite", figures(none), []float64{0, 2, n, n, n, n, n, 0, 0}, 0)
	})
}

func TestHistogramOutsideTheType(t *testing.T) {
	src := optest.Line[uint8](0, 0, 7, 255)
	for span, want := range map[[2]float64][]int64{{-9, -1}: {0, 0}, {300, 400}: {0, 0}, {-10, 0}: {0, 2}, {255, 257}: {1, 0}, {0.2, 0.8}: {0, 0}, {7, 7}: {0, 1}} {
		got, _, err := measure.Histogram(t.Context(), optest.Device(t, optest.Go), src, &measure.HistogramOptions{Bins: 2, Min: span[0], Max: span[1]})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("from %v to %v: got %v (%v), want %v", span[0], span[1], got, err, want)
		}
	}
}

// ones is a volume of float32 ones that takes no memory.
type ones volume.Shape

func (o ones) Info() volume.Info { return volume.Info{Shape: volume.Shape(o), Type: volume.Float32} }

func (ones) ReadBox(_ context.Context, _ volume.Box, dst []byte) error {
	for done := copy(dst, engine.Values[float32](1)); done < len(dst); {
		done += copy(dst[done:], dst[:done])
	}
	return nil
}

func TestSumOfManyOnes(t *testing.T) {
	// A float32 sum stops at 2²⁴.
	src := ones{Z: 256, Y: 1024, X: 1024}
	optest.EachFresh(t, func(c *engine.Config) { c.Budget = 32 << 20 }, func(t *testing.T, device *compute.Device) {
		src := src
		if testing.Short() || optest.Engine(device).Config().Testing.AsGPU {
			src.Z = 17
		}
		if got := must(measure.Summarize(t.Context(), device, src)).Sum; got != float64(src.Z<<20) {
			t.Errorf("got %v", got)
		}
	})
}

func TestStatisticsRefusals(t *testing.T) {
	ctx, device, src := t.Context(), optest.Device(t, optest.Go), optest.Line[float32](1, 2)
	_, err := measure.Summarize(ctx, device, optest.Line[complex64](1))
	expectRefusal(t, err, "real samples")
	_, err = measure.Variance(ctx, device, nil)
	expectRefusal(t, err, "nil")
	_, err = measure.Otsu(ctx, nil, src)
	expectRefusal(t, err, "device")
	_, err = measure.Percentiles(ctx, device, src, 50, 101)
	expectRefusal(t, err, "101")
	for cause, options := range map[string]measure.HistogramOptions{"bins": {Bins: -1}, "from 2 to 1": {Min: 2, Max: 1}, "Inf": {Max: math.Inf(1)}} {
		_, _, err = measure.Histogram(ctx, device, src, &options)
		expectRefusal(t, err, cause)
	}
}

func TestVarianceDoesNotLeaveOutSquaresThatOverflow(t *testing.T) {
	got := must(measure.Variance(t.Context(), optest.Device(t, optest.Go), optest.Line(1e200, -1e200, 1, 2, 3)))
	expectNear(t, "variance", []float64{got}, []float64{math.Inf(1)}, 0)
}
