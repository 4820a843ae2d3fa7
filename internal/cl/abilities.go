package cl

import "strings"

// The bits of a device's type, and of its floating-point configuration.
const (
	typeCPU, typeGPU       = 1 << 1, 1 << 2
	infAndNaN, roundToEven = 1 << 1, 1 << 2
)

// abilities is what decides whether a device is listed at all.
type abilities struct {
	kind, floats                      int64
	language                          string
	available, compiles, littleEndian bool
}

// lack says why a device cannot run the kernels, or is empty. Such devices come
// with ordinary drivers, and would be chosen ahead of working ones: Intel's runtime
// brings an FPGA emulator, and Mesa lists a GPU once more under OpenCL 1.1.
func (a abilities) lack() string {
	switch {
	case a.kind&(typeCPU|typeGPU) == 0:
		return "is neither a GPU nor a CPU"
	case !a.available:
		return "is not available"
	case !a.compiles:
		return "has no compiler"
	case strings.HasPrefix(a.language, "OpenCL C 1.0"), strings.HasPrefix(a.language, "OpenCL C 1.1"):
		return "has " + a.language + ", and 1.2 is needed"
	case !a.littleEndian:
		return "is big-endian"
	case a.floats&infAndNaN == 0 || a.floats&roundToEven == 0:
		return "lacks IEEE 754's rounding or NaN"
	}
	return ""
}
