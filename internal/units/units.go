// Package units converts the lengths and times of image files, whichever way
// ImageJ, OME-XML or OME-Zarr spells their units.
package units

import (
	"math"
	"strings"
)

// A unit is factor×10^exponent metres or seconds. The power of ten stands apart
// so that 300 nm becomes exactly 0.3 µm.
type unit struct {
	factor   float64
	exponent int
}

var prefixes = []struct {
	symbol, name string
	exponent     int
}{
	{"", "", 0}, {"Y", "yotta", 24}, {"Z", "zetta", 21}, {"E", "exa", 18}, {"P", "peta", 15}, {"T", "tera", 12},
	{"G", "giga", 9}, {"M", "mega", 6}, {"k", "kilo", 3}, {"h", "hecto", 2}, {"da", "deca", 1},
	{"d", "deci", -1}, {"c", "centi", -2}, {"m", "milli", -3}, {"u", "micro", -6}, {"n", "nano", -9},
	{"p", "pico", -12}, {"f", "femto", -15}, {"a", "atto", -18}, {"z", "zepto", -21}, {"y", "yocto", -24},
}

type family struct {
	symbol string
	names  []string
	others map[string]unit
}

var lengths = family{"m", []string{"meter", "metre"}, map[string]unit{
	"micron": {1, -6}, "u": {1, -6}, "å": {1, -10}, "a": {1, -10}, "angstrom": {1, -10}, "ångström": {1, -10},
	"thou": {254, -7}, "li": {254.0 / 12, -4}, "in": {254, -4}, "inch": {254, -4}, "inches": {254, -4},
	"ft": {3048, -4}, "foot": {3048, -4}, "feet": {3048, -4}, "yd": {9144, -4}, "yard": {9144, -4},
	"mi": {1609344, -3}, "mile": {1609344, -3}, "pt": {254.0 / 72, -4},
	"ua": {149597870700, 0}, "ly": {9460730472580800, 0}, "pc": {3.0856775814913673, 16}, "parsec": {3.0856775814913673, 16},
}}

var times = family{"s", []string{"second", "sec"}, map[string]unit{
	"msec": {1, -3}, "usec": {1, -6}, "nsec": {1, -9},
	"m": {60, 0}, "min": {60, 0}, "minute": {60, 0}, "h": {3600, 0}, "hr": {3600, 0}, "hour": {3600, 0},
	"d": {86400, 0}, "day": {86400, 0},
}}

// spellings folds the micro sign, the Greek mu, their Java escapes and their
// UTF-8 bytes read as Latin-1 into "u", and does the like for the ångström.
var spellings = strings.NewReplacer(
	"Âµ", "u", "Î¼", "u", "\u00b5", "u", "\u03bc", "u",
	`\u00B5`, "u", `\u00b5`, "u", `\u03BC`, "u", `\u03bc`, "u",
	"\u212b", "Å", `\u00C5`, "Å", `\u00c5`, "Å", `\u212B`, "Å", `\u212b`, "Å",
)

// Micrometres converts a length. It returns 0, for unknown, if the unit is not
// one of length or the value is 0 or not finite. The sign is dropped.
func Micrometres(value float64, unit string) float64 { return lengths.convert(value, unit, 6) }

// Seconds converts a time, as [Micrometres] does a length.
func Seconds(value float64, unit string) float64 { return times.convert(value, unit, 0) }

func (f family) convert(value float64, name string, shift int) float64 {
	u := f.find(spellings.Replace(strings.TrimSpace(name)))
	value = math.Abs(value) * u.factor
	if exponent := u.exponent + shift; exponent < 0 {
		value /= math.Pow10(-exponent)
	} else {
		value *= math.Pow10(exponent)
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

func (f family) find(name string) unit {
	// Case matters first, since Mm is not mm.
	lower := strings.ToLower(name)
	for _, spelling := range []string{name, lower} {
		for _, p := range prefixes {
			if spelling == p.symbol+f.symbol {
				return unit{1, p.exponent}
			}
		}
	}
	for _, spelling := range []string{lower, strings.TrimSuffix(lower, "s")} {
		if u, ok := f.others[spelling]; ok {
			return u
		}
		for _, p := range prefixes {
			for _, base := range f.names {
				if spelling == p.name+base {
					return unit{1, p.exponent}
				}
			}
		}
	}
	return unit{}
}
