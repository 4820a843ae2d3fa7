package cl

import (
	"strings"
	"testing"
)

func TestDevicesThatCannotRunTheKernelsSayWhy(t *testing.T) {
	const accelerator = 1 << 3
	for want, change := range map[string]func(*abilities){
		"":              func(a *abilities) { a.language = "OpenCL C 2.0" },
		"neither":       func(a *abilities) { a.kind = accelerator },
		"not available": func(a *abilities) { a.available = false },
		"no compiler":   func(a *abilities) { a.compiles = false },
		"1.2 is needed": func(a *abilities) { a.language = "OpenCL C 1.1" },
		"big-endian":    func(a *abilities) { a.littleEndian = false },
		"rounding":      func(a *abilities) { a.floats = infAndNaN },
	} {
		a := abilities{kind: typeGPU, floats: infAndNaN | roundToEven, language: "OpenCL C 1.2", available: true, compiles: true, littleEndian: true}
		change(&a)
		if got := a.lack(); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%+v: got %q, want %q", a, got, want)
		}
	}
}
