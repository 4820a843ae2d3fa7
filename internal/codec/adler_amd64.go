//go:build !purego

package codec

import "hash/adler32"

// adler is Adler-32, which in plain Go would take a fifth of decoding's time.
func adler(data []byte) uint32 {
	if !useAssembly {
		return adler32.Checksum(data)
	}
	const modulus, partBytes = 65521, 4096 // few enough that no 32-bit sum overflows
	a, b := uint64(1), uint64(0)
	for len(data) >= 32 {
		part := data[:min(len(data), partBytes)&^31]
		sum, weighted := adlerAVX2(part)
		a, b = (a+uint64(sum))%modulus, (b+a*uint64(len(part))+uint64(weighted))%modulus
		data = data[len(part):]
	}
	for _, v := range data {
		a += uint64(v)
		b += a
	}
	return uint32(b%modulus<<16 | a%modulus)
}

// adlerAVX2 sums the bytes, and the bytes weighted by len(data) down to 1. The
// length is a positive multiple of 32.
//
//go:noescape
func adlerAVX2(data []byte) (sum, weighted uint32)
