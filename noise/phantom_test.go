package noise_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/noise"
	"github.com/voxcl/voxcl/volume"
)

func drawn(t *testing.T, shape volume.Shape, options *noise.PhantomOptions) (*noise.Phantom, *volume.Volume[float32]) {
	t.Helper()
	phantom, err := noise.NewPhantom(shape, options)
	if err != nil {
		t.Fatal(err)
	}
	image, err := volume.Read[float32](t.Context(), phantom)
	if err != nil {
		t.Fatal(err)
	}
	return phantom, image
}

func TestPhantomIsSparseSeededAndTheSameInTiles(t *testing.T) {
	for _, shape := range []volume.Shape{{Z: 32, Y: 64, X: 64}, {Z: 1, Y: 128, X: 128}} {
		options := noise.PhantomOptions{Seed: 1, Peak: 200, Background: 2, Spacing: volume.Vec{Z: 0.25, Y: 0.08, X: 0.08}}
		phantom, image := drawn(t, shape, &options)
		if least, most := slices.Min(image.Data), slices.Max(image.Data); least != 2 || most < 150 || most > 202 {
			t.Errorf("%v: the values span %v to %v", shape, least, most)
		}
		lit := len(slices.DeleteFunc(slices.Clone(image.Data), func(v float32) bool { return v < 20 }))
		if share := float64(lit) / float64(shape.Len()); share < 0.01 || share > 0.25 {
			t.Errorf("%v: objects fill %v of the volume", shape, share)
		}
		optest.Check(t, optest.Device(t, optest.Go), phantom, compute.Chain(), image, optest.Tolerance{})
		if _, again := drawn(t, shape, &options); !slices.Equal(again.Data, image.Data) || again.Spacing != options.Spacing {
			t.Errorf("%v: the same options give another image", shape)
		}
		options.Seed++
		if _, other := drawn(t, shape, &options); slices.Equal(other.Data, image.Data) {
			t.Errorf("%v: the seed changes nothing", shape)
		}
	}
}

func TestBeadsAreRoundInSpace(t *testing.T) {
	spacing := volume.Vec{Z: 0.05, Y: 0.1, X: 0.1}
	_, image := drawn(t, volume.Cube(100), &noise.PhantomOptions{Beads: 1, Spacing: spacing})
	var sum, z, zz, x, xx float64
	for i, v := range widen(image.Data) {
		atZ, atX := float64(i/10000)*spacing.Z, float64(i%100)*spacing.X
		sum, z, zz, x, xx = sum+v, z+v*atZ, zz+v*atZ*atZ, x+v*atX, xx+v*atX*atX
	}
	if ratio := (zz - z*z/sum) / (xx - x*x/sum); math.Abs(ratio-1) > 0.02 {
		t.Errorf("the variance along z is %v of that along x", ratio)
	}
}

func TestPhantomRefusesBadOptions(t *testing.T) {
	for _, options := range []noise.PhantomOptions{
		{Beads: -1}, {Filaments: math.MaxInt}, {Peak: -1}, {Background: math.NaN()}, {Spacing: volume.Iso(-1)},
	} {
		if _, err := noise.NewPhantom(volume.Cube(8), &options); !errors.Is(err, volume.ErrInvalid) {
			t.Errorf("%+v: got error %v", options, err)
		}
	}
	if _, err := noise.NewPhantom(volume.Shape{}, nil); !errors.Is(err, volume.ErrInvalid) {
		t.Errorf("an empty shape: got error %v", err)
	}
}
