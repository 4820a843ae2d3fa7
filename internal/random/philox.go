// Package random draws random variates that depend only on a seed and a voxel's
// position, and are the same on every back end. It is the twin of random.cl.
package random

import "github.com/voxcl/voxcl/volume"

// Purpose keeps the streams of different operations apart when they share a seed.
// The values are part of every seeded result, and never change.
type Purpose uint32

// The purposes.
const (
	ForUniform Purpose = iota
	ForNormal
	ForPoisson
	ForGamma
	ForCategorical
	ForCamera
	ForPerlin
	ForBead
	ForFilament
)

// Stream is the sequence of random bits that belongs to one index.
type Stream struct {
	counter [4]uint32 // index (two words), draw, purpose
	key     [2]uint32
}

// NewStream opens a stream at its start.
func NewStream(seed uint64, purpose Purpose, index uint64) Stream {
	return Stream{[4]uint32{uint32(index), uint32(index >> 32), 0, uint32(purpose)}, [2]uint32{uint32(seed), uint32(seed >> 32)}}
}

// Index returns the place of a voxel in the whole volume.
func Index(p volume.Point, shape volume.Shape) uint64 { return uint64((p.Z*shape.Y+p.Y)*shape.X + p.X) }

// Bits returns the next block of Philox4x32-10.
func (s *Stream) Bits() (c0, c1, c2, c3 uint32) {
	c0, c1, c2, c3 = s.counter[0], s.counter[1], s.counter[2], s.counter[3]
	k0, k1 := s.key[0], s.key[1]
	s.counter[2]++
	for range 10 {
		a, b := 0xD2511F53*uint64(c0), 0xCD9E8D57*uint64(c2)
		c0, c1, c2, c3 = uint32(b>>32)^c1^k0, uint32(b), uint32(a>>32)^c3^k1, uint32(a)
		k0, k1 = k0+0x9E3779B9, k1+0xBB67AE85
	}
	return c0, c1, c2, c3
}

// Uniform returns a variate in [0, 1).
func (s *Stream) Uniform() float32 {
	bits, _, _, _ := s.Bits()
	return unit(bits)
}

func unit(bits uint32) float32 { return mul(float32(bits>>8), 0x1p-24) }

// positiveUnit is in (0, 1], and finer than unit near 0.
func positiveUnit(bits uint32) float32 { return mul(float32(bits)+0.5, 0x1p-32) }
