package random

import "math"

// These functions use only +, - and ×, which all devices round alike. They are
// good to a few units in the last place, for positive normal numbers.

// mul rounds a product, which stops the compiler from fusing it with a sum.
func mul(a, b float32) float32 { return float32(a * b) }

func mad(a, b, c float32) float32 { return mul(a, b) + c }

func plainRecip(x float32) float32 {
	y := math.Float32frombits(0x7EF311C7 - math.Float32bits(x))
	for range 3 {
		y = mul(y, 2-mul(x, y))
	}
	return y
}

func plainRsqrt(x float32) float32 {
	y := math.Float32frombits(0x5F3759DF - math.Float32bits(x)>>1)
	for range 3 {
		y = mul(y, 1.5-mul(0.5, x*y*y))
	}
	return y
}

// oddSeries is (atanh(s) - s) / s³, given s² < 0.04.
func oddSeries(s2 float32) float32 { return mad(mad(mad(s2, 1.0/9, 1.0/7), s2, 0.2), s2, 1.0/3) }

func plainLog(x float32) float32 {
	bits := int32(math.Float32bits(x))
	exponent := (bits - 0x3F3504F3) >> 23
	m := math.Float32frombits(uint32(bits - exponent<<23))
	s := mul(m-1, plainRecip(m+1))
	s2 := s * s
	return mad(float32(exponent), math.Ln2, mul(2, mad(s*s2, oddSeries(s2), s)))
}

// plainExp takes x ≤ 0.
func plainExp(x float32) float32 {
	if !(x > -86) {
		return 0
	}
	k := int32(mad(x, math.Log2E, -0.5))
	r := mad(float32(k), 2.12194440e-4, mad(float32(k), -0.693359375, x))
	p := mad(mad(mad(r, 1.0/720, 1.0/120), r, 1.0/24), r, 1.0/6)
	p = mad(mad(mad(p, r, 0.5), r, 1), r, 1)
	return mul(p, math.Float32frombits(uint32(k+127)<<23))
}

func floor(x float32) float32 { return float32(math.Floor(float64(x))) }
