package cl

import (
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// nvidiaDriver is often installed in containers and on cloud images without
// being registered with the loader.
const nvidiaDriver = "libnvidia-opencl.so.1"

const platformName = 0x0902

type platform struct {
	api    *api
	handle uintptr
}

// Devices lists every OpenCL device that can run the kernels. If there is none, the error says why.
func Devices() ([]*Device, error) { return systemDevices() }

var systemDevices = sync.OnceValues(func() ([]*Device, error) {
	// Flags are 64 bits wide on every system, and are passed here as one word.
	if bits.UintSize != 64 || cpu.IsBigEndian {
		return nil, errors.New("OpenCL is used only by 64-bit, little-endian programs")
	}
	return discover(loaderName(), nvidiaDriver)
})

func loaderName() string {
	switch runtime.GOOS {
	case "darwin":
		return "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	case "windows":
		return "OpenCL.dll"
	}
	return "libOpenCL.so.1"
}

// discover lists the devices that the loader knows, and those of one driver that
// it may not know.
func discover(loader, driver string) ([]*Device, error) {
	defer guardSignals()()
	platforms, problem := registeredPlatforms(loader)
	for _, p := range unregisteredPlatforms(driver) {
		if !slices.ContainsFunc(platforms, func(q platform) bool { return q.handle == p.handle }) {
			platforms = append(platforms, p)
		}
	}
	var devices []*Device
	for _, p := range platforms {
		found, err := p.devices()
		if err != nil {
			// One broken platform must not hide the others.
			problem = err
		}
		devices = append(devices, found...)
	}
	switch {
	case len(devices) > 0:
		return devices, nil
	case problem != nil:
		return nil, problem
	}
	return nil, errors.New("the OpenCL drivers offer no device")
}

func registeredPlatforms(loader string) ([]platform, error) {
	library, err := openLibrary(loader)
	if err != nil {
		return nil, fmt.Errorf("no OpenCL library: %w", err)
	}
	var entries api
	for f, name := range functionNames {
		if name == "" {
			continue
		}
		if entries.addresses[f], err = findSymbol(library, name); err != nil {
			return nil, fmt.Errorf("%s lacks %s: %w", loader, name, err)
		}
	}
	handles, err := entries.handles(getPlatformIDs)
	if hasCode(err, noPlatformInstalled) {
		return nil, errors.New("no OpenCL driver is installed")
	}
	var platforms []platform
	for _, handle := range handles {
		own := entries
		platforms = append(platforms, platform{&own, handle})
	}
	return platforms, err
}

// unregisteredPlatforms asks a driver for its platforms as a loader would. Their
// entry points come from the dispatch table, so this works with no loader at all.
func unregisteredPlatforms(driver string) []platform {
	if runtime.GOOS != "linux" {
		return nil // macOS would look for the library in the working directory
	}
	library, err := openLibrary(driver)
	if err != nil {
		return nil
	}
	lookUp, err := findSymbol(library, "clGetExtensionFunctionAddress")
	if err != nil {
		return nil
	}
	var lister api
	lister.addresses[getPlatformIDs] = callC(lookUp, uintptr(unsafe.Pointer(cString("clIcdGetPlatformIDsKHR"))))
	if lister.addresses[getPlatformIDs] == 0 {
		return nil
	}
	handles, _ := lister.handles(getPlatformIDs) // a driver without its hardware has no platform
	var platforms []platform
	for _, handle := range handles {
		table := *(**[len(functionNames)]uintptr)(foreign(handle))
		platforms = append(platforms, platform{&api{addresses: *table}, handle})
	}
	return platforms
}

// handles calls clGetPlatformIDs or clGetDeviceIDs.
func (a *api) handles(f function, query ...uintptr) ([]uintptr, error) {
	const most = 256
	list, count := new([most]uintptr), new(uint32)
	var pin runtime.Pinner
	pin.Pin(list)
	pin.Pin(count)
	defer pin.Unpin()
	if err := a.check(f, append(query, most, uintptr(unsafe.Pointer(list)), uintptr(unsafe.Pointer(count)))...); err != nil {
		return nil, err
	}
	return list[:min(*count, most)], nil
}

func (p platform) devices() ([]*Device, error) {
	name, err := p.api.text(getPlatformInfo, p.handle, platformName)
	if err != nil {
		return nil, err
	}
	simulated := strings.Contains(name, "Oclgrind")
	p.api.oneThread = simulated
	const everyType = 0xFFFFFFFF
	handles, err := p.api.handles(getDeviceIDs, p.handle, everyType)
	if hasCode(err, deviceNotFound) {
		return nil, nil
	}
	var devices []*Device
	for _, handle := range handles {
		device := &Device{platform: p, handle: handle, Platform: name, Simulated: simulated}
		if failed := device.describe(); failed != nil {
			err = failed
			continue
		}
		devices = append(devices, device)
	}
	return devices, err
}

func hasCode(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == code
}
