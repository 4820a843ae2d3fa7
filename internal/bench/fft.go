package bench

import (
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/fft"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

func fftRows() []Row {
	row := func(name string, shape volume.Shape, in volume.Type, op compute.Op) Row {
		return Row{Name: name, Shape: shape, In: in, Out: volume.Complex64, Op: fixed(op), Tolerance: 1e-5, Verify: againstDirectSums}
	}
	return []Row{
		row("fft-c64", standard, volume.Complex64, fft.Forward{}),
		row("rfft-f32", standard, volume.Float32, fft.RealForward{}),
		row("fft-smooth-c64", volume.Shape{Z: 120, Y: 1080, X: 1000}, volume.Complex64, fft.Forward{}),
		row("fft-prime-c64", volume.Shape{Z: 101, Y: 1000, X: 1009}, volume.Complex64, fft.Forward{}),
	}
}

// againstDirectSums checks a spectrum against float64 sums on a random lattice of
// frequencies. It leaves out frequency 0, which could dwarf the errors of the others.
func againstDirectSums(ctx context.Context, src, got check.Image) (float64, error) {
	shape, stored := src.Info().Shape, got.Info().Shape
	random := rand.New(rand.NewPCG(1, 1))
	var picks [3][]int
	var waves [3][][]complex128
	for axis, n := range engine.Axes(shape) {
		for range [3]int{32, 32, 3}[axis] {
			k := random.IntN(engine.Axes(stored)[axis])
			picks[axis], waves[axis] = append(picks[axis], k), append(waves[axis], wave(k, n))
		}
	}
	spectrum := engine.FromBytes[complex64](got.Bytes())
	var worst, largest float64
	for i, kx := range picks[engine.X] {
		rows, err := rowSums(ctx, src, waves[engine.X][i])
		if err != nil {
			return 0, err
		}
		for j, ky := range picks[engine.Y] {
			planes := make([]complex128, shape.Z)
			for z := range planes {
				planes[z] = dot(rows[z*shape.Y:], waves[engine.Y][j])
			}
			for k, kz := range picks[engine.Z] {
				if at := (kz*stored.Y+ky)*stored.X + kx; at > 0 || stored.Len() == 1 {
					want := dot(planes, waves[engine.Z][k])
					worst, largest = max(worst, cmplx.Abs(complex128(spectrum[at])-want)), max(largest, cmplx.Abs(want))
				}
			}
		}
	}
	return worst / largest, nil
}

func wave(k, n int) []complex128 {
	samples := make([]complex128, n)
	for i := range samples {
		samples[i] = cmplx.Rect(1, -2*math.Pi*float64(int64(i)*int64(k)%int64(n))/float64(n))
	}
	return samples
}

func dot[T complex64 | complex128](samples []T, weights []complex128) (sum complex128) {
	for i, w := range weights {
		sum += complex128(samples[i]) * w
	}
	return sum
}

// rowSums weighs each row of a float32 or complex64 image.
func rowSums(ctx context.Context, src check.Image, weights []complex128) ([]complex128, error) {
	shape := src.Info().Shape
	sums := make([]complex128, shape.Z*shape.Y)
	var planes errgroup.Group
	for z := range shape.Z {
		planes.Go(func() error {
			for row := z * shape.Y; row < (z+1)*shape.Y; row++ {
				if src.Info().Type == volume.Complex64 {
					sums[row] = dot(engine.FromBytes[complex64](src.Bytes())[row*shape.X:], weights)
					continue
				}
				for i, v := range engine.FromBytes[float32](src.Bytes())[row*shape.X:][:shape.X] {
					sums[row] += complex(float64(v), 0) * weights[i]
				}
			}
			return ctx.Err()
		})
	}
	return sums, planes.Wait()
}
