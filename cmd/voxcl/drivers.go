package main

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/compute"
)

// gpuMaker is known by its PCI vendor number, and by a word of its OpenCL vendor name.
type gpuMaker struct{ name, pci, vendor, linux string }

var gpuMakers = []gpuMaker{
	{"NVIDIA", "0x10de", "nvidia", `install NVIDIA's own driver until nvidia-smi works (Ubuntu: ubuntu-drivers install;
  Debian: apt install nvidia-driver nvidia-opencl-icd). In a container, pass the GPU in
  (docker run --gpus all, apptainer --nv); in a Slurm job, ask for one (--gpus=1).`},
	{"AMD", "0x1002", "advanced micro|amd", `install ROCm's OpenCL runtime (rocm-opencl-runtime) or Mesa's (mesa-opencl-icd, with
  RUSTICL_ENABLE=radeonsi), and join the groups render and video.`},
	{"Intel", "0x8086", "intel", `install Intel's compute runtime (apt install intel-opencl-icd), and join the group render.`},
}

// installedGPUs returns the PCI vendor numbers of the display controllers in Linux's
// list of PCI devices. Elsewhere it finds none.
func installedGPUs(pci fs.FS) (vendors []string) {
	classes, _ := fs.Glob(pci, "*/class") // the pattern is valid
	for _, name := range classes {
		// What cannot be read is no GPU that we know.
		class, _ := fs.ReadFile(pci, name)
		vendor, _ := fs.ReadFile(pci, path.Join(path.Dir(name), "vendor"))
		if strings.HasPrefix(string(class), "0x03") {
			vendors = append(vendors, strings.TrimSpace(string(vendor)))
		}
	}
	return vendors
}

func (m gpuMaker) made(d compute.DeviceInfo) bool {
	return d.Kind == compute.GPU && slices.ContainsFunc(strings.Split(m.vendor, "|"), func(word string) bool {
		return strings.Contains(strings.ToLower(d.Vendor), word)
	})
}

// driverAdvice says how to reach the hardware that OpenCL does not list.
func driverAdvice(system string, installed []string, devices []compute.DeviceInfo) (advice []string) {
	has := func(kind compute.Kind) bool {
		return slices.ContainsFunc(devices, func(d compute.DeviceInfo) bool { return d.Kind == kind })
	}
	for _, maker := range gpuMakers {
		if slices.Contains(installed, maker.pci) && !slices.ContainsFunc(devices, maker.made) {
			advice = append(advice, "This machine has an "+maker.name+" GPU that OpenCL does not list. To use it,\n  "+maker.linux)
		}
	}
	switch {
	case has(compute.GPU):
		return advice
	case system == "windows":
		return append(advice, "No GPU was found. Install the graphics driver from NVIDIA, AMD or Intel: it includes OpenCL.")
	case system == "darwin":
		return append(advice, "No GPU was found. OpenCL is part of macOS, but a virtual machine or container cannot reach the GPU.")
	case advice == nil:
		lines := []string{"No GPU was found. If there is one:"}
		for _, maker := range gpuMakers {
			lines = append(lines, maker.name+": "+maker.linux)
		}
		advice = []string{strings.Join(lines, "\n")}
	}
	if !has(compute.CPU) {
		advice = append(advice, "Without a GPU, PoCL is faster than the Go back end (apt install pocl-opencl-icd).\n"+
			"All drivers but NVIDIA's also need the OpenCL loader (apt install ocl-icd-libopencl1).")
	}
	return advice
}
