package optest

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// T is what *testing.T and *rapid.T have in common.
type T interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Random returns seeded noise, as [check.Random] describes it.
func Random[S volume.Sample](t T, seed uint64, shape volume.Shape) *volume.Volume[S] {
	t.Helper()
	return RandomImage(t, seed, shape, volume.TypeOf[S]()).(*volume.Volume[S])
}

// RandomImage is [Random] for a type known at run time.
func RandomImage(t T, seed uint64, shape volume.Shape, typ volume.Type) check.Image {
	t.Helper()
	image, err := check.Random(seed, volume.Info{Shape: shape, Type: typ})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return image
}

// Line returns a volume of shape 1×1×len(samples).
func Line[S volume.Sample](samples ...S) *volume.Volume[S] {
	return &volume.Volume[S]{Shape: volume.Shape{Z: 1, Y: 1, X: len(samples)}, Data: samples}
}

// Filled returns a volume with one value everywhere.
func Filled[S volume.Sample](shape volume.Shape, value S) *volume.Volume[S] {
	v := &volume.Volume[S]{Shape: shape, Data: make([]S, shape.Len())}
	for i := range v.Data {
		v.Data[i] = value
	}
	return v
}

// Run is [compute.Run] for a test.
func Run[S volume.Sample](t T, device *compute.Device, src volume.Reader, op compute.Op) *volume.Volume[S] {
	t.Helper()
	out, err := compute.Run[S](t.Context(), device, src, op)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return out
}

// Equal fails unless got is want, to a tolerance relative to want's largest value.
func Equal(t T, what string, got, want check.Image, tolerance float64) {
	t.Helper()
	g, w := got.Info(), want.Info()
	if g.Shape != w.Shape || g.Type != w.Type {
		t.Fatalf("%s: got %v of %v, want %v of %v", what, g.Shape, g.Type, w.Shape, w.Type)
	}
	if d := check.Compare(w.Type, got.Bytes(), want.Bytes()); !(d.Relative() <= tolerance) {
		t.Fatalf("%s, shape %v: %v; the tolerance is %g", what, w.Shape, d, tolerance)
	}
}

// Tolerance is relative to the largest reference value. Zero means exact.
type Tolerance struct {
	// Oracle bounds the difference from the reference, and Tiled that between the
	// tiled and the untiled result.
	Oracle, Tiled float64
}

// Check runs op on src into want's sample type, whole and in about three tiles along
// each axis, and compares the results with want and with each other.
func Check(t T, device *compute.Device, src volume.Reader, op compute.Op, want check.Image, tolerance Tolerance) {
	t.Helper()
	run := func(ctx context.Context) check.Image {
		t.Helper()
		got, err := check.Run(ctx, device, src, op, want.Info().Type)
		if err != nil {
			t.Fatalf("%v", err)
		}
		return got
	}
	whole := run(t.Context())
	Equal(t, "untiled", whole, want, tolerance.Oracle)
	tiled := run(Tiled(t.Context(), want.Info().Shape))
	Equal(t, "tiled against untiled", tiled, whole, tolerance.Tiled)
	Equal(t, "tiled", tiled, want, math.Max(tolerance.Oracle, tolerance.Tiled))
}

// Tiled returns a context under which a result of this shape is made in up to
// three uneven tiles along each axis.
func Tiled(ctx context.Context, shape volume.Shape) context.Context {
	size := engine.Axes(shape)
	for axis, n := range size {
		size[axis] = engine.CeilDiv(2*n, 5)
	}
	return engine.WithMaxTile(ctx, engine.ShapeOf(size))
}

// Refused fails unless op on src gives an invalid-argument error that mentions
// cause.
func Refused(t T, device *compute.Device, src volume.Reader, op compute.Op, cause string) {
	t.Helper()
	_, err := check.Run(t.Context(), device, src, op, 0)
	if !errors.Is(err, volume.ErrInvalid) || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got error %v, want an invalid argument that mentions %q", err, cause)
	}
}
