package chunk

import "math"

// WidenFloat returns the bits of the float32 that equals a shorter IEEE-style
// float: one with 5 exponent and 10 fraction bits, say, for a half.
func WidenFloat(v uint32, exponentBits, fractionBits int) uint32 {
	sign := v >> (exponentBits + fractionBits) << 31
	top := uint32(1)<<exponentBits - 1
	exponent, fraction := v>>fractionBits&top, v&(1<<fractionBits-1)
	switch exponent {
	case 0:
		return sign | math.Float32bits(float32(math.Ldexp(float64(fraction), 1-int(top/2)-fractionBits)))
	case top:
		exponent = 255
	default:
		exponent += 127 - top/2
	}
	return sign | exponent<<23 | fraction<<(23-fractionBits)
}
