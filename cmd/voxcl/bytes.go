package main

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// byteUnits follows the standards for MiB and MB, and Slurm for M.
var byteUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

func parseBytes(text string) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRightFunc(lower, unicode.IsLetter)
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if value *= byteUnits[lower[len(number):]]; err != nil || !(value >= 1 && value <= 1<<60) {
		return 0, fmt.Errorf("%q is not a size such as 512MiB or 4GiB", text)
	}
	return int64(value), nil
}
