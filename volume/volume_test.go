package volume_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxcl/voxcl/internal/property"
	"github.com/voxcl/voxcl/volume"
)

func numbered(t rapid.TB, shape volume.Shape) *volume.Volume[uint16] {
	v, err := volume.New[uint16](shape)
	if err != nil {
		t.Fatal(err)
	}
	for i := range v.Data {
		v.Data[i] = uint16(i + 1)
	}
	return v
}

func TestBoxesMoveExactlyTheirVoxels(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var n, lo, hi [3]int
		for axis := range n {
			n[axis] = rapid.IntRange(1, 5).Draw(t, "length")
			lo[axis] = rapid.IntRange(0, n[axis]-1).Draw(t, "first")
			hi[axis] = rapid.IntRange(lo[axis]+1, n[axis]).Draw(t, "end")
		}
		shape := volume.Shape{Z: n[0], Y: n[1], X: n[2]}
		box := volume.Box{Min: volume.Point{Z: lo[0], Y: lo[1], X: lo[2]}, Max: volume.Point{Z: hi[0], Y: hi[1], X: hi[2]}}
		whole, part, copied := numbered(t, shape), numbered(t, box.Shape()), numbered(t, shape)
		clear(copied.Data)
		if err := errors.Join(whole.ReadBox(t.Context(), box, part.Bytes()), copied.WriteBox(t.Context(), box, part.Bytes())); err != nil {
			t.Fatal(err)
		}
		for i, sample := range whole.Data {
			p := volume.Point{Z: i / shape.X / shape.Y, Y: i / shape.X % shape.Y, X: i % shape.X}
			if !volume.Cube(1).Box().Add(p).In(box) {
				sample = 0
			} else if q := p.Sub(box.Min); part.At(q.Z, q.Y, q.X) != sample {
				t.Fatalf("read %d at %v, want %d", part.At(q.Z, q.Y, q.X), p, sample)
			}
			if copied.Data[i] != sample {
				t.Fatalf("wrote %d at %v, want %d", copied.Data[i], p, sample)
			}
		}
	})
}

func second[T any](_ T, err error) error { return err }

func TestBadVolumesAreErrors(t *testing.T) {
	v := numbered(t, volume.Cube(2))
	for cause, err := range map[string]error{
		"shorter than 1":       second(volume.New[uint8](volume.Shape{Y: 2, X: 2})),
		"too large":            second(volume.New[uint8](volume.Cube(1 << 29))),
		"too large for memory": second(volume.New[complex128](volume.Cube(1 << 16))),
		"needs 8 samples":      second(volume.Of(volume.Cube(2), []uint8{1})),
		"uint16, not float32":  second(volume.Read[float32](t.Context(), v)),
		"nil reader":           second(volume.Read[float32](t.Context(), nil)),
		"not inside":           v.ReadBox(t.Context(), volume.Cube(3).Box(), make([]byte, 54)),
		"takes 16 bytes":       v.WriteBox(t.Context(), v.Shape.Box(), make([]byte, 8)),
		"voxel size":           volume.Info{Shape: v.Shape, Type: volume.Uint8, Spacing: volume.Iso(math.NaN())}.Validate(),
		"one of int8":          second(volume.ParseType("half")),
		"one of reflect":       second(volume.ParseEdge("default")),
	} {
		if !errors.Is(err, volume.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an invalid argument that mentions %q", err, cause)
		}
	}
}

func TestNamesRoundTrip(t *testing.T) {
	var sizes []int
	for typ := volume.Int8; typ <= volume.Complex128; typ++ {
		if got, err := volume.ParseType(strings.ToUpper(typ.String())); got != typ {
			t.Errorf("%v parses as %v: %v", typ, got, err)
		}
		sizes = append(sizes, typ.Size())
	}
	if !slices.Equal(sizes, []int{1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16}) {
		t.Errorf("the sizes are %v", sizes)
	}
	for edge := volume.Reflect; edge <= volume.Constant; edge++ {
		if got, err := volume.ParseEdge(edge.String()); got != edge {
			t.Errorf("%v parses as %v: %v", edge, got, err)
		}
	}
}
