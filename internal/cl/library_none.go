//go:build !(linux || darwin || windows) || noopencl

package cl

import "errors"

var errNotBuiltIn = errors.New("this program was built without OpenCL")

func openLibrary(string) (uintptr, error) { return 0, errNotBuiltIn }

func findSymbol(uintptr, string) (uintptr, error) { return 0, errNotBuiltIn }

// callC is never reached: without a library there is no address to call.
func callC(uintptr, ...uintptr) uintptr { return 0 }
