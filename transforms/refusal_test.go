package transforms_test

import (
	"errors"
	"math"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

func TestBadParametersAreRefusedBeforeAnyWork(t *testing.T) {
	src := &watched{Reader: optest.Filled[uint8](volume.Cube(4), 1)}
	nan, two, same := math.NaN(), volume.Iso(2), transforms.Identity()
	field := optest.Filled[float32](volume.Cube(3), 0)
	for _, c := range []struct {
		op    compute.Op
		cause string
	}{
		{transforms.Affine{}, "singular"},
		{transforms.Affine{Matrix: transforms.Matrix{{0.1, 0.2, 0.3}, {0.4, 0.5, 0.6}, {0.7, 0.8, 0.9}}}, "singular"},
		{transforms.Affine{Matrix: transforms.Translation(volume.Vec{Y: nan})}, "not finite"},
		{transforms.Affine{Matrix: transforms.Rotation(volume.Vec{}, 10)}, "not finite"},
		{transforms.Affine{Matrix: transforms.Rotation(two, 10).Then(transforms.Translation(volume.Iso(1e300)))}, "within ±2³⁰"},
		{transforms.Affine{Matrix: transforms.Rotation(two, 10), Shape: volume.Shape{Z: 2, Y: 2, X: 1 << 28}}, "accurate positions"},
		{transforms.Affine{Matrix: same, Shape: volume.Cube(1 << 20)}, "too large"},
		{transforms.Affine{Matrix: same, Shape: volume.Shape{Z: -1, Y: 2, X: 2}}, "shorter than 1"},
		{transforms.Affine{Matrix: same, Interpolation: 4}, "unknown interpolation"},
		{transforms.Affine{Matrix: same, Edge: 9}, "unknown edge"},
		{transforms.Affine{Matrix: same, Interpolation: transforms.Cubic, Fill: nan}, "would spread"},
		{transforms.Shift{By: volume.Vec{X: math.Inf(1)}}, "not finite"},
		{transforms.Shift{By: volume.Vec{X: 3e9}}, "within ±2³⁰"},
		{transforms.Shift{Interpolation: transforms.Nearest, Fill: -1}, "not a value of uint8"},
		{transforms.Rotate{Angle: nan}, "not finite"},
		{transforms.Rotate{Center: &volume.Vec{Z: nan}}, "not finite"},
		{transforms.Rotate{Center: &two, Expand: true}, "no meaning"},
		{transforms.Zoom{}, "exactly one"},
		{transforms.Zoom{Factor: two, Isotropic: true}, "exactly one"},
		{transforms.Zoom{Factor: volume.Iso(-1)}, "negative"},
		{transforms.Zoom{Factor: volume.Iso(0.1)}, "no voxels"},
		{transforms.Zoom{Factor: volume.Iso(1e300)}, "too large"},
		{transforms.Zoom{Isotropic: true}, "unknown"},
		{transforms.Zoom{Factor: two, AntiAlias: true, Interpolation: transforms.Nearest}, "anti-aliasing"},
		{transforms.MapCoordinates{}, "no coordinates"},
		{transforms.MapCoordinates{Y: field, X: optest.Line(1.0)}, "have shape"},
		{transforms.MapCoordinates{X: optest.Line(1i)}, "real"},
		{transforms.Warp{X: field}, "have shape"},
		{transforms.Crop{}, "exactly one"},
		{transforms.Crop{Box: volume.Cube(5).Box()}, "not inside"},
		{transforms.Crop{Shape: volume.Cube(5)}, "does not fit"},
		{transforms.Pad{Shape: volume.Cube(3)}, "smaller"},
		{transforms.Pad{Before: volume.Cube(-1)}, "negative"},
		{transforms.Pad{After: volume.Cube(math.MaxInt)}, "too large"},
		{transforms.Pad{After: volume.Cube(1), FastFFT: true}, "only one"},
		{transforms.Pad{Fill: 0.5}, "not a value of uint8"},
		{transforms.Permute{X: volume.Y}, "some order"},
		{transforms.Permute{Z: volume.Y | volume.X}, "some order"},
		{transforms.Flip{Axes: 8}, "axes"},
		{transforms.Deskew{Angle: 30, Axis: volume.Z}, "not y or x"},
		{transforms.Bin{Size: volume.Cube(5)}, "does not fit"},
		{transforms.Downscale{Size: volume.Cube(2), Rank: new(8)}, "outside"},
		{transforms.Deskew{Step: 1, PixelSize: 1}, "angle"},
		{transforms.Deskew{Angle: 30, PixelSize: 1}, "step"},
		{transforms.Deskew{Angle: 30, Step: 1}, "pixel size"},
		{transforms.Deskew{Angle: 30, Step: -1, PixelSize: 1}, "negative"},
		{transforms.Deskew{Angle: 30, Step: 1e12, PixelSize: 1}, "too large"},
	} {
		optest.Refused(t, goDevice(t), src, c.op, c.cause)
	}
	optest.Refused(t, goDevice(t), optest.Line(1i), transforms.Shift{}, "real")
	if _, err := compute.Run[float32](t.Context(), goDevice(t), src, transforms.Zoom{Factor: volume.Iso(2e4)}); !errors.Is(err, compute.ErrOutOfMemory) {
		t.Errorf("a result of 2 PB gives %v", err)
	}
	if src.voxels > 0 {
		t.Errorf("%d voxels were read", src.voxels)
	}
}

func TestBadSamplesAreRefused(t *testing.T) {
	good, spoilt := optest.Line[float32](1, 2, 3), optest.Line(1, 2, float32(math.NaN()))
	eachOwnForm(t, func(t *testing.T, device *compute.Device) {
		optest.Refused(t, device, spoilt, transforms.Shift{By: volume.Vec{X: 0.5}, Interpolation: transforms.Cubic}, "(0,0,2)")
		optest.Refused(t, device, good, transforms.Warp{Y: good, X: spoilt}, "(0,0,2)")
		optest.Refused(t, device, good, transforms.MapCoordinates{X: optest.Line[float32](0, -1e20)}, "within ±2³⁰")
	})
}

func TestCubicRefusesValuesThatWouldOverflow(t *testing.T) {
	op := transforms.Shift{By: volume.Vec{X: 0.5}, Interpolation: transforms.Cubic}
	optest.Refused(t, goDevice(t), optest.Line[float32](1, -math.MaxFloat32, 3), op, "could overflow")
}
