package window

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Mode says what a window does with its samples. The values are those of window.cl.
type Mode int

// The modes. Weigh and Mean give float32; the others keep the input's type.
const (
	Weigh Mode = iota
	Mean
	Min
	Max
	rank
)

func (m Mode) picks() bool { return m >= Min }

// arithmetic is a choice of the macros that window.cl takes.
type arithmetic struct {
	mode    Mode
	in, out volume.Type
	// acc is the type that kernels compute in.
	acc   volume.Type
	lanes int
}

// newArithmetic returns the arithmetic with the widest lanes that suit a CPU, or
// one lane on a GPU.
func newArithmetic(traits engine.Traits, mode Mode, in, out volume.Type) arithmetic {
	a := arithmetic{mode: mode, in: in, out: out, acc: volume.Float32, lanes: 1}
	if mode.picks() {
		a.acc = asInteger(in)
	}
	if !traits.GPU {
		a.lanes = min(traits.VectorWidth*4/a.acc.Size(), 16)
	}
	return a
}

// asInteger returns the integer type that holds a sample's bits.
func asInteger(t volume.Type) volume.Type {
	switch t {
	case volume.Float32:
		return volume.Int32
	case volume.Float64:
		return volume.Int64
	}
	return t
}

// widened makes keys at least as wide as a given type.
func (a arithmetic) widened(signed, unsigned volume.Type) arithmetic {
	switch {
	case a.acc.Size() >= signed.Size():
	case a.acc == volume.Int8 || a.acc == volume.Int16:
		a.acc = signed
	default:
		a.acc = unsigned
	}
	return a
}

func (a arithmetic) floatKeys() bool { return a.mode.picks() && !a.in.IsInteger() }

func (a arithmetic) program(traits engine.Traits, file string) engine.Program {
	in, out := a.in, a.out
	if a.mode.picks() {
		in, out = asInteger(in), asInteger(out)
	}
	return engine.NewProgram("window.cl", file).Int("MODE", int(a.mode)).Int("W", a.lanes).Flag("GPU", traits.GPU).
		Flag("FLOAT_KEYS", a.floatKeys()).Type("IN", in).Type("ACC", a.acc).Type("OUT", out)
}

// fill returns a fill value as kernels take it: as what to_acc makes of a sample.
func (a arithmetic) fill(value float64) engine.Value {
	if !a.mode.picks() {
		return engine.Values(float32(value))
	}
	sample := engine.ConvertValue(value, a.in)
	switch a.in {
	case volume.Float32:
		return floatKey[int32](sample, math.IsNaN(value), a.mode)
	case volume.Float64:
		return floatKey[int64](sample, math.IsNaN(value), a.mode)
	case a.acc:
		return sample
	}
	least, most := rangeOf(a.in)
	return engine.ConvertValue(min(max(value, least), most), a.acc)
}

// rangeOf returns the limits of an integer type of up to 16 bits.
func rangeOf(t volume.Type) (least, most float64) {
	span := float64(int(1) << (8 * t.Size()))
	if t == volume.Int8 || t == volume.Int16 {
		least = -span / 2
	}
	return least, least + span - 1
}

func floatKey[K int32 | int64](sample []byte, isNaN bool, mode Mode) engine.Value {
	least, most := engine.Limits[K]()
	key := engine.FromBytes[K](sample)[0]
	switch {
	case isNaN && mode == Min:
		key = least
	case isNaN:
		key = most
	case key < 0:
		key ^= most
	}
	return engine.Values(key)
}

// twins holds the Go code of the modes that pick, for one sample type.
type twins struct {
	extreme func(x *engine.Exec, mode Mode, p pass, in, out engine.Tile) error
	rank    func(x *engine.Exec, w Window, rank int, in, out engine.Tile) error
}

func twinsOf[T engine.Real]() twins { return twins{extremeGo[T], rankGo[T]} }

var twinsByType = map[volume.Type]twins{
	volume.Int8: twinsOf[int8](), volume.Uint8: twinsOf[uint8](),
	volume.Int16: twinsOf[int16](), volume.Uint16: twinsOf[uint16](),
	volume.Int32: twinsOf[int32](), volume.Uint32: twinsOf[uint32](),
	volume.Int64: twinsOf[int64](), volume.Uint64: twinsOf[uint64](),
	volume.Float32: twinsOf[float32](), volume.Float64: twinsOf[float64](),
}

// sampleOf returns a fill value as a sample.
func sampleOf[T engine.Real](fill float64) T {
	return engine.FromBytes[T](engine.ConvertValue(fill, volume.TypeOf[T]()))[0]
}
