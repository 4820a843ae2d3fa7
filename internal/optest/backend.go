// Package optest is the harness that runs an operation's tests on every back end.
//
// These variables steer it:
//
//	VOXCL_TEST_DEVICE    the OpenCL device, as for compute.Open (default: auto)
//	VOXCL_TEST_BACKENDS  some of go,opencl,as-gpu (default: all)
//	VOXCL_TEST_SMALL     those of opencl,as-gpu that get a small device's limits, or none (default: as-gpu)
//	VOXCL_TEST_STRICT=1  a missing device or tool fails the test instead of skipping it
//	VOXCL_TEST_LONG=1    also run the tests that take minutes or gigabytes
//
// Tests whose names start with TestKernels are also run under Oclgrind, which is
// about a thousand times slower than a CPU: they reach every kernel of their
// package with as few voxels as they can.
package optest

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
)

// The back ends. AsGPU runs the kernels meant for GPUs on a device that is none,
// so that machines without a GPU test the code that users run.
const (
	Go     = "go"
	OpenCL = "opencl"
	AsGPU  = "as-gpu"
)

// Missing skips a test that lacks something, or fails it if tests are strict.
func Missing(t T, what string) {
	t.Helper()
	if os.Getenv("VOXCL_TEST_STRICT") == "1" {
		t.Fatalf("missing: %s", what)
	}
	t.Skipf("missing: %s", what)
}

// Long skips a test unless long tests were asked for.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("VOXCL_TEST_LONG") != "1" {
		t.Skip("set VOXCL_TEST_LONG=1 to run this")
	}
}

// EveryVariant says whether to test variants of a kernel that each take a build of their own,
// such as further sample types. On a CPU's OpenCL driver that is for long tests only.
func EveryVariant(device *compute.Device) bool {
	kind := device.Info().Kind
	return kind == compute.Go || kind == compute.GPU || os.Getenv("VOXCL_TEST_LONG") == "1"
}

// openCLConfig has a nil OpenCL field if automatic selection finds no device.
var openCLConfig = sync.OnceValues(func() (engine.Config, error) {
	device, err := compute.Open(os.Getenv("VOXCL_TEST_DEVICE"), nil)
	if err != nil {
		return engine.Config{}, err
	}
	defer device.Close()
	return Engine(device).Config(), nil
})

// Engine returns the inside of a device.
func Engine(device *compute.Device) *engine.Device { return (*engine.Device)(device) }

// Backends names the back ends to test.
func Backends() []string {
	names := strings.Split(cmp.Or(os.Getenv("VOXCL_TEST_BACKENDS"), "go,opencl,as-gpu"), ",")
	return slices.DeleteFunc(names, func(name string) bool {
		if name != AsGPU {
			return false
		}
		config, _ := openCLConfig() // an error shows when the device is opened
		device := config.OpenCL
		if device == nil || device.Simulated {
			return false
		}
		// A real GPU runs these kernels anyway, and PoCL 7 miscompiles barriers
		// unless it is told to use another method.
		brokenBarriers := strings.HasPrefix(device.Driver, "7.") && os.Getenv("POCL_WORK_GROUP_METHOD") != "cbs"
		return !device.CPU || brokenBarriers
	})
}

func isSmall(t T, backend string) bool {
	t.Helper()
	names := strings.Split(cmp.Or(os.Getenv("VOXCL_TEST_SMALL"), AsGPU), ",")
	for _, name := range names {
		if name != OpenCL && name != AsGPU && name != "none" {
			t.Fatalf("VOXCL_TEST_SMALL names %q, which is no OpenCL back end", name)
		}
	}
	return slices.Contains(names, backend)
}

func open(t T, backend string, adjust func(*engine.Config)) *compute.Device {
	t.Helper()
	var config engine.Config
	switch backend {
	case Go:
	case OpenCL, AsGPU:
		var err error
		if config, err = openCLConfig(); err != nil {
			t.Fatalf("%v", err)
		}
		if config.OpenCL == nil {
			Missing(t, "an OpenCL device")
		}
	default:
		t.Fatalf("unknown back end %q", backend)
	}
	config.Testing = engine.Testing{AsGPU: backend == AsGPU, Small: isSmall(t, backend), Strict: true}
	if adjust != nil {
		adjust(&config)
	}
	device, err := engine.Open(config)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return (*compute.Device)(device)
}

var shared struct {
	sync.Mutex
	devices map[string]*compute.Device
}

// Device returns the device that all tests share for a back end, so that each
// program is built once.
func Device(t T, backend string) *compute.Device {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.devices == nil {
		shared.devices = map[string]*compute.Device{}
	}
	if shared.devices[backend] == nil {
		shared.devices[backend] = open(t, backend, nil)
	}
	return shared.devices[backend]
}

// Each runs test on the shared device of every back end.
func Each(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	t.Helper()
	for _, backend := range Backends() {
		t.Run(backend, func(t *testing.T) { test(t, Device(t, backend)) })
	}
}

// EachOneForm is [Each] for kernels that are the same on a GPU and a CPU, and so
// gain nothing from a second build as [AsGPU].
func EachOneForm(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	t.Helper()
	for _, backend := range Backends() {
		if backend != AsGPU || !slices.Contains(Backends(), OpenCL) {
			t.Run(backend, func(t *testing.T) { test(t, Device(t, backend)) })
		}
	}
}

// EachFresh runs test on a new device of every back end, whose configuration adjust
// may change, and fails if the test leaves memory allocated.
func EachFresh(t *testing.T, adjust func(*engine.Config), test func(t *testing.T, device *compute.Device)) {
	t.Helper()
	for _, backend := range Backends() {
		t.Run(backend, func(t *testing.T) {
			device := open(t, backend, adjust)
			defer device.Close()
			test(t, device)
			if live := Engine(device).Usage().Live; live != 0 {
				t.Errorf("%d bytes are still allocated", live)
			}
		})
	}
}

// Fastest returns the shared OpenCL device if one is to be tested, and otherwise the
// Go back end, for long tests of a method rather than of its kernels.
func Fastest(t testing.TB) *compute.Device {
	t.Helper()
	if config, _ := openCLConfig(); config.OpenCL != nil && slices.Contains(Backends(), OpenCL) {
		return Device(t, OpenCL)
	}
	return Device(t, Go)
}
