package compute

import (
	"fmt"
	"runtime"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/internal/engine"
)

// Kind is the sort of back end that a device is.
type Kind string

// The kinds of device. Each is also a choice for [Open].
const (
	GPU Kind = "gpu"
	// CPU is an OpenCL driver for the host's processor, such as PoCL.
	CPU Kind = "cpu"
	// Go is the built-in back end, which needs no driver.
	Go Kind = "go"
	// Simulator is Oclgrind, a slow checker of kernels that is never chosen
	// automatically.
	Simulator Kind = "simulator"
)

// DeviceInfo describes a device.
type DeviceInfo struct {
	// Index is the device's place in [Devices]. It is -1 for a device opened as
	// "go", which does not look for the others.
	Index int
	Kind  Kind
	Name  string
	// Vendor, Platform, Driver and Version are as OpenCL reports them.
	Vendor, Platform, Driver, Version string
	// Memory is the device's own memory in bytes, and 0 for the Go back end.
	Memory int64
	// ComputeUnits counts multiprocessors or threads.
	ComputeUnits int
	// MaxAllocation is the largest buffer and LocalMemory what a work-group has, in
	// bytes, and MaxGroup the most items in a group. They are 0 for the Go back end.
	MaxAllocation, LocalMemory int64
	MaxGroup                   int
	// Float64 says whether the device computes in double precision.
	Float64 bool
	// Fallback says why no better device could be had, if a driver is missing or
	// a device failed to open.
	Fallback string
	openCL   *cl.Device
	_        [0]func()
}

// String gives the name and kind.
func (i DeviceInfo) String() string { return fmt.Sprintf("%s (%s)", i.Name, i.Kind) }

func describe(config engine.Config) DeviceInfo {
	info := DeviceInfo{Index: config.Index, Fallback: config.Fallback, Float64: true, openCL: config.OpenCL}
	device := config.OpenCL
	if device == nil {
		info.Kind, info.Name, info.Driver, info.ComputeUnits = Go, "Go back end", runtime.Version(), runtime.GOMAXPROCS(0)
		return info
	}
	info.Kind, info.Name = kindOf(device), device.Name
	info.Vendor, info.Platform, info.Driver = device.Vendor, device.Platform, device.Driver
	info.Memory, info.ComputeUnits = device.Memory, device.ComputeUnits
	info.MaxAllocation, info.LocalMemory, info.MaxGroup = device.MaxAllocation, device.LocalMemory, device.MaxGroup
	info.Version, info.Float64 = device.Version, device.Has("cl_khr_fp64")
	return info
}

func kindOf(device *cl.Device) Kind {
	switch {
	case device.Simulated:
		return Simulator
	case device.CPU:
		return CPU
	}
	return GPU
}

// Device is an open back end, with its own memory budget and caches. Get one from
// [Open] or [Default].
type Device engine.Device

func (d *Device) engine() *engine.Device { return (*engine.Device)(d) }

// Info describes the device.
func (d *Device) Info() DeviceInfo {
	if d == nil {
		return DeviceInfo{}
	}
	return describe(d.engine().Config())
}

// Close waits for running calls, then frees the device's memory and arrays. It
// may be repeated. Closing the [Default] device does nothing, since others may
// share it.
func (d *Device) Close() error {
	if d != nil && d != defaultDevice.Load() {
		d.engine().Close()
	}
	return nil
}
