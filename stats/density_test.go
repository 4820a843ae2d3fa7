package stats_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/stats"
	"github.com/voxcl/voxcl/volume"
)

type reference interface {
	distuv.LogProber
	Mean() float64
	StdDev() float64
}

func scalarCases() (distributions []stats.Distribution, references []reference) {
	add := func(d stats.Distribution, r reference) {
		distributions, references = append(distributions, d), append(references, r)
	}
	add(&stats.Uniform{Min: -1, Max: 3}, distuv.Uniform{Min: -1, Max: 3})
	for _, p := range [][2]float64{{0, 1}, {-3.1, 0.01}, {60000.1, 0.3}} {
		add(stats.Normal{Mean: p[0], Sigma: p[1]}, distuv.Normal{Mu: p[0], Sigma: p[1]})
	}
	for _, p := range [][2]float64{{0, 1}, {8, 0.001}, {-5, 3}} {
		add(stats.LogNormal{Mu: p[0], Sigma: p[1]}, distuv.LogNormal{Mu: p[0], Sigma: p[1]})
	}
	for _, nu := range []float64{0.5, 1, 4, 300, 1e6} {
		add(stats.StudentT{Nu: nu, Mu: 100.1, Sigma: 2}, distuv.StudentsT{Nu: nu, Mu: 100.1, Sigma: 2})
	}
	for _, p := range [][2]float64{{0.01, 5}, {1, 2}, {1.001, 1}, {2.5, 0.1}, {40, 3}, {1e6, 0.01}} {
		add(stats.Gamma{Shape: p[0], Scale: p[1]}, distuv.Gamma{Alpha: p[0], Beta: 1 / p[1]})
	}
	for _, p := range [][2]float64{{0.5, 0.5}, {1, 3}, {0.2, 900}, {2, 5}, {3e5, 1e5}, {4000, 1.5}} {
		add(stats.Beta{Alpha: p[0], Beta: p[1]}, distuv.Beta{Alpha: p[0], Beta: p[1]})
	}
	for _, mean := range []float64{0.001, 3.3, 120, 1000000.3} {
		add(stats.Poisson{Mean: mean}, distuv.Poisson{Lambda: mean})
	}
	for _, p := range [][2]float64{{1, 0.3}, {20, 0.5}, {1000, 0.999}, {1e6, 0.123}} {
		add(stats.Binomial{N: int(p[0]), P: p[1]}, distuv.Binomial{N: p[0], P: p[1]})
	}
	return distributions, references
}

// testPoints spans the range of float32, and is dense about each peak.
func testPoints(references []reference) (points []float32) {
	for e := -35.0; e < 38; e += 0.7 {
		points = append(points, float32(math.Pow(10, e)), float32(-math.Pow(10, e)), float32(1-math.Pow(10, e)))
	}
	for k := range 25 {
		points = append(points, float32(k+1), float32(1000-k))
	}
	for _, r := range references {
		for sigmas := -9.0; sigmas < 9; sigmas += 0.37 {
			if x := r.Mean() + sigmas*r.StdDev(); math.Abs(x) < 1e30 {
				points = append(points, float32(x), float32(math.Round(x)))
			}
		}
	}
	// The ends of the supports have a test of their own.
	return slices.DeleteFunc(points, func(x float32) bool { return x == 0 || x == 1 })
}

// closeInTheLog holds a result to 1e-5 of itself, or of floor if that is more.
func closeInTheLog(got float32, want, floor float64) bool {
	return got == float32(want) || math.Abs(float64(got)-want) <= 1e-5*max(math.Abs(want), floor) && !math.IsInf(want, 0)
}

// eachPrecision also runs test without float64, when it may be as far off near 0 as at 1.
func eachPrecision(t *testing.T, each func(*testing.T, func(*testing.T, *compute.Device)), test func(t *testing.T, device *compute.Device, floor float64)) {
	run := func(t *testing.T, device *compute.Device) {
		if optest.Engine(device).Traits().Doubles {
			test(t, device, 0)
		} else {
			test(t, device, 1)
		}
	}
	each(t, run)
	if testing.Short() || !slices.Contains(optest.Backends(), optest.OpenCL) {
		return
	}
	t.Run("no float64", func(t *testing.T) {
		config := optest.Engine(optest.Device(t, optest.OpenCL)).Config()
		config.Testing.NoDoubles = true
		device, err := engine.Open(config)
		if err != nil {
			t.Fatal(err)
		}
		defer device.Close()
		run(t, (*compute.Device)(device))
	})
}

func TestLogDensitiesMatchGonum(t *testing.T) {
	distributions, references := scalarCases()
	points := optest.Line(testPoints(references)...)
	op := stats.Density{Of: distributions, Log: true}
	eachPrecision(t, optest.EachOneForm, func(t *testing.T, device *compute.Device, floor float64) {
		got := optest.Run[float32](t, device, points, op)
		for k, r := range references {
			for i, x := range points.Data {
				want := r.LogProb(float64(x))
				if _, ok := r.(distuv.LogNormal); ok && x < 0 {
					want = math.Inf(-1)
				}
				if !closeInTheLog(got.At(k, 0, i), want, floor) {
					t.Errorf("%T%+v at %v: got %v, want %v", distributions[k], distributions[k], x, got.At(k, 0, i), want)
					break
				}
			}
		}
		optest.Check(t, device, points, op, got, optest.Tolerance{})
	})
}

func TestKernelsDensityAtTheEndsOfTheSupport(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	op := stats.Density{Of: []stats.Distribution{
		stats.Gamma{Shape: 0.5, Scale: 1}, stats.Gamma{Shape: 1, Scale: 2}, stats.Gamma{Shape: 2, Scale: 1},
		stats.Beta{Alpha: 1, Beta: 3}, stats.Beta{Alpha: 2, Beta: 0.5}, stats.Beta{Alpha: 2, Beta: 2}, stats.LogNormal{Sigma: 1},
		stats.Poisson{}, stats.Poisson{Mean: 1}, stats.Binomial{}, stats.Binomial{N: 2}, stats.Binomial{N: 2, P: 1}, stats.Binomial{N: 1, P: 0.25},
	}}
	want := &volume.Volume[float32]{Shape: volume.Shape{Z: len(op.Of), Y: 1, X: 5}}
	for _, atZeroAndOne := range [][2]float32{
		{inf, 1 / math.E / math.SqrtPi}, {0.5, 0.5 / math.SqrtE}, {0, 1 / math.E},
		{3, 0}, {0, inf}, {0, 0}, {0, 1 / math.Sqrt2 / math.SqrtPi},
		{1, 0}, {1 / math.E, 1 / math.E}, {1, 0}, {1, 0}, {0, 0}, {0.75, 0.25},
	} {
		want.Data = append(want.Data, atZeroAndOne[0], atZeroAndOne[1], 0, 0, nan)
	}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, optest.Line(0, 1, inf, -inf, nan), op, want, optest.Tolerance{Oracle: 1e-6})
	})
}

func TestOneDistributionKeepsTheShape(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Shape{Z: 3, Y: 5, X: 70})
	want := optest.Filled[float32](src.Shape, 0)
	for i, x := range src.Data {
		want.Data[i] = float32(distuv.Normal{Mu: 0.3, Sigma: 0.2}.Prob(float64(x)))
	}
	formula := stats.Formula{LogDensity: "-((x-m)/s)**2/2 - log(s*sqrt(2*pi))", Parameters: map[string]float64{"m": 0.3, "s": 0.2}}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		for _, d := range []stats.Distribution{stats.Normal{Mean: 0.3, Sigma: 0.2}, formula} {
			optest.Check(t, device, src, stats.Density{Of: []stats.Distribution{d}}, want, optest.Tolerance{Oracle: 1e-6})
		}
	})
}

func checkMultiNormal(t *testing.T, device *compute.Device, floor float64, shape volume.Shape) {
	n, random := shape.Z, rand.New(rand.NewPCG(1, 2))
	points := optest.Filled[float32](shape, 0)
	count := shape.Y * shape.X
	for i := range points.Data {
		points.Data[i] = float32(1000 + random.NormFloat64()*math.Pow(10, float64(i%count%7-2)))
	}
	op, references := stats.Density{Log: true}, []*distmv.Normal{}
	for range 5 {
		mean, root := make([]float64, n), mat.NewDense(n, 2*n, nil)
		root.Apply(func(int, int, float64) float64 { return 0.2 * random.NormFloat64() }, root)
		for i := range mean {
			mean[i] = 1000 + 0.1*random.NormFloat64()
		}
		var covariance mat.SymDense
		covariance.SymOuterK(1, root)
		r, _ := distmv.NewNormal(mean, &covariance, nil)
		op.Of, references = append(op.Of, stats.MultiNormal{Mean: mean, Covariance: mat.DenseCopyOf(&covariance).RawMatrix().Data}), append(references, r)
	}
	got, point := optest.Run[float32](t, device, points, op), make([]float64, n)
	for i, value := range got.Data {
		for axis := range point {
			point[axis] = float64(points.Data[axis*count+i%count])
		}
		if want := references[i/count].LogProb(point); !closeInTheLog(value, want, floor) {
			t.Fatalf("normal %d at %v: got %v, want %v", i/count, point, value, want)
		}
	}
	optest.Check(t, device, points, op, got, optest.Tolerance{})
}

func TestKernelsMultiNormalMatchesGonum(t *testing.T) {
	eachPrecision(t, optest.Each, func(t *testing.T, device *compute.Device, floor float64) {
		checkMultiNormal(t, device, floor, volume.Shape{Z: 3, Y: 2, X: 37})
		if !testing.Short() {
			checkMultiNormal(t, device, floor, volume.Shape{Z: 3, Y: 3, X: 1111})
		}
	})
}

func TestMultiNormalInOtherDimensions(t *testing.T) {
	optest.Long(t)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if optest.Engine(device).Traits().Doubles {
			for _, n := range []int{1, 2, 8, 19, 256} {
				checkMultiNormal(t, device, 0, volume.Shape{Z: n, Y: 1, X: 70})
			}
		}
	})
}

func TestFormulaOfSeveralVariablesAndSets(t *testing.T) {
	points := optest.Random[uint8](t, 1, volume.Shape{Z: 2, Y: 3, X: 50})
	op, want := stats.Density{Log: true}, &volume.Volume[float32]{Shape: volume.Shape{Z: 4, Y: 3, X: 50}}
	for _, scale := range []float64{0.5, 3, 20, 100} {
		op.Of = append(op.Of, stats.Formula{
			LogDensity: "-abs(x - y)/b - log(2*b)", Variables: []string{"x", "y"}, Parameters: map[string]float64{"b": scale},
		})
		for i, x := range points.Data[:150] {
			want.Data = append(want.Data, float32(distuv.Laplace{Mu: float64(points.Data[150+i]), Scale: scale}.LogProb(float64(x))))
		}
	}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, points, op, want, optest.Tolerance{Oracle: 1e-6})
	})
}

func TestDensityRefusals(t *testing.T) {
	unit, pair := stats.Normal{Sigma: 1}, stats.MultiNormal{Mean: []float64{0, 0}, Covariance: []float64{1, 0, 0, 1}}
	for cause, of := range map[string][]stats.Distribution{
		"no distribution":              nil,
		"distribution 1: invalid":      {unit, nil},
		"is nil":                       {(*stats.Normal)(nil)},
		"Normal.Sigma is 0":            {stats.Normal{}},
		"Binomial.P is 2":              {stats.Binomial{N: 1, P: 2}},
		"Poisson.Mean is NaN":          {stats.Poisson{Mean: math.NaN()}},
		"must be below Max":            {stats.Uniform{}},
		"one plane for each variable":  {unit, unit},
		"does not go with":             {pair, unit},
		"2 means and 3 covariances":    {stats.MultiNormal{Mean: pair.Mean, Covariance: []float64{1, 0, 1}}},
		"not symmetric":                {stats.MultiNormal{Mean: pair.Mean, Covariance: []float64{1, 0.5, 0, 1}}},
		"1 is not positive definite":   {pair, stats.MultiNormal{Mean: pair.Mean, Covariance: []float64{1, 2, 2, 1}}},
		"1 variables, and the first":   {pair, stats.MultiNormal{Mean: []float64{0}, Covariance: []float64{1}}},
		`uses "k"`:                     {stats.Formula{LogDensity: "k*x"}},
		"an operator is needed":        {stats.Formula{LogDensity: "x)+(x"}},
		"comes twice":                  {stats.Formula{LogDensity: "x", Parameters: map[string]float64{"x": 1}}},
		"formula 1 differs from the f": {stats.Formula{LogDensity: "u", Variables: []string{"u", "v"}}, stats.Formula{LogDensity: "x"}},
	} {
		optest.Refused(t, optest.Device(t, optest.Go), optest.Filled[float32](volume.Cube(2), 1), stats.Density{Of: of}, cause)
	}
}
