//go:build !noopencl

package cl

import "golang.org/x/sys/windows"

func openLibrary(name string) (uintptr, error) {
	// Only System32: a DLL beside the user's images must not be loaded.
	library, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	return uintptr(library), err
}

func findSymbol(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}
