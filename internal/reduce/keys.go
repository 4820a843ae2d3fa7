package reduce

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// keys maps the samples of a real type to unsigned integers in the same order, as
// histogram.cl does.
type keys struct{ volume.Type }

func (k keys) bits() int    { return 8 * k.Size() }
func (k keys) sign() uint64 { return 1 << (k.bits() - 1) }

func (k keys) isUnsigned() bool {
	return k.Type == volume.Uint8 || k.Type == volume.Uint16 || k.Type == volume.Uint32 || k.Type == volume.Uint64
}

// finite returns the keys of the least and the greatest finite sample.
func (k keys) finite() (least, most uint64) {
	all := 2*k.sign() - 1
	switch k.Type {
	case volume.Float32:
		least = 1 << 23
	case volume.Float64:
		least = 1 << 52
	}
	return least, all - least
}

func (k keys) value(key uint64) float64 {
	switch {
	case k.isUnsigned():
		return float64(key)
	case k.IsInteger():
		return float64(int64(key - k.sign()))
	case key&k.sign() == 0:
		key = ^key
	default:
		key ^= k.sign()
	}
	if k.Type == volume.Float32 {
		return float64(math.Float32frombits(uint32(key)))
	}
	return math.Float64frombits(key)
}

// atLeast returns the least key whose finite sample is at least v, if there is one.
func (k keys) atLeast(v float64) (key uint64, found bool) {
	low, high := k.finite()
	for low < high {
		if middle := low + (high-low)/2; k.value(middle) >= v {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low, k.value(low) >= v
}

// loadRow fills dst with the keys of a Go tile from index at on.
func (k keys) loadRow(dst []uint64, tile engine.Tile, at int) {
	// The bits that flip in every sample, and those that also flip in a negative one.
	always, negative := k.sign(), k.sign()-1
	if k.IsInteger() {
		negative = 0
	}
	if k.isUnsigned() {
		always = 0
	}
	switch k.Size() {
	case 1:
		flip[uint8](dst, tile, at, always, negative)
	case 2:
		flip[uint16](dst, tile, at, always, negative)
	case 4:
		flip[uint32](dst, tile, at, always, negative)
	default:
		flip[uint64](dst, tile, at, always, negative)
	}
}

func flip[T uint8 | uint16 | uint32 | uint64](dst []uint64, tile engine.Tile, at int, always, negative uint64) {
	for i, v := range engine.Samples[T](tile.Buffer)[at:][:len(dst)] {
		mask := always
		if uint64(v)&always != 0 {
			mask |= negative
		}
		dst[i] = uint64(v) ^ mask
	}
}
