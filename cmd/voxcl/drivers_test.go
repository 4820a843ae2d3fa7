package main

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/voxcl/voxcl/compute"
)

func TestInstalledGPUs(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text + "\n")} }
	got := installedGPUs(fstest.MapFS{
		"0000:00:1f.0/class": file("0x060100"), "0000:00:1f.0/vendor": file("0x8086"),
		"0000:3b:00.0/class": file("0x030200"), "0000:3b:00.0/vendor": file("0x10de"),
	})
	if !slices.Equal(got, []string{"0x10de"}) {
		t.Errorf("got %q", got)
	}
}

func TestDriverAdvice(t *testing.T) {
	intel, pocl := compute.DeviceInfo{Kind: compute.GPU, Vendor: "Intel(R) Corporation"}, compute.DeviceInfo{Kind: compute.CPU, Vendor: "AuthenticAMD"}
	for _, c := range []struct {
		system    string
		installed []string
		devices   []compute.DeviceInfo
		want      string
	}{
		{"linux", []string{"0x8086"}, []compute.DeviceInfo{intel}, ""},
		{"linux", []string{"0x8086", "0x10de"}, []compute.DeviceInfo{intel}, "nvidia-smi"},
		{"linux", []string{"0x1002"}, []compute.DeviceInfo{pocl}, "rocm"},
		{"linux", nil, nil, "nvidia-smi rocm intel-opencl pocl"},
		{"windows", nil, nil, "graphics"},
		{"darwin", nil, nil, "macOS"},
	} {
		text := strings.Join(driverAdvice(c.system, c.installed, c.devices), "\n")
		got := slices.DeleteFunc(strings.Fields("nvidia-smi rocm intel-opencl pocl graphics macOS"), func(word string) bool { return !strings.Contains(text, word) })
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s with %q: got %q, want advice on %q", c.system, c.installed, text, c.want)
		}
	}
}

func TestDeviceReportShowsUsage(t *testing.T) {
	used, free, load := int64(3<<20), int64(5<<30), 42
	text := deviceReport{Kind: compute.GPU, Used: &used, Free: &free, Load: &load}.String()
	for _, want := range []string{"3 MiB used, 5120 MiB free", "42%", "no float64"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q lacks %q", text, want)
		}
	}
}
