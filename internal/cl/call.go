//go:build (linux || darwin || windows) && !noopencl

package cl

import "github.com/ebitengine/purego"

//go:uintptrescapes
func callC(address uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}
