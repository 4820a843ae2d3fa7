package units

import (
	"math"
	"testing"
)

func TestMicrometres(t *testing.T) {
	for want, names := range map[float64][]string{
		300:       {"um", "µm", "μm", `\u00B5m`, `\u03BCm`, "Âµm", "micron", "Microns", " micrometer ", "micrometres", "UM", "µM"},
		0.3:       {"nm", "nanometer"},
		0.03:      {"Å", "\u212b", `\u00C5`, "angstrom"},
		3e5:       {"mm", "millimeter"},
		3e8:       {"m", "meter"},
		3e9:       {"dam"},
		3e14:      {"Mm", "megameter"},
		7620:      {"thou"},
		7_620_000: {"in", "inch", "inches"},
		0:         {"", " ", "pixel", "pixels", "reference frame", "s"},
	} {
		for _, name := range names {
			if got := Micrometres(300, name); got != want {
				t.Errorf("300 %q is %v µm, want %v", name, got, want)
			}
		}
	}
	if Micrometres(math.NaN(), "um") != 0 || Micrometres(math.Inf(1), "um") != 0 || Micrometres(-2, "um") != 2 {
		t.Error("an odd value is not unknown, or keeps its sign")
	}
}

func TestSeconds(t *testing.T) {
	for want, names := range map[float64][]string{
		250:      {"s", "sec", "Seconds"},
		0.25:     {"ms", "msec", "millisecond"},
		0.00025:  {"µs", "usec", "microseconds"},
		15000:    {"min", "minutes"},
		900000:   {"h", "hr", "hour"},
		21600000: {"d", "days"},
		0:        {"", "frame", "um"},
	} {
		for _, name := range names {
			if got := Seconds(250, name); got != want {
				t.Errorf("250 %q is %v s, want %v", name, got, want)
			}
		}
	}
}
