package engine

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func hostMemory() int64 {
	// This is MEMORYSTATUSEX.
	status := new(struct {
		length, load uint32
		total        uint64
		_            [6]uint64
	})
	status.length = uint32(unsafe.Sizeof(*status))
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	if ok, _, _ := query.Call(uintptr(unsafe.Pointer(status))); ok == 0 {
		return assumedHostMemory
	}
	return int64(status.total)
}
