package cl

// Symbol is a C function of a driver's library that takes integers and pointers.
type Symbol uintptr

// LookUp loads a library as the OpenCL loader is loaded, and finds a function in it.
func LookUp(library, name string) (Symbol, error) {
	handle, err := openLibrary(library)
	if err != nil {
		return 0, err
	}
	address, err := findSymbol(handle, name)
	return Symbol(address), err
}

// Call returns the function's int result.
//
//go:uintptrescapes
func (s Symbol) Call(args ...uintptr) int32 { return int32(callC(uintptr(s), args...)) }
