package compute_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

const sharpenSource = `
__kernel void sharpen(__global const float *in, __global float *out, VX_TILE, float amount) {
    float centre = VX_READ(in, 0, 0, 0);
    float around = VX_READ(in, 0, 0, -1) + VX_READ(in, 0, 0, 1) + VX_READ(in, 0, -1, 0) + VX_READ(in, 0, 1, 0);
    VX_WRITE(out, centre + amount * (4 * centre - around));
}`

func sharpen(ctx context.Context, dev *compute.Device, image volume.Reader) (*volume.Volume[float32], error) {
	program, err := dev.Build(ctx, sharpenSource)
	if err != nil {
		return nil, err // with the compiler's log
	}
	return compute.Run[float32](ctx, dev, image, compute.Kernel{
		Program: program,
		Name:    "sharpen",
		Halo:    volume.Shape{Y: 1, X: 1},
		Args:    []compute.Arg{compute.Value[float32](0.5)},
	})
}

func TestTheManualsKernel(t *testing.T) {
	got, err := sharpen(t.Context(), optest.Device(t, optest.OpenCL), optest.Line[uint16](2, 2, 6, 6))
	if err != nil || !slices.Equal(got.Data, []float32{2, 0, 8, 6}) {
		t.Errorf("got %v, %v", got, err)
	}
	if page, err := os.ReadFile(optest.Testdata(t, "../docs/kernels.md")); err == nil && !strings.Contains(string(page), sharpenSource) {
		t.Error("docs/kernels.md has another kernel")
	}
}

// This needs an OpenCL device.
func ExampleKernel() {
	ctx, dev := context.Background(), compute.Default()
	program, err := dev.Build(ctx, `
		__kernel void slope(__global const float *in, __global float *out, VX_TILE, float scale) {
			VX_WRITE(out, scale * (VX_READ(in, 0, 0, 1) - VX_READ(in, 0, 0, -1)));
		}`)
	if err != nil {
		log.Fatal(err)
	}
	line := &volume.Volume[uint8]{Shape: volume.Shape{Z: 1, Y: 1, X: 4}, Data: []uint8{0, 1, 4, 9}}
	slope := compute.Kernel{Program: program, Name: "slope", Halo: volume.Shape{X: 1}, Args: []compute.Arg{compute.Value[float32](0.5)}}
	out, err := compute.Run[float32](ctx, dev, line, slope)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Data)
}

// This needs an OpenCL device.
func ExampleDevice_Launch() {
	ctx, dev := context.Background(), compute.Default()
	program, err := dev.Build(ctx, `__kernel void count(__global int *out, int from) { out[get_global_id(0)] = from + get_global_id(0); }`)
	if err != nil {
		log.Fatal(err)
	}
	shape := volume.Shape{Z: 1, Y: 1, X: 4}
	array, err := compute.NewArray[int32](ctx, dev, shape)
	if err != nil {
		log.Fatal(err)
	}
	defer array.Close()
	if err := dev.Launch(ctx, program, "count", compute.Grid{Items: shape}, array, compute.Value[int32](7)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(array.Download(ctx))
}

func ExampleWithProfile() {
	ctx, profile := compute.WithProfile(context.Background())
	if _, err := compute.Run[uint16](ctx, compute.Default(), compute.Blank{Shape: volume.Cube(64)}, compute.Chain()); err != nil {
		log.Fatal(err)
	}
	fmt.Print(profile)
}
