package filter_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// separate also checks the reported residual against the terms.
func separate(t *testing.T, kernel *volume.Volume[float32], count int) ([]filter.ConvolveSeparable, float64) {
	t.Helper()
	terms, residual, err := filter.Separate(kernel, count)
	if err != nil {
		t.Fatal(err)
	}
	var missing, whole float64
	for i, v := range kernel.Data {
		s, rest := kernel.Shape, float64(v)
		for _, term := range terms {
			rest -= term.Z[i/s.X/s.Y] * term.Y[i/s.X%s.Y] * term.X[i%s.X]
		}
		missing, whole = math.Hypot(missing, rest), math.Hypot(whole, float64(v))
	}
	if !(math.Abs(missing/whole-residual) < 1e-9) {
		t.Errorf("the residual is %g, not %g", missing/whole, residual)
	}
	return terms, residual
}

func TestSeparateIsTheSVDInAnyPlane(t *testing.T) {
	kernel, wide := signed(t, 1, zyx(1, 5, 7)), make([]float64, 35)
	for i, v := range kernel.Data {
		wide[i] = float64(v)
	}
	var svd mat.SVD
	svd.Factorize(mat.NewDense(5, 7, wide), mat.SVDNone)
	values := svd.Values(nil)
	for _, kernel.Shape = range []volume.Shape{zyx(1, 5, 7), zyx(5, 1, 7), zyx(5, 7, 1)} {
		for count := 1; count <= 6; count++ {
			terms, got := separate(t, kernel, count)
			want := floats.Norm(values[min(count, 5):], 2) / floats.Norm(values, 2)
			if math.Abs(got-want) > 1e-9 || len(terms) != min(count, 5) {
				t.Errorf("%v, %d terms: got %d with residual %g, want %g", kernel.Shape, count, len(terms), got, want)
			}
		}
	}
}

func TestSeparateRecoversLowRanks(t *testing.T) {
	kernel := outerProduct([]float32{1, -1}, []float32{0.3, 2, -0.7}, []float32{1, 0, -4, 0.1})
	terms, residual := separate(t, kernel, 3)
	if len(terms) != 1 || residual > 1e-7 {
		t.Fatalf("an outer product gave %d terms and a residual of %g", len(terms), residual)
	}
	device, image := optest.Device(t, optest.Go), signed(t, 1, zyx(5, 7, 11))
	want := optest.Run[float32](t, device, image, filter.Convolve{Kernel: kernel, Method: filter.Direct})
	optest.Equal(t, "the term", optest.Run[float32](t, device, image, terms[0]), want, 1e-5)

	for i, v := range outerProduct([]float32{2, 1}, []float32{1, 1, 1}, []float32{1, 2, -1, 0}).Data {
		kernel.Data[i] += v
	}
	if _, residual := separate(t, kernel, 2); residual > 1e-6 {
		t.Errorf("two outer products left a residual of %g", residual)
	}
}

func TestSeparateNeverGetsWorse(t *testing.T) {
	kernel, before := signed(t, 1, zyx(3, 4, 5)), 1.0
	for count := 1; count <= 9; count++ {
		_, residual := separate(t, kernel, count)
		if residual > before {
			t.Errorf("%d terms leave %g, and one fewer %g", count, residual, before)
		}
		before = residual
	}
	if before > 0.01 {
		t.Errorf("nine terms leave %g", before)
	}
}

func TestSeparateRefusals(t *testing.T) {
	for count, kernel := range []*volume.Volume[float32]{optest.Line[float32](1), nil, optest.Line[float32](0, 0)} {
		if _, _, err := filter.Separate(kernel, count); !errors.Is(err, volume.ErrInvalid) {
			t.Errorf("case %d: got error %v", count, err)
		}
	}
}

func TestLowRankWithAllTermsIsConvolve(t *testing.T) {
	kernel, image := signed(t, 1, zyx(3, 1, 4)), signed(t, 2, zyx(5, 7, 11))
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, edge := range []volume.Edge{0, volume.Constant} {
			want := optest.Run[float32](t, optest.Device(t, optest.Go), image, filter.Convolve{Kernel: kernel, Edge: edge, Stride: zyx(1, 2, 1), Method: filter.Direct})
			optest.Check(t, device, image, filter.ConvolveLowRank{Kernel: kernel, Terms: 3, Edge: edge, Stride: zyx(1, 2, 1)}, want, optest.Tolerance{Oracle: 1e-5})
		}
	})
	optest.Refused(t, optest.Device(t, optest.Go), image, filter.ConvolveLowRank{Kernel: kernel}, "0 terms")
}
