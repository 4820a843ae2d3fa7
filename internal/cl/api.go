package cl

import (
	"runtime"
	"sync"
	"unsafe"
)

// function is an OpenCL entry point. Its value is its slot in the dispatch table
// that the cl_khr_icd extension puts behind every handle.
type function int

const (
	getPlatformIDs          function = 0
	getPlatformInfo         function = 1
	getDeviceIDs            function = 2
	getDeviceInfo           function = 3
	createContext           function = 4
	releaseContext          function = 7
	createCommandQueue      function = 9
	releaseCommandQueue     function = 11
	createBuffer            function = 14
	releaseMemObject        function = 18
	createProgramWithSource function = 26
	releaseProgram          function = 29
	buildProgram            function = 30
	getProgramInfo          function = 32
	getProgramBuildInfo     function = 33
	createKernel            function = 34
	releaseKernel           function = 37
	setKernelArg            function = 38
	getKernelInfo           function = 39
	getKernelWorkGroupInfo  function = 40
	waitForEvents           function = 41
	getEventInfo            function = 42
	releaseEvent            function = 44
	getEventProfilingInfo   function = 45
	flush                   function = 46
	finish                  function = 47
	enqueueReadBuffer       function = 48
	enqueueWriteBuffer      function = 49
	enqueueCopyBuffer       function = 50
	enqueueMapBuffer        function = 56
	enqueueUnmapMemObject   function = 58
	enqueueNDRangeKernel    function = 59
	enqueueCopyBufferRect   function = 88
	getKernelArgInfo        function = 101
)

var functionNames = [...]string{
	getPlatformIDs:          "clGetPlatformIDs",
	getPlatformInfo:         "clGetPlatformInfo",
	getDeviceIDs:            "clGetDeviceIDs",
	getDeviceInfo:           "clGetDeviceInfo",
	createContext:           "clCreateContext",
	releaseContext:          "clReleaseContext",
	createCommandQueue:      "clCreateCommandQueue",
	releaseCommandQueue:     "clReleaseCommandQueue",
	createBuffer:            "clCreateBuffer",
	releaseMemObject:        "clReleaseMemObject",
	createProgramWithSource: "clCreateProgramWithSource",
	releaseProgram:          "clReleaseProgram",
	buildProgram:            "clBuildProgram",
	getProgramInfo:          "clGetProgramInfo",
	getProgramBuildInfo:     "clGetProgramBuildInfo",
	createKernel:            "clCreateKernel",
	releaseKernel:           "clReleaseKernel",
	setKernelArg:            "clSetKernelArg",
	getKernelInfo:           "clGetKernelInfo",
	getKernelWorkGroupInfo:  "clGetKernelWorkGroupInfo",
	getEventInfo:            "clGetEventInfo",
	waitForEvents:           "clWaitForEvents",
	releaseEvent:            "clReleaseEvent",
	getEventProfilingInfo:   "clGetEventProfilingInfo",
	flush:                   "clFlush",
	finish:                  "clFinish",
	enqueueReadBuffer:       "clEnqueueReadBuffer",
	enqueueWriteBuffer:      "clEnqueueWriteBuffer",
	enqueueCopyBuffer:       "clEnqueueCopyBuffer",
	enqueueMapBuffer:        "clEnqueueMapBuffer",
	enqueueUnmapMemObject:   "clEnqueueUnmapMemObject",
	enqueueNDRangeKernel:    "clEnqueueNDRangeKernel",
	enqueueCopyBufferRect:   "clEnqueueCopyBufferRect",
	getKernelArgInfo:        "clGetKernelArgInfo",
}

// api holds the entry points of one platform.
type api struct {
	addresses [len(functionNames)]uintptr
	// oneThread sends every call to the same OS thread, which Oclgrind needs.
	oneThread bool
}

// call returns the function's raw result. No call passes a float by value, so
// integer registers are enough. Apple's arm64 packs the arguments after the eighth,
// which changes nothing while no two narrow ones are neighbours there.
//
//go:uintptrescapes
func (a *api) call(f function, args ...uintptr) uintptr {
	if !a.oneThread {
		return callC(a.addresses[f], args...)
	}
	result := make(chan uintptr)
	sharedThread() <- func() { result <- callC(a.addresses[f], args...) }
	return <-result
}

// check calls a function that returns a status.
//
//go:uintptrescapes
func (a *api) check(f function, args ...uintptr) error {
	return statusError(f, int32(a.call(f, args...)))
}

// create calls a function that returns a handle and reports its status through
// one more, last argument.
//
//go:uintptrescapes
func (a *api) create(f function, args ...uintptr) (uintptr, error) {
	status := new(int32)
	var pin runtime.Pinner
	pin.Pin(status)
	defer pin.Unpin()
	handle := a.call(f, append(args, uintptr(unsafe.Pointer(status)))...)
	return handle, statusError(f, *status)
}

// text calls one of the clGet…Info functions for a string.
func (a *api) text(f function, query ...uintptr) (string, error) {
	size := new(uintptr)
	var pin runtime.Pinner
	pin.Pin(size)
	defer pin.Unpin()
	query = query[:len(query):len(query)]
	if err := a.check(f, append(query, 0, 0, uintptr(unsafe.Pointer(size)))...); err != nil || *size == 0 {
		return "", err
	}
	text := make([]byte, *size)
	pin.Pin(&text[0])
	err := a.check(f, append(query, *size, uintptr(unsafe.Pointer(&text[0])), 0)...)
	return string(text[:*size-1]), err
}

// number calls one of the clGet…Info functions for an unsigned integer. A narrower
// answer fills the low bytes: every supported system is little-endian.
func (a *api) number(f function, query ...uintptr) (int64, error) {
	value := new(int64)
	var pin runtime.Pinner
	pin.Pin(value)
	defer pin.Unpin()
	err := a.check(f, append(query, 8, uintptr(unsafe.Pointer(value)), 0)...)
	return *value, err
}

var sharedThread = sync.OnceValue(func() chan<- func() {
	calls := make(chan func())
	go func() {
		runtime.LockOSThread()
		for call := range calls {
			call()
		}
	}()
	return calls
})

// foreign turns an address in the driver's memory into a pointer.
func foreign(address uintptr) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }
