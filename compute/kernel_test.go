package compute_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

const userSource = `
__kernel void scale(__global float *data, __global const unsigned short *add, float by, int3 weights) {
    size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
    data[i] = data[i] * by + add[i] * weights.z;
}
__kernel void through_local(__global float4 *data, __local float *room) {
    room[get_local_id(0)] = get_local_size(0);
    data[get_global_id(0)] = room[get_local_id(0)];
}
__kernel void mix_up(__global const int *in, __global float *out, VX_TILE, __constant float *weights, int reach) {
    VX_WRITE(out, weights[0] * VX_READ(in, -1, 0, reach) + weights[1] * VX_READ(in, 1, -2, -1)
        + ((VX_Z * VX_NY + VX_Y) * VX_NX + VX_X) + VX_NZ);
}
__kernel void swap_parts(__global const float2 *in, __global float2 *out, VX_TILE) {
    VX_WRITE(out, VX_READ(in, 0, 0, 1).yx);
}`

func withUserProgram(t *testing.T) (*compute.Device, *compute.Program) {
	t.Helper()
	device := optest.Device(t, optest.OpenCL)
	compute.CheckLeaks(t, device)
	program, err := device.Build(t.Context(), userSource)
	if err != nil {
		t.Fatal(err)
	}
	return device, program
}

func onDevice[T volume.Sample](t *testing.T, device *compute.Device, src *volume.Volume[T]) *compute.Array[T] {
	t.Helper()
	array, err := compute.Upload[T](t.Context(), device, src)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { array.Close() })
	return array
}

func TestKernelsLaunch(t *testing.T) {
	device, program := withUserProgram(t)
	shape := volume.Shape{Z: 2, Y: 6, X: 13}
	counts, want := optest.Random[uint16](t, 1, shape), optest.Filled[float32](shape, 3)
	data := onDevice(t, device, want)
	err := device.Launch(t.Context(), program, "scale", compute.Grid{Items: shape},
		data, onDevice(t, device, counts), compute.Value[float32](0.5), compute.Value[int32](7, 8, 2))
	if err != nil {
		t.Fatal(err)
	}
	for i, count := range counts.Data {
		want.Data[i] = 1.5 + 2*float32(count)
	}
	optest.Equal(t, "scale", optest.Run[float32](t, device, data, compute.Chain()), want, 0)

	grid := compute.Grid{Items: volume.Shape{X: shape.Len() / 4}, Group: volume.Shape{X: 3}}
	if err := device.Launch(t.Context(), program, "through_local", grid, data, compute.Local[float32](3)); err != nil {
		t.Fatal(err)
	}
	optest.Equal(t, "through_local", optest.Run[float32](t, device, data, compute.Chain()), optest.Filled[float32](shape, 3), 0)
}

func TestLaunchChecksItsArguments(t *testing.T) {
	device, program := withUserProgram(t)
	floats, counts := onDevice(t, device, optest.Line[float32](1)), onDevice(t, device, optest.Line[uint16](1))
	foreign := onDevice(t, optest.Device(t, optest.Go), optest.Line[float32](1))
	one, by, weights := compute.Grid{Items: volume.Cube(1)}, compute.Value[float32](1), compute.Value[int32](1, 2, 3)
	launch := func(name string, grid compute.Grid, args ...compute.Arg) error {
		return device.Launch(t.Context(), program, name, grid, args...)
	}
	for cause, err := range map[string]error{
		`no kernel "scael"`: launch("scael", one),
		"got 1 arguments for the parameters (__global float*":           launch("scale", one, floats),
		"add is a __global ushort*, and its argument a __global float*": launch("scale", one, floats, floats, by, weights),
		"by is a float, and its argument a int":                         launch("scale", one, floats, counts, compute.Value[int32](1), weights),
		"by is a float, and its argument a __global float*":             launch("scale", one, floats, counts, floats, weights),
		"weights is a int3, and its argument a int4":                    launch("scale", one, floats, counts, by, compute.Value[int32](1, 2, 3, 4)),
		"data is nil, or on another device":                             launch("scale", one, foreign, counts, by, weights),
		"add is nil, or":                                                launch("scale", one, floats, (*compute.Array[uint16])(nil), by, weights),
		"the argument for by is nil":                                    launch("scale", one, floats, counts, nil, weights),
		"room is a __local float*":                                      launch("through_local", one, floats, floats),
		"bytes of local memory":                                         launch("through_local", one, floats, compute.Local[float32](1<<30)),
		"do not divide":                                                 launch("scale", compute.Grid{Items: one.Items, Group: volume.Cube(2)}, floats, counts, by, weights),
		"no items":                                                      launch("scale", compute.Grid{}, floats, counts, by, weights),
		"program is nil":                                                device.Launch(t.Context(), nil, "scale", one),
	} {
		if !errors.Is(err, volume.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got error %v, want %q", err, cause)
		}
	}
	floats.Close()
	if err := launch("scale", one, floats, counts, by, weights); !errors.Is(err, compute.ErrClosed) {
		t.Errorf("a closed array gave error %v", err)
	}
}

func TestBuildErrorCarriesTheLog(t *testing.T) {
	_, err := optest.Device(t, optest.OpenCL).Build(t.Context(), "__kernel void f(__global int *p) {\n\n*p = misspelt; }")
	if failure, ok := errors.AsType[*compute.DriverError](err); !ok || !strings.Contains(failure.Log, "misspelt") || !strings.Contains(err.Error(), ":3:") {
		t.Errorf("got error %v, want the compiler's complaint about line 3", err)
	}
	if _, err := optest.Device(t, optest.Go).Build(t.Context(), userSource); !errors.Is(err, compute.ErrUnsupported) {
		t.Errorf("the Go back end gave error %v", err)
	}
}

func TestKernelsAsAnOperation(t *testing.T) {
	device, program := withUserProgram(t)
	shape := volume.Shape{Z: 3, Y: 5, X: 9}
	src := optest.Random[uint8](t, 1, shape)
	op := compute.Kernel{Program: program, Name: "mix_up", Halo: volume.Shape{Z: 1, Y: 2, X: 3}, Fill: -9,
		Args: []compute.Arg{onDevice(t, device, optest.Line[float32](2, 1000)), compute.Value[int32](3)}}
	for op.Edge = volume.Reflect; op.Edge <= volume.Constant; op.Edge++ {
		at := func(z, y, x int) float32 {
			z, y, x = engine.EdgeIndex(z, shape.Z, op.Edge), engine.EdgeIndex(y, shape.Y, op.Edge), engine.EdgeIndex(x, shape.X, op.Edge)
			if min(z, y, x) < 0 {
				return -9
			}
			return float32(src.At(z, y, x))
		}
		want := optest.Filled[float32](shape, 0)
		for i := range want.Data {
			z, y, x := i/shape.X/shape.Y, i/shape.X%shape.Y, i%shape.X
			want.Data[i] = 2*at(z-1, y, x+3) + 1000*at(z+1, y-2, x-1) + float32(i+shape.Z)
		}
		optest.Check(t, device, src, op, want, optest.Tolerance{})
	}
	swap := compute.Kernel{Program: program, Name: "swap_parts", Halo: volume.Shape{X: 1}, Edge: volume.Constant, Fill: 5}
	optest.Check(t, device, optest.Line[complex64](1+2i, 3+4i, 5+6i), compute.Chain(swap, swap), optest.Line[complex64](5+6i, 5, 5i), optest.Tolerance{})

	op.Edge, op.Halo.X = 0, 2
	optest.Refused(t, device, src, op, "beyond its halo")
	op.Halo.X = -1
	optest.Refused(t, device, src, op, "the halo")
	optest.Refused(t, device, src, compute.Kernel{Program: program, Name: "scale"}, "VX_TILE")
	if _, err := compute.Run[complex64](t.Context(), optest.Device(t, optest.Go), src, swap); !errors.Is(err, compute.ErrUnsupported) {
		t.Errorf("the Go back end gave error %v", err)
	}
}
