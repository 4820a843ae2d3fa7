package compute_test

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

func TestAnUnknownDeviceIsAnErrorThatListsTheOthers(t *testing.T) {
	devices := compute.Devices()
	for _, choice := range []string{strconv.Itoa(len(devices)), "-1", "no such card"} {
		device, err := compute.Open(choice, nil)
		if device != nil || !errors.Is(err, compute.ErrNoDevice) {
			t.Fatalf("%q opened %v: %v", choice, device.Info(), err)
		}
		for _, info := range devices {
			if !strings.Contains(err.Error(), info.Name) {
				t.Errorf("%q is missing from: %v", info.Name, err)
			}
		}
	}
	if _, err := compute.Open("auto", &compute.OpenOptions{Memory: -1}); !errors.Is(err, volume.ErrInvalid) {
		t.Errorf("a negative budget gave %v", err)
	}
}

func TestEachDeviceOpensByIndexKindAndName(t *testing.T) {
	for _, info := range compute.Devices() {
		for _, choice := range []string{strconv.Itoa(info.Index), string(info.Kind), strings.ToUpper(info.Name)} {
			device := must(compute.Open(choice, nil))
			if got := device.Info(); got.Kind != info.Kind {
				t.Errorf("%q opened %v, want %v", choice, got, info)
			}
			device.Close()
		}
	}
}

func TestClosingTheDefaultDeviceLeavesItUsable(t *testing.T) {
	compute.Default().Close()
	optest.Check(t, compute.Default(), optest.Line[uint8](7), compute.Chain(), optest.Line[uint8](7), optest.Tolerance{})
}

func TestWithoutADriverGoServesAndSaysWhy(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux's loader can be told to see no driver")
	}
	if os.Getenv("VOXCL_TEST_CHILD") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "VOXCL_TEST_CHILD=1", "OCL_ICD_VENDORS="+t.TempDir(), "OCL_ICD_FILENAMES=", "CUDA_VISIBLE_DEVICES=")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	if info := compute.Default().Info(); info.Kind != compute.Go || !strings.Contains(info.Fallback, "OpenCL") {
		t.Errorf("the default device is %+v because %q", info, info.Fallback)
	}
	optest.Check(t, compute.Default(), optest.Line[uint8](7), compute.Chain(), optest.Line[float32](7), optest.Tolerance{})
	if _, err := compute.Open("gpu", nil); !errors.Is(err, compute.ErrNoDevice) {
		t.Errorf("asking for a GPU gave %v", err)
	}
}
