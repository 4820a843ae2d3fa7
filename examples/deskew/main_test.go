package main

import (
	"math"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/expr"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
	"github.com/voxcl/voxcl/zarr"
)

func TestAStackLargerThanTheBudgetIsStraightened(t *testing.T) {
	const budget = 256 << 10
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(t.TempDir())
	device, err := compute.Open("go", &compute.OpenOptions{Memory: budget})
	check(err)
	defer device.Close()

	// At 60°, a step of two pixels moves each frame by one row.
	info := volume.Info{Shape: volume.Shape{Z: 48, Y: 96, X: 128}, Type: volume.Uint16, Spacing: volume.Vec{Z: 0.2, Y: 0.1, X: 0.1}}
	raw, err := tiff.Create("raw.tif", volume.Metadata{Info: info}, nil)
	check(err)
	dst, err := raw.Volume(0, 0)
	check(err)
	check(device.RunTo(t.Context(), dst, compute.Blank{Shape: info.Shape}, expr.Map{Expr: "1 + x + 200*(y + z)"}, nil))
	check(raw.Commit(t.Context()))

	check(deskew(t.Context(), device, transforms.Deskew{Angle: 60}, "raw.tif", "out.zarr"))

	if peak := device.Memory().Peak; peak > budget || info.Bytes() < 4*budget {
		t.Errorf("%d bytes took %d, with a budget of %d", info.Bytes(), peak, budget)
	}
	out, err := zarr.Open("out.zarr", nil)
	check(err)
	defer out.Close()
	src, err := out.Volume(0, 0)
	check(err)
	got, err := volume.Read[uint16](t.Context(), src)
	check(err)
	if got.Shape != (volume.Shape{Z: 48, Y: 143, X: 128}) || math.Abs(got.Spacing.Z-0.1*math.Sqrt(3)) > 1e-9 {
		t.Fatalf("the result has %v voxels of %v", got.Shape, got.Spacing)
	}
	for i, sample := range got.Data {
		z, y, x, want := i/128/143, i/128%143, i%128, 0
		if y >= z && y < z+96 {
			want = 1 + x + 200*y
		}
		if int(sample) != want {
			t.Fatalf("voxel (%d,%d,%d) is %d, not %d", z, y, x, sample, want)
		}
	}
}
