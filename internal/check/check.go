// Package check makes seeded images and compares results, for the tests, the
// self-test and the benchmarks.
package check

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Image is a [volume.Volume] of any sample type.
type Image interface {
	volume.Reader
	volume.Writer
	Bytes() []byte
}

// kind holds the generic functions of one sample type.
type kind struct {
	allocate func(volume.Info) (Image, error)
	fill     func(samples []byte, random *rand.Rand)
	compare  func(got, want []byte) Difference
}

var kinds = map[volume.Type]kind{
	volume.Int8: integerKind[int8](), volume.Uint8: integerKind[uint8](),
	volume.Int16: integerKind[int16](), volume.Uint16: integerKind[uint16](),
	volume.Int32: integerKind[int32](), volume.Uint32: integerKind[uint32](),
	volume.Int64: integerKind[int64](), volume.Uint64: integerKind[uint64](),
	volume.Float32:    kindOf((*rand.Rand).Float32, widen[float32]),
	volume.Float64:    kindOf((*rand.Rand).Float64, widen[float64]),
	volume.Complex64:  kindOf(func(r *rand.Rand) complex64 { return complex64(centred(r)) }, func(v complex64) complex128 { return complex128(v) }),
	volume.Complex128: kindOf(centred, func(v complex128) complex128 { return v }),
}

func centred(r *rand.Rand) complex128 { return complex(r.Float64()-0.5, r.Float64()-0.5) }

func widen[T engine.Real](v T) complex128 { return complex(float64(v), 0) }

func integerKind[T engine.Integer]() kind {
	return kindOf(func(r *rand.Rand) T { return T(r.Uint64()) }, widen[T])
}

func kindOf[T volume.Sample](draw func(*rand.Rand) T, value func(T) complex128) kind {
	return kind{
		allocate: func(info volume.Info) (Image, error) { return engine.NewVolume[T](info) },
		fill: func(bytes []byte, random *rand.Rand) {
			samples := engine.FromBytes[T](bytes)
			for i := range samples {
				samples[i] = draw(random)
			}
		},
		compare: func(got, want []byte) Difference {
			return compare(engine.FromBytes[T](got), engine.FromBytes[T](want), value)
		},
	}
}

// New returns an image with undefined samples.
func New(info volume.Info) (Image, error) {
	if err := info.Validate(); err != nil {
		return nil, err
	}
	return kinds[info.Type].allocate(info)
}

// Random returns uniform noise: over the whole range of an integer type, in [0, 1)
// for a float, and in [-0.5, 0.5) for each part of a complex number.
func Random(seed uint64, info volume.Info) (Image, error) {
	image, err := New(info)
	if err == nil {
		kinds[info.Type].fill(image.Bytes(), rand.New(rand.NewPCG(seed, 0)))
	}
	return image, err
}

// Run applies op to src and returns the result as type t, or for 0 as the type
// that op gives.
func Run(ctx context.Context, device *compute.Device, src volume.Reader, op compute.Op, t volume.Type) (Image, error) {
	plan, err := device.Plan(ctx, src, op)
	if err != nil {
		return nil, err
	}
	if t != 0 {
		plan.Output.Type = t
	}
	out, err := New(plan.Output)
	if err != nil {
		return nil, err
	}
	return out, device.RunTo(ctx, out, src, op, nil)
}

// Difference is the largest disagreement between two sets of samples.
type Difference struct {
	// Absolute is 0 only if they are equal, and infinite if a NaN or an infinity
	// is not matched by the same.
	Absolute float64
	// Scale is the largest finite magnitude in the reference.
	Scale     float64
	Index     int
	Got, Want complex128
}

// Relative returns the difference as a fraction of the reference's largest value.
func (d Difference) Relative() float64 {
	if d.Absolute == 0 {
		return 0
	}
	return d.Absolute / d.Scale
}

func (d Difference) String() string {
	if imag(d.Got) == 0 && imag(d.Want) == 0 {
		return fmt.Sprintf("sample %d is %v, not %v (%.3g of the largest value)", d.Index, real(d.Got), real(d.Want), d.Relative())
	}
	return fmt.Sprintf("sample %d is %v, not %v (%.3g of the largest value)", d.Index, d.Got, d.Want, d.Relative())
}

// Compare returns the difference between samples of type t and their reference.
func Compare(t volume.Type, got, want []byte) Difference {
	if len(got) != len(want) {
		return Difference{Absolute: math.Inf(1)}
	}
	return kinds[t].compare(got, want)
}

func compare[T volume.Sample](got, want []T, value func(T) complex128) (d Difference) {
	for i := range want {
		g, w := value(got[i]), value(want[i])
		if size := cmplx.Abs(w); size > d.Scale && !math.IsInf(size, 0) {
			d.Scale = size
		}
		if got[i] == want[i] || cmplx.IsNaN(g) && cmplx.IsNaN(w) {
			continue
		}
		// Distinct 64-bit integers can be the same float64.
		gap := max(cmplx.Abs(g-w), math.SmallestNonzeroFloat32)
		if math.IsNaN(gap) {
			gap = math.Inf(1)
		}
		if gap > d.Absolute {
			d.Absolute, d.Index, d.Got, d.Want = gap, i, g, w
		}
	}
	return d
}
