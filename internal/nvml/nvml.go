// Package nvml asks NVIDIA's management library what OpenCL cannot tell: how much
// of a GPU all processes together are using.
package nvml

import (
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/voxcl/voxcl/internal/cl"
)

// Status has the figures that nvidia-smi shows.
type Status struct {
	// Total, Used and Free are in bytes. The driver keeps the rest of Total.
	Total, Used, Free int64
	// Load is the percentage of recent time in which a kernel ran, or -1 if unknown.
	Load int
}

// Query returns the present state of the GPU behind a device. It reports false
// for another maker's device, and where the library is missing or does not answer.
// It needs no OpenCL context.
func Query(device *cl.Device) (Status, bool) {
	if device == nil || !strings.Contains(device.Vendor, "NVIDIA") {
		return Status{}, false
	}
	return system().query(device)
}

var system = sync.OnceValue(func() library {
	if runtime.GOOS == "windows" {
		return load("nvml.dll")
	}
	return load("libnvidia-ml.so.1")
})

// library holds the functions that this version of the driver has, by name.
type library map[string]cl.Symbol

const (
	initialise  = "nvmlInit_v2"
	byUUID      = "nvmlDeviceGetHandleByUUID"
	byPCI       = "nvmlDeviceGetHandleByPciBusId_v2"
	memory      = "nvmlDeviceGetMemoryInfo"
	memory2     = "nvmlDeviceGetMemoryInfo_v2"
	utilisation = "nvmlDeviceGetUtilizationRates"
)

func load(path string) library {
	l := library{}
	for _, name := range []string{initialise, byUUID, byPCI, memory, memory2, utilisation} {
		if symbol, err := cl.LookUp(path, name); err == nil {
			l[name] = symbol
		}
	}
	if !l.call(initialise) {
		return nil
	}
	return l
}

// call reports whether a function exists and succeeds.
//
//go:uintptrescapes
func (l library) call(name string, args ...uintptr) bool {
	symbol, ok := l[name]
	return ok && symbol.Call(args...) == 0
}

// find never goes by index: OpenCL and NVML number the GPUs differently.
func (l library) find(device *cl.Device) (uintptr, bool) {
	handle := new(uintptr)
	try := func(function, prefix, id string) bool {
		text := append([]byte(prefix+id), 0)
		return id != "" && l.call(function, uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(handle)))
	}
	found := try(byUUID, "GPU-", device.UUID) || try(byUUID, "MIG-", device.UUID) || try(byPCI, "", device.PCI)
	return *handle, found
}

func (l library) query(device *cl.Device) (Status, bool) {
	handle, found := l.find(device)
	if !found {
		return Status{}, false
	}
	// The first version counts what the driver reserves as used; nvidia-smi does not.
	first := new(struct{ total, free, used int64 })
	second := new(struct{ version, total, reserved, free, used int64 })
	second.version = int64(unsafe.Sizeof(*second)) | 2<<24
	var status Status
	switch {
	case l.call(memory2, handle, uintptr(unsafe.Pointer(second))):
		status = Status{second.total, second.used, second.free, -1}
	case l.call(memory, handle, uintptr(unsafe.Pointer(first))):
		status = Status{first.total, first.used, first.free, -1}
	default:
		return Status{}, false
	}
	if rates := new(struct{ kernels, memory uint32 }); l.call(utilisation, handle, uintptr(unsafe.Pointer(rates))) {
		status.Load = int(rates.kernels)
	}
	return status, true
}
