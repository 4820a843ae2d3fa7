package fft

import (
	"math"

	"github.com/voxcl/voxcl/internal/spectral"
)

// Frequencies returns the frequency at each index of a transform of n samples that
// are spacing apart, as numpy.fft.fftfreq. A spacing of 0 gives cycles per sample.
// The result is empty if n is less than 1.
func Frequencies(n int, spacing float64) []float64 {
	list := RealFrequencies(n, spacing)
	for k := len(list); k < n; k++ {
		list = append(list, -list[n-k])
	}
	if n > 0 && n%2 == 0 {
		list[n/2] = -list[n/2]
	}
	return list
}

// RealFrequencies is [Frequencies] for the last axis of [RealForward], as
// numpy.fft.rfftfreq.
func RealFrequencies(n int, spacing float64) []float64 {
	if n < 1 {
		return nil
	}
	if spacing == 0 {
		spacing = 1
	}
	list := make([]float64, n/2+1)
	for k := range list {
		list[k] = float64(k) / (float64(n) * spacing)
	}
	return list
}

// NextFastSize returns the least length from n on whose prime factors are at most 7.
// It is the same for every device. A length far beyond any volume's is returned as
// it is.
func NextFastSize(n int) int {
	if n > math.MaxInt/16 {
		return n
	}
	return spectral.FastSize(max(n, 1))
}
