//go:build linux && !noopencl

package nvml_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/internal/nvml"
	"github.com/voxcl/voxcl/internal/optest"
)

func mock(t *testing.T, macro string) string {
	t.Helper()
	if _, err := exec.LookPath("cc"); err != nil {
		optest.Missing(t, "a C compiler")
	}
	path := filepath.Join(t.TempDir(), macro+".so")
	if output, err := exec.Command("cc", "-shared", "-fPIC", "-D"+macro, "-o", path, optest.Testdata(t, "nvml_mock.c")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return path
}

func TestQuery(t *testing.T) {
	current, old := mock(t, "CURRENT"), mock(t, "OLD")
	for _, c := range []struct {
		name, library string
		device        cl.Device
		want          nvml.Status
	}{
		{"by UUID", current, cl.Device{UUID: "whole", PCI: "0000:3b:00.0"}, nvml.Status{Total: 100, Used: 25, Free: 70, Load: 42}},
		{"a MIG instance", current, cl.Device{UUID: "part"}, nvml.Status{Total: 200, Used: 50, Free: 140, Load: -1}},
		{"by PCI address", current, cl.Device{PCI: "0000:3b:00.0"}, nvml.Status{Total: 300, Used: 75, Free: 210, Load: 42}},
		{"an old driver", old, cl.Device{UUID: "whole"}, nvml.Status{Total: 100, Used: 30, Free: 70, Load: 42}},
		{"an unknown GPU", current, cl.Device{UUID: "other", PCI: "0000:01:00.0"}, nvml.Status{}},
		{"no library", filepath.Join(t.TempDir(), "none.so"), cl.Device{UUID: "whole"}, nvml.Status{}},
	} {
		if got, ok := nvml.QueryLibrary(c.library, &c.device); got != c.want || ok != (c.want != nvml.Status{}) {
			t.Errorf("%s: got %+v, %v; want %+v", c.name, got, ok, c.want)
		}
	}
	for _, device := range []*cl.Device{nil, {Vendor: "Intel"}} {
		if _, ok := nvml.Query(device); ok {
			t.Errorf("%+v has a status", device)
		}
	}
}
