package compute_test

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// This needs an NVIDIA GPU on which nothing else starts or ends meanwhile.
func TestMemoryAgreesWithNvidiaSMI(t *testing.T) {
	optest.Long(t)
	device := optest.Device(t, optest.OpenCL)
	if _, ok := device.Info().Usage(); !ok {
		t.Skip("the device is not an NVIDIA GPU")
	}
	measure := func() (own, used int64) {
		text, err := exec.Command("nvidia-smi", "--id="+optest.Engine(device).Config().OpenCL.PCI,
			"--query-gpu=memory.used,memory.free", "--format=csv,noheader,nounits").Output()
		if err != nil {
			t.Fatal(err)
		}
		usage, _ := device.Info().Usage()
		for i, field := range strings.Split(string(text), ",") {
			got := []int64{usage.Used, usage.Free}[i] >> 20
			if want, err := strconv.ParseInt(strings.TrimSpace(field), 10, 64); err != nil || max(got-want, want-got) > 1 {
				t.Errorf("got %+v, and nvidia-smi %s", usage, text)
			}
		}
		memory := device.Memory()
		t.Logf("%v; %+v; nvidia-smi: %s", memory, usage, text)
		return (memory.Live + memory.Pooled) >> 20, usage.Used >> 20
	}
	keep := func(planes int) {
		array, err := compute.Upload[float32](t.Context(), device, compute.Blank{Shape: volume.Shape{Z: planes, Y: 1024, X: 1024}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { array.Close() })
	}
	keep(100) // the driver's own memory comes with the first use
	own, used := measure()
	keep(512)
	ownAfter, usedAfter := measure()
	if grown, seen := ownAfter-own, usedAfter-used; grown < 2048 || max(grown-seen, seen-grown) > grown/50 {
		t.Errorf("the report grew by %d MiB, and the GPU's use by %d", grown, seen)
	}
}
