package cl

import (
	"cmp"
	"errors"
	"strings"
	"unsafe"
)

// Program is compiled OpenCL C.
type Program struct {
	api            *api
	device, handle uintptr
}

// Build compiles source. If the compiler rejects it, the [Error] has the log.
func (c *Context) Build(source, options string) (*Program, error) {
	defer guardSignals()()
	sources := &[1]*byte{cString(source)}
	handle, err := c.api.create(createProgramWithSource, c.handle, 1, uintptr(unsafe.Pointer(sources)), 0)
	if err != nil {
		return nil, err
	}
	program := &Program{c.api, c.device, handle}
	err = c.api.check(buildProgram, handle, 1, uintptr(unsafe.Pointer(&c.device)), uintptr(unsafe.Pointer(cString(options))), 0, 0)
	if failure, ok := errors.AsType[*Error](err); ok {
		const buildLog = 0x1183
		log, _ := c.api.text(getProgramBuildInfo, handle, c.device, buildLog) // the build's error matters more
		failure.Log = strings.TrimSpace(log)
		program.Release()
		return nil, failure
	}
	return program, nil
}

// Release frees the program once its kernels are released.
func (p *Program) Release() { p.api.call(releaseProgram, p.handle) }

// Kernel is one function of a program, with its arguments.
type Kernel struct {
	api    *api
	handle uintptr
	// MaxGroup is below the device's where the kernel takes many registers.
	// LocalMemory is the bytes that it takes apart from its arguments.
	MaxGroup, LocalMemory int
}

// Kernel makes a new instance of the named function.
func (p *Program) Kernel(name string) (*Kernel, error) {
	handle, err := p.api.create(createKernel, p.handle, uintptr(unsafe.Pointer(cString(name))))
	if err != nil {
		return nil, err
	}
	const workGroupSize, localMemSize = 0x11B0, 0x11B2
	group, groupErr := p.api.number(getKernelWorkGroupInfo, handle, p.device, workGroupSize)
	local, localErr := p.api.number(getKernelWorkGroupInfo, handle, p.device, localMemSize)
	kernel := &Kernel{p.api, handle, int(group), int(local)}
	if err := cmp.Or(groupErr, localErr); err != nil {
		kernel.Release()
		return nil, err
	}
	return kernel, nil
}

// SetValue passes a scalar, vector or struct by value.
func (k *Kernel) SetValue(index int, value []byte) error {
	return k.api.check(setKernelArg, k.handle, uintptr(index), uintptr(len(value)), uintptr(unsafe.Pointer(unsafe.SliceData(value))))
}

// SetBuffer passes a buffer, or a null pointer for nil.
func (k *Kernel) SetBuffer(index int, buffer *Buffer) error {
	handle := new(uintptr)
	if buffer != nil {
		*handle = buffer.handle
	}
	return k.api.check(setKernelArg, k.handle, uintptr(index), unsafe.Sizeof(*handle), uintptr(unsafe.Pointer(handle)))
}

// SetLocal passes an area of local memory.
func (k *Kernel) SetLocal(index, bytes int) error {
	return k.api.check(setKernelArg, k.handle, uintptr(index), uintptr(bytes), 0)
}

// Release frees the kernel once its launches have run.
func (k *Kernel) Release() { k.api.call(releaseKernel, k.handle) }
