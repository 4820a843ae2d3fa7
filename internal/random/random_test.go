package random

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// The values are those published with Random123.
func TestPhiloxKnownAnswers(t *testing.T) {
	const ones = math.MaxUint32
	for stream, want := range map[Stream][4]uint32{
		{}: {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
		{[4]uint32{ones, ones, ones, ones}, [2]uint32{ones, ones}}:                                     {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
		{[4]uint32{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, [2]uint32{0xa4093822, 0x299f31d0}}: {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
	} {
		if a, b, c, d := stream.Bits(); [4]uint32{a, b, c, d} != want {
			t.Errorf("got %08x %08x %08x %08x, want %08x", a, b, c, d, want)
		}
	}
}

func TestPlainFunctions(t *testing.T) {
	for x := float32(1e-30); x < 1e30; x *= 1.003 {
		wide := float64(x)
		for name, pair := range map[string][2]float64{
			"recip": {float64(plainRecip(x)), 1 / wide},
			"rsqrt": {float64(plainRsqrt(x)), 1 / math.Sqrt(wide)},
			"log":   {float64(plainLog(x)), math.Log(wide)},
			"exp":   {float64(plainExp(-min(x, 85))), math.Exp(-min(wide, 85))},
		} {
			if !(math.Abs(pair[0]/pair[1]-1) < 4e-7) {
				t.Fatalf("%s(%v) is %v, not %v", name, x, pair[0], pair[1])
			}
		}
	}
}

func TestLogPoisson(t *testing.T) {
	for _, mean := range []float32{10, 33.5, 1e3, 4e6} {
		for sigmas := -5.0; sigmas < 6; sigmas += 0.1 {
			k := float32(max(math.Floor(float64(mean)+sigmas*math.Sqrt(float64(mean))), 2))
			got, want := logPoisson(k, k-mean, mean), distuv.Poisson{Lambda: float64(mean)}.LogProb(float64(k))
			if math.Abs(float64(got)-want) > 1e-4 {
				t.Fatalf("log P(%v; %v) is %v, not %v", k, mean, got, want)
			}
		}
	}
}
