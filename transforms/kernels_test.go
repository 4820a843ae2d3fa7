package transforms_test

import (
	"math"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

// TestKernelsMatchTheirTwins has outputs of more than one block along some axis.
func TestKernelsMatchTheirTwins(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Shape{Z: 5, Y: 6, X: 19})
	field := optest.Random[float32](t, 2, src.Shape)
	turn := transforms.Rotation(vec(3, 1, 2), 37).Then(transforms.Translation(vec(1, -2, 1)))
	shape := volume.Shape{Z: 9, Y: 3, X: 18}
	cases := []struct {
		kernel, onGPU string
		op            compute.Op
	}{
		{kernel: "affine", onGPU: "affine_linear", op: transforms.Affine{Matrix: turn, Shape: shape, Fill: 2}},
		{kernel: "affine_nearest", op: transforms.Affine{Matrix: turn, Interpolation: transforms.Nearest, Edge: volume.Wrap}},
		{kernel: "affine_skewed", op: transforms.Deskew{Angle: 40, Step: 2, PixelSize: 1, Coverslip: true}},
		{kernel: "resample", op: transforms.Zoom{Shape: volume.Shape{Z: 2, Y: 18, X: 9}}},
		{kernel: "resample", onGPU: "enlarge", op: transforms.Zoom{Shape: volume.Shape{Z: 9, Y: 17, X: 66}, Edge: volume.Constant, Fill: 2}},
		{kernel: "resample", onGPU: "enlarge", op: transforms.Zoom{Shape: volume.Shape{Z: 17, Y: 7, X: 24}}},
		{kernel: "sample_at", op: transforms.Warp{Z: field, X: field, Edge: volume.Mirror}},
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		traits := optest.Engine(device).Traits()
		for _, c := range cases {
			if traits.Go || testing.Short() && buildsSlowly(device) && traits.GPU && c.onGPU == "" {
				continue
			}
			if traits.GPU && c.onGPU != "" {
				c.kernel = c.onGPU
			}
			ctx, profile := compute.WithProfile(t.Context())
			got, err := compute.Run[float32](ctx, device, src, c.op)
			if err != nil {
				t.Fatal(err)
			}
			if traits.Doubles && !strings.Contains(profile.String(), c.kernel+" ") {
				t.Errorf("%s did not run:\n%v", c.kernel, profile)
			}
			optest.Equal(t, c.kernel, got, optest.Run[float32](t, goDevice(t), src, c.op), 1e-5)
			if device.Info().Kind != compute.Simulator {
				optest.Check(t, device, src, c.op, got, exact)
			}
		}
	})
}

// A GPU applies the edge rule once for a stretch along z, wherever the rule is straight.
func TestLinearStretchesKeepEdgesAndInfinities(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Shape{Z: 21, Y: 7, X: 9})
	src.Data[200], src.Data[700] = float32(math.NaN()), float32(math.Inf(1))
	matrices := []transforms.Matrix{
		{{0.75, 0.25, 0, -27}, {0.0625, 1, 0.5, -14}, {0, -0.5, 1, -7}},
		{{-1, 0, 0, 42}, {0, 1, 0.5, -14}, {-0.125, -0.5, 1, -4}},
	}
	each(t, func(t *testing.T, device *compute.Device) {
		for _, matrix := range matrices {
			for edge := volume.Reflect; edge <= volume.Constant; edge++ {
				op := transforms.Affine{Matrix: matrix, Shape: volume.Shape{Z: 69, Y: 21, X: 29}, Edge: edge, Fill: 2}
				got := optest.Run[float32](t, device, src, op)
				optest.Equal(t, edge.String(), got, optest.Run[float32](t, goDevice(t), src, op), 1e-5)
				optest.Check(t, device, src, op, got, exact)
			}
		}
	})
}

func TestNearestNeedsNoFloat64(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Cube(9))
	op := transforms.Rotate{Angle: 23, Axis: vec(1, 2, 3), Interpolation: transforms.Nearest}
	want := optest.Run[float32](t, goDevice(t), src, op)
	optest.EachFresh(t, func(c *engine.Config) { c.Testing.NoDoubles = true }, func(t *testing.T, device *compute.Device) {
		if !isAsGPU(t) {
			optest.Check(t, device, src, op, want, exact)
		}
	})
}

// TestEveryTypeAndSize covers the programs and block sizes that short runs leave out.
func TestEveryTypeAndSize(t *testing.T) {
	optest.Long(t)
	shape := volume.Shape{Z: 37, Y: 50, X: 75}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for i, typ := range []volume.Type{volume.Uint8, volume.Int16, volume.Uint32, volume.Float32, volume.Float64} {
			src := optest.RandomImage(t, 1, shape, typ)
			for how := transforms.Linear; how <= transforms.Cubic; how++ {
				for j, scale := range []float64{0.4, 1, 1.5, 4} {
					edge := volume.Edge(1 + (i+j)%5)
					turn := transforms.Rotation(vec(1, i, j), 55).Then(transforms.Scaling(volume.Iso(scale)))
					for _, op := range []compute.Op{
						transforms.Affine{Matrix: turn, Interpolation: how, Edge: edge, Fill: 1},
						transforms.Zoom{Factor: volume.Iso(1 / scale), Interpolation: how, Edge: edge, Fill: 1},
					} {
						optest.Check(t, device, src, op, optest.Run[float32](t, goDevice(t), src, op), optest.Tolerance{Oracle: 1e-5})
					}
				}
			}
		}
	})
}

func TestLastPlaneOfThreeBillionVoxels(t *testing.T) {
	optest.Long(t)
	device, shape := optest.Device(t, optest.OpenCL), volume.Shape{Z: 700, Y: 2100, X: 2050}
	src := optest.Random[uint8](t, 1, volume.Shape{Z: 70, Y: 300, X: 205})
	samples := optest.Run[float32](t, goDevice(t), src, compute.Chain())
	out, err := compute.NewArray[uint8](t.Context(), device, shape)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	zoom := transforms.Translation(volume.Iso(0.5)).Then(transforms.Scaling(volume.Vec{Z: 0.1, Y: 1.0 / 7, X: 0.1})).Then(transforms.Translation(volume.Iso(-0.5)))
	turn := zoom.Then(transforms.Rotation(vec(3, 1, 1), 20))
	for matrix, op := range map[transforms.Matrix]compute.Op{
		zoom: transforms.Zoom{Shape: shape, Edge: volume.Reflect},
		turn: transforms.Affine{Matrix: turn, Shape: shape, Edge: volume.Reflect},
	} {
		if err := device.RunTo(t.Context(), out, src, op, nil); err != nil {
			t.Fatal(err)
		}
		last := optest.Run[uint8](t, device, out, transforms.Crop{Box: volume.Box{Min: volume.Point{Z: shape.Z - 1}, Max: volume.Point(shape)}})
		for i, got := range last.Data {
			p := vec(shape.Z-1, i/shape.X, i%shape.X)
			if want := formula(samples, volume.Reflect, 0, matrix.Apply(p)); math.Abs(float64(got)-want) > 0.501 {
				t.Fatalf("%T: voxel %v is %d, not %g", op, p, got, want)
			}
		}
	}
}
