package reduce

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// WideProgram returns a program whose file may use the type wide of wide.cl.
func WideProgram(x *engine.Exec, file string) engine.Program {
	return engine.NewProgram("wide.cl", file).Flag("DOUBLES", x.Doubles)
}

// Wide passes v to a kernel as a wide.
func Wide(x *engine.Exec, v float64) engine.Value {
	if x.Doubles {
		return engine.Values(v)
	}
	return engine.Values(float32(v), float32(v-float64(float32(v))))
}

// FromWide decodes the eight bytes of a wide that a kernel wrote.
func FromWide(x *engine.Exec, bits uint64) float64 {
	if x.Doubles {
		return math.Float64frombits(bits)
	}
	pair := engine.FromBytes[float32](engine.Values(bits))
	return float64(pair[0]) + float64(pair[1])
}

// LoadRow fills dst with the samples of a Go tile from index at on. A complex sample
// becomes its real part, or NaN if the other part is not finite.
func LoadRow(dst []float64, tile engine.Tile, at int) {
	switch tile.Type {
	case volume.Int8:
		widen[int8](dst, tile, at)
	case volume.Uint8:
		widen[uint8](dst, tile, at)
	case volume.Int16:
		widen[int16](dst, tile, at)
	case volume.Uint16:
		widen[uint16](dst, tile, at)
	case volume.Int32:
		widen[int32](dst, tile, at)
	case volume.Uint32:
		widen[uint32](dst, tile, at)
	case volume.Int64:
		widen[int64](dst, tile, at)
	case volume.Uint64:
		widen[uint64](dst, tile, at)
	case volume.Float32:
		widen[float32](dst, tile, at)
	case volume.Float64:
		widen[float64](dst, tile, at)
	case volume.Complex64:
		widenComplex[float32](dst, tile, at)
	case volume.Complex128:
		widenComplex[float64](dst, tile, at)
	}
}

func widen[T engine.Real](dst []float64, tile engine.Tile, at int) {
	for i, v := range engine.Samples[T](tile.Buffer)[at:][:len(dst)] {
		dst[i] = float64(v)
	}
}

func widenComplex[T float32 | float64](dst []float64, tile engine.Tile, at int) {
	parts := engine.Samples[T](tile.Buffer)[2*at:]
	for i := range dst {
		dst[i] = float64(parts[2*i] + 0*parts[2*i+1])
	}
}
