package stats_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/stats"
	"github.com/voxcl/voxcl/volume"
)

type sampled struct {
	from      stats.Distribution
	reference interface {
		CDF(float64) float64
		Mean() float64
		Variance() float64
		ExKurtosis() float64
	}
}

func samplerCases() []sampled {
	cases := []sampled{
		{stats.Uniform{Min: -2, Max: 5}, distuv.Uniform{Min: -2, Max: 5}},
		{stats.Normal{Mean: 3, Sigma: 0.5}, distuv.Normal{Mu: 3, Sigma: 0.5}},
	}
	for _, mean := range []float64{0.05, 3, 9.99, 10, 37.5, 1000, 3e6} {
		cases = append(cases, sampled{stats.Poisson{Mean: mean}, distuv.Poisson{Lambda: mean}})
	}
	for _, shape := range []float64{0.2, 1, 2.5, 30, 1e6} {
		cases = append(cases, sampled{stats.Gamma{Shape: shape, Scale: 4}, distuv.Gamma{Alpha: shape, Beta: 0.25}})
	}
	return cases
}

// checkFit is Pearson's test, at a level that all the cases together pass 99 times in 100.
func checkFit(t *testing.T, what any, observed, expected []float64) {
	t.Helper()
	p := distuv.ChiSquared{K: float64(len(observed) - 1)}.Survival(stat.ChiSquare(observed, expected))
	if !(p > 3e-4) {
		t.Errorf("%T%+v: the counts %v are unlikely (p = %.2g) for %.1f", what, what, observed, p, expected)
	}
}

func TestSamplersFitTheirDistributions(t *testing.T) { checkSamplers(t, 100_000) }

func TestSamplersFitInLargeNumbers(t *testing.T) {
	optest.Long(t)
	checkSamplers(t, 10_000_000)
}

func checkSamplers(t *testing.T, size int) {
	n, blank := float64(size), compute.Blank{Shape: volume.Shape{Z: 1, Y: 1, X: size}}
	for _, c := range samplerCases() {
		values := optest.Run[float64](t, optest.Device(t, optest.Go), blank, stats.Sample{From: c.from, Seed: 1}).Data
		r := c.reference
		mean, variance := stat.MeanVariance(values, nil)
		if math.Abs(mean-r.Mean()) > 4*math.Sqrt(r.Variance()/n) || math.Abs(variance/r.Variance()-1) > 4*math.Sqrt((r.ExKurtosis()+2)/n) {
			t.Errorf("%T%+v: mean %v and variance %v, want %v and %v", c.from, c.from, mean, variance, r.Mean(), r.Variance())
		}
		if neighbours := stat.Correlation(values[1:], values[:size-1], nil); math.Abs(neighbours) > 4/math.Sqrt(n) {
			t.Errorf("%T%+v: neighbours have correlation %v", c.from, c.from, neighbours)
		}
		// The bins are an eighth of a standard deviation wide, or wider to expect 10.
		slices.Sort(values)
		var observed, expected []float64
		var seen, due float64
		for sigmas := -6.0; sigmas < 12; sigmas += 0.125 {
			edge := r.Mean() + sigmas*math.Sqrt(r.Variance())
			below, _ := slices.BinarySearch(values, math.Nextafter(edge, math.Inf(1)))
			if total := n * r.CDF(edge); total-due >= 10 && n-total >= 10 {
				observed, expected = append(observed, float64(below)-seen), append(expected, total-due)
				seen, due = float64(below), total
			}
		}
		checkFit(t, c.from, append(observed, n-seen), append(expected, n-due))
	}
}

func TestKernelsSamplersAreTheSameEverywhere(t *testing.T) {
	blank := compute.Blank{Shape: volume.Shape{Z: 2, Y: 20, X: 531}}
	if testing.Short() {
		blank.Shape = volume.Shape{Z: 1, Y: 2, X: 19}
	}
	for _, c := range samplerCases() {
		op := stats.Sample{From: c.from, Seed: 1<<50 + 3}
		want := optest.Run[float32](t, optest.Device(t, optest.Go), blank, op)
		optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
			optest.Check(t, device, blank, op, want, optest.Tolerance{})
		})
	}
}

// With seed 0, voxel 0 of a uniform is the top of Philox's published answer for zeros.
func TestUniformShowsTheGeneratorsBits(t *testing.T) {
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		got := optest.Run[float32](t, device, compute.Blank{Shape: volume.Cube(1)}, stats.Sample{From: stats.Uniform{Max: 1 << 24}})
		if got.Data[0] != 0x6627e8 {
			t.Errorf("got %x", int(got.Data[0]))
		}
	})
}

func TestVariatesBeyondTwoToThe32(t *testing.T) {
	blank := compute.Blank{Shape: volume.Shape{Z: 2, Y: 1 << 16, X: 1 << 16}}
	startOf := func(device *compute.Device, z int) []byte {
		lazy, err := engine.Lazy(optest.Engine(device), blank, stats.Sample{From: stats.Uniform{Max: 1}})
		if err != nil {
			t.Fatal(err)
		}
		samples := make([]byte, 32)
		if err := lazy.ReadBox(t.Context(), engine.BoxOf([3]int{z, 0, 0}, [3]int{z + 1, 1, 8}), samples); err != nil {
			t.Fatal(err)
		}
		return samples
	}
	want := startOf(optest.Device(t, optest.Go), 1)
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		if !slices.Equal(startOf(device, 1), want) || slices.Equal(startOf(device, 0), want) {
			t.Error("the second plane repeats the first, or differs from the Go twin's")
		}
	})
}

func categoryRows() (weights, logs *volume.Volume[float32]) {
	weights = &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 3, X: 5}, Data: []float32{
		1, 2, 0, 3, 4,
		0, 1e-30, 3e-30, 1e-32, 0,
		3e38, 3e38, 3e38, 0, 1e37,
	}}
	logs = optest.Filled[float32](weights.Shape, 0)
	for i, w := range weights.Data {
		logs.Data[i] = float32(math.Log(float64(w)) - 500)
	}
	return weights, logs
}

func TestCategoricalFitsItsWeights(t *testing.T) {
	const draws = 50_000
	weights, logs := categoryRows()
	for _, src := range []*volume.Volume[float32]{weights, logs} {
		op := stats.Categorical{Draws: draws, Log: src == logs, Seed: 1}
		got := optest.Run[int32](t, optest.Device(t, optest.Go), src, op)
		for y := range 3 {
			var counts [5]float64
			for _, index := range got.Data[y*draws:][:draws] {
				counts[index]++
			}
			var observed, expected []float64
			for i, count := range counts {
				if weight := float64(weights.At(0, y, i)); weight > 0 {
					observed, expected = append(observed, count), append(expected, weight)
				} else if count > 0 {
					t.Errorf("row %d: category %d has no weight, and was drawn", y, i)
				}
			}
			floats.Scale(draws/floats.Sum(expected), expected)
			checkFit(t, op, observed, expected)
		}
	}
}

func TestKernelsCategoricalIsTheSameEverywhere(t *testing.T) {
	weights, logs := categoryRows()
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		for _, src := range []*volume.Volume[float32]{weights, logs, optest.Random[float32](t, 1, volume.Shape{Z: 2, Y: 2, X: 33})} {
			op := stats.Categorical{Draws: 70, Log: src == logs, Seed: 9}
			optest.Check(t, device, src, op, optest.Run[int32](t, optest.Device(t, optest.Go), src, op), optest.Tolerance{})
		}
		for _, bad := range [][]float32{{0, 0}, {1, -1}, {nan, 1}, {1, inf}} {
			src := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 3, X: 2}, Data: slices.Concat([]float32{1, 1}, bad, bad)}
			optest.Refused(t, device, src, stats.Categorical{}, "z = 0, y = 1")
		}
		optest.Refused(t, device, optest.Line(-inf, -inf), stats.Categorical{Log: true}, "only zeros")
	})
}

func TestSampleRefusals(t *testing.T) {
	device, line := optest.Device(t, optest.Go), optest.Line[float32](1)
	optest.Refused(t, device, line, stats.Sample{}, "nil")
	optest.Refused(t, device, line, stats.Sample{From: stats.Gamma{Shape: 1}}, "Gamma.Scale")
	optest.Refused(t, device, line, stats.Sample{From: stats.Beta{Alpha: 1, Beta: 1}}, "not from a stats.Beta")
	optest.Refused(t, device, line, stats.Categorical{Draws: -1}, "negative")
}
