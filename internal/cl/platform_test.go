//go:build !noopencl

package cl

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
)

// needs skips a test that lacks a driver, unless tests are strict.
func needs(t *testing.T, err error) {
	t.Helper()
	if err != nil && os.Getenv("VOXCL_TEST_STRICT") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func TestMissingLibrariesAreAnError(t *testing.T) {
	devices, err := discover("no-such-loader", "no-such-driver")
	if len(devices) != 0 || err == nil || !strings.Contains(err.Error(), "no OpenCL library") {
		t.Errorf("got %v, %v", devices, err)
	}
}

// PoCL stands in for NVIDIA's driver where there is none.
func TestADriverWorksWithoutTheLoader(t *testing.T) {
	driver := nvidiaDriver
	devices, err := discover("no-such-loader", driver)
	if err != nil {
		driver = "libpocl.so.2"
		devices, err = discover("no-such-loader", driver)
	}
	needs(t, err)
	context, err := devices[0].Open()
	if err != nil {
		t.Fatal(err)
	}
	defer context.Release()
	program, err := context.Build("__kernel void count(__global uchar *p) { p[get_global_id(0)] += get_global_id(0); }", "")
	if err != nil {
		t.Fatal(err)
	}
	defer program.Release()
	kernel, kernelErr := program.Kernel("count")
	queue, queueErr := context.NewQueue()
	first, firstErr := context.NewBuffer(4)
	second, secondErr := context.NewBuffer(2)
	if err := errors.Join(kernelErr, queueErr, firstErr, secondErr); err != nil {
		t.Fatal(err)
	}
	got := make([]byte, 2)
	rightColumn := Rect{Buffer: first, Origin: [3]int{1, 0, 0}, RowPitch: 2, PlanePitch: 4}
	err = errors.Join(queue.Write(first, 0, []byte{10, 20, 30, 40}), kernel.SetBuffer(0, first),
		queue.Launch(kernel, [3]int{4, 1, 1}, [3]int{1, 1, 1}),
		queue.CopyRect(Rect{Buffer: second, RowPitch: 1, PlanePitch: 2}, rightColumn, [3]int{1, 2, 1}), queue.Read(got, second, 0))
	if err != nil || !slices.Equal(got, []byte{21, 43}) {
		t.Errorf("got %v, %v", got, err)
	}

	both, _ := discover(loaderName(), driver)
	same := func(d *Device) bool { return d.handle == devices[0].handle }
	if n := len(both) - len(slices.DeleteFunc(both, same)); n != 1 {
		t.Errorf("with the loader too, the device is listed %d times", n)
	}
}
