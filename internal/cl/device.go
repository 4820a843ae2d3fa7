package cl

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

// Device is one OpenCL device and its limits.
type Device struct {
	platform platform
	handle   uintptr

	Name, Vendor, Platform, Driver, Version string
	Extensions                              []string
	// UUID and PCI, the bus address, are the same in every process. Either is empty
	// if the driver does not tell it.
	UUID, PCI string
	// CPU is set for the host's own processor, and Simulated for Oclgrind, which
	// claims to be every kind of device.
	CPU, Simulated bool
	// SharesHostMemory is set where mapping a buffer copies nothing.
	SharesHostMemory bool
	// ExactDivision is set if division and square roots can be rounded correctly.
	ExactDivision                       bool
	Memory, MaxAllocation, LocalMemory  int64
	ComputeUnits, MaxGroup, FloatVector int
	// MaxGroupAlong bounds a group in each dimension.
	MaxGroupAlong [3]int
	// NVIDIA is set for that maker's own driver, not for Mesa's or Apple's on its GPUs.
	NVIDIA bool
	// NVIDIAMajor is the major compute capability under that driver, and otherwise 0.
	NVIDIAMajor int
}

// Has reports whether the device supports an extension.
func (d *Device) Has(extension string) bool { return slices.Contains(d.Extensions, extension) }

func (d *Device) describe() error {
	const (
		deviceType          = 0x1000
		maxComputeUnits     = 0x1002
		maxWorkGroupSize    = 0x1004
		maxWorkItemSizes    = 0x1005
		preferredFloatWidth = 0x100A
		maxMemAllocSize     = 0x1010
		singleFPConfig      = 0x101B
		globalMemSize       = 0x101F
		localMemSize        = 0x1023
		endianLittle        = 0x1026
		deviceAvailable     = 0x1027
		compilerAvailable   = 0x1028
		deviceName          = 0x102B
		deviceVendor        = 0x102C
		driverVersion       = 0x102D
		deviceVersion       = 0x102F
		deviceExtensions    = 0x1030
		hostUnifiedMemory   = 0x1035
		languageVersion     = 0x103D
		exactDivision       = 1 << 7
	)
	var failure error
	text := func(query uintptr) string {
		value, err := d.platform.api.text(getDeviceInfo, d.handle, query)
		if err != nil {
			failure = err
		}
		return strings.TrimSpace(strings.TrimRight(value, "\x00"))
	}
	number := func(query uintptr) int64 {
		value, err := d.platform.api.number(getDeviceInfo, d.handle, query)
		if err != nil {
			failure = err
		}
		return value
	}
	d.Name, d.Vendor = text(deviceName), text(deviceVendor)
	d.Driver, d.Version = text(driverVersion), text(deviceVersion)
	d.Extensions = strings.Fields(text(deviceExtensions))
	d.CPU = number(deviceType)&typeCPU != 0 && !d.Simulated
	unified, _ := d.platform.api.number(getDeviceInfo, d.handle, hostUnifiedMemory) // deprecated since OpenCL 2.0
	d.SharesHostMemory = unified != 0 || d.CPU
	d.Memory, d.MaxAllocation, d.LocalMemory = number(globalMemSize), number(maxMemAllocSize), number(localMemSize)
	d.ComputeUnits, d.MaxGroup = int(number(maxComputeUnits)), int(number(maxWorkGroupSize))
	along := new([16]int) // there may be more than three dimensions
	if err := d.platform.api.check(getDeviceInfo, d.handle, maxWorkItemSizes, unsafe.Sizeof(*along), uintptr(unsafe.Pointer(along)), 0); err != nil {
		failure = err
	}
	d.MaxGroupAlong = [3]int(along[:])
	d.FloatVector = int(number(preferredFloatWidth))
	d.NVIDIA = strings.HasPrefix(d.Platform, "NVIDIA")
	if d.NVIDIA && d.Has("cl_nv_device_attribute_query") {
		const computeCapabilityMajor = 0x4000
		d.NVIDIAMajor = int(number(computeCapabilityMajor))
	}
	d.ExactDivision = number(singleFPConfig)&exactDivision != 0
	d.identify()
	offered := abilities{
		kind: number(deviceType), floats: number(singleFPConfig), language: text(languageVersion),
		available: number(deviceAvailable) != 0, compiles: number(compilerAvailable) != 0, littleEndian: number(endianLittle) != 0,
	}
	if lack := offered.lack(); failure == nil && lack != "" {
		return fmt.Errorf("%s (%s) %s", d.Name, d.Platform, lack)
	}
	return failure
}

// Context owns the queues, buffers and programs of one device.
type Context struct {
	api            *api
	device, handle uintptr
	// reportsFaults is set if a command's failure also fails the next wait.
	reportsFaults bool
}

// Open creates a context on the device.
func (d *Device) Open() (*Context, error) {
	defer guardSignals()()
	const contextPlatform = 0x1084
	properties := &[3]uintptr{contextPlatform, d.platform.handle, 0}
	api := d.platform.api
	handle, err := api.create(createContext, uintptr(unsafe.Pointer(properties)), 1, uintptr(unsafe.Pointer(&d.handle)), 0, 0)
	if err != nil {
		return nil, err
	}
	return &Context{api, d.handle, handle, d.NVIDIA}, nil
}

// Release frees the context once everything made from it is released.
func (c *Context) Release() { c.api.call(releaseContext, c.handle) }
