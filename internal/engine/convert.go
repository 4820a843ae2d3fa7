package engine

import (
	"math"
	"unsafe"

	"github.com/voxcl/voxcl/volume"
)

// Convert returns a stage as another sample type. Integers are rounded half to
// even and saturated, and NaN becomes 0.
func Convert(in *Stage, to volume.Type) (*Stage, error) {
	from := in.Info.Type
	switch {
	case from == to:
		return in, nil
	case from.IsComplex() && !to.IsComplex():
		return nil, Invalidf("%v samples cannot be stored as %v", from, to)
	case in.Converts && in.Expand == nil && !to.IsComplex():
		fused := *in
		fused.Info.Type, fused.Converts = to, false
		return &fused, nil
	}
	out := &Stage{Name: in.Name, Info: in.Info, Inputs: []*Stage{in}}
	out.Info.Type = to
	out.Run = func(x *Exec, in []Tile, out Tile) error { return x.ConvertTile(out, in[0]) }
	return out, nil
}

// ConvertTile copies src to dst, which has the same shape, converting as
// [Convert] does.
func (x *Exec) ConvertTile(dst, src Tile) error {
	count := dst.Shape().Len()
	if x.Go {
		return x.Parallel(count, func(first, end int) {
			x.clipped.Add(int64(convertRun(dst.run(first, end-first), src.run(first, end-first))))
		})
	}
	group, run := 1, 1<<14
	if x.GPU {
		group, run = min(x.MaxGroup, 256), 8
	}
	program := NewProgram("convert.cl").Type("IN", src.Type).Type("OUT", dst.Type).Int("GROUP", group).Int("RUN", run)
	return x.Launch(program, "convert", Line(CeilDiv(count, group*run)*group, group), src, dst, Int(count), x.ClipCounter(dst))
}

// LoadRow fills dst with the real samples of a Go tile from index at on.
func LoadRow(dst []float32, tile Tile, at int) {
	convertRun(run{AsBytes(dst), volume.Float32}, tile.run(at, len(dst)))
}

// StoreRow converts src into a Go tile from index at on, as [Convert] does. It may
// be called concurrently.
func (x *Exec) StoreRow(tile Tile, at int, src []float32) {
	if clipped := convertRun(tile.run(at, len(src)), run{AsBytes(src), volume.Float32}); clipped > 0 {
		x.clipped.Add(int64(clipped))
	}
}

// ConvertValue returns the bytes of v as a sample of a real type, converted as
// [Convert] does.
func ConvertValue(v float64, to volume.Type) Value {
	sample := uncleared(to.Size())
	convertRun(run{sample, to}, run{Values(v), volume.Float64})
	return sample
}

// run is a slice of samples whose type is known only at run time.
type run struct {
	bytes []byte
	typ   volume.Type
}

func (t Tile) run(at, count int) run {
	size := t.Type.Size()
	return run{t.host[at*size:][:count*size], t.Type}
}

type (
	// Integer is the set of integer sample types.
	Integer interface {
		int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64
	}
	// Real is the set of sample types that are not complex.
	Real interface{ Integer | float32 | float64 }
)

// convertRun returns the number of samples that it clipped.
func convertRun(dst, src run) int {
	if dst.typ == src.typ {
		copy(dst.bytes, src.bytes)
		return 0
	}
	switch src.typ {
	case volume.Int8:
		return convertFrom(dst, FromBytes[int8](src.bytes))
	case volume.Uint8:
		return convertFrom(dst, src.bytes)
	case volume.Int16:
		return convertFrom(dst, FromBytes[int16](src.bytes))
	case volume.Uint16:
		return convertFrom(dst, FromBytes[uint16](src.bytes))
	case volume.Int32:
		return convertFrom(dst, FromBytes[int32](src.bytes))
	case volume.Uint32:
		return convertFrom(dst, FromBytes[uint32](src.bytes))
	case volume.Int64:
		return convertFrom(dst, FromBytes[int64](src.bytes))
	case volume.Uint64:
		return convertFrom(dst, FromBytes[uint64](src.bytes))
	case volume.Float32:
		return convertFrom(dst, FromBytes[float32](src.bytes))
	case volume.Float64:
		return convertFrom(dst, FromBytes[float64](src.bytes))
	case volume.Complex64:
		return convertFrom(run{dst.bytes, volume.Float64}, FromBytes[float32](src.bytes))
	}
	return convertFrom(run{dst.bytes, volume.Float32}, FromBytes[float64](src.bytes))
}

func convertFrom[S Real](dst run, src []S) int {
	switch dst.typ {
	case volume.Int8:
		return saturate(FromBytes[int8](dst.bytes), src)
	case volume.Uint8:
		return saturate(dst.bytes, src)
	case volume.Int16:
		return saturate(FromBytes[int16](dst.bytes), src)
	case volume.Uint16:
		return saturate(FromBytes[uint16](dst.bytes), src)
	case volume.Int32:
		return saturate(FromBytes[int32](dst.bytes), src)
	case volume.Uint32:
		return saturate(FromBytes[uint32](dst.bytes), src)
	case volume.Int64:
		return saturate(FromBytes[int64](dst.bytes), src)
	case volume.Uint64:
		return saturate(FromBytes[uint64](dst.bytes), src)
	case volume.Float32:
		toFloat(FromBytes[float32](dst.bytes), src, 1)
	case volume.Float64:
		toFloat(FromBytes[float64](dst.bytes), src, 1)
	case volume.Complex64:
		clear(dst.bytes)
		toFloat(FromBytes[float32](dst.bytes), src, 2)
	case volume.Complex128:
		clear(dst.bytes)
		toFloat(FromBytes[float64](dst.bytes), src, 2)
	}
	return 0
}

func toFloat[D float32 | float64, S Real](dst []D, src []S, step int) {
	for i, v := range src {
		dst[i*step] = D(v)
	}
}

// Limits returns the range of an integer type.
func Limits[T Integer]() (least, most T) {
	if most = ^T(0); most > 0 {
		return 0, most
	}
	least = T(1) << (8*unsafe.Sizeof(least) - 1)
	return least, ^least
}

func saturate[D Integer, S Real](dst []D, src []S) (clipped int) {
	least, most := Limits[D]()
	low, above := float64(least), float64(most)+1
	isFloat := S(1)/2 != 0
	dst = dst[:len(src)]
	for i, v := range src {
		if isFloat {
			if r := math.RoundToEven(float64(v)); r >= low && r < above {
				dst[i] = D(r)
				continue
			}
		} else if d := D(v); S(d) == v && (d < 0) == (v < 0) {
			dst[i] = d
			continue
		}
		clipped++
		switch {
		case v > 0:
			dst[i] = most
		case v < 0:
			dst[i] = least
		default:
			dst[i] = 0
		}
	}
	return clipped
}
