package zarr

import (
	"context"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/volume"
)

// pyramidFactors halves Y and X until both are small. It halves Z too once its
// step would otherwise be the finer one.
func pyramidFactors(info volume.Info) []volume.Shape {
	const smallest = 64
	aspect := 1.0
	if lateral := max(info.Spacing.Y, info.Spacing.X); lateral > 0 && info.Spacing.Z > 0 {
		aspect = info.Spacing.Z / lateral
	}
	factors := []volume.Shape{volume.Cube(1)}
	for f := factors[0]; info.Shape.Y > smallest*f.Y || info.Shape.X > smallest*f.X; factors = append(factors, f) {
		if f.Y < info.Shape.Y {
			f.Y *= 2
		}
		if f.X < info.Shape.X {
			f.X *= 2
		}
		if f.Z < info.Shape.Z && aspect*float64(f.Z) < float64(max(f.Y, f.X)) {
			f.Z *= 2
		}
	}
	return factors
}

// buildLevel averages blocks of the level before.
func (b *builder) buildLevel(ctx context.Context, i int) error {
	from, to, size := b.levels[i-1], b.levels[i], b.meta.Type.Size()
	defer from.cache.Clear()
	fine, coarse := b.factors[i-1], b.factors[i]
	block := chunk.Grid{Z: coarse.Z / fine.Z, Y: coarse.Y / fine.Y, X: coarse.X / fine.X}
	// A piece is what one chunk of the source gives, so that memory stays small.
	pieces := chunk.Grid(block.Cells(from.chunkSizes.volume().Box()).Shape())
	return b.eachChunk(ctx, to, func(cell place, box volume.Box) error {
		input, output := chunk.NewBuffer(), chunk.NewBuffer()
		defer input.Release()
		defer output.Release()
		dst := chunk.View{Box: box, Size: size, Data: output.Bytes(box.Shape().Len() * size)}
		cells := pieces.Cells(box)
		for n, shape := 0, cells.Shape(); n < shape.Len(); n++ {
			piece := pieces.Box(cells.Min.Add(volume.Point{Z: n / shape.X / shape.Y, Y: n / shape.X % shape.Y, X: n % shape.X})).Intersect(box)
			source := volume.Box{Min: block.Box(piece.Min).Min, Max: block.Box(piece.Max).Min}.Intersect(from.sizes.volume().Box())
			src := chunk.View{Box: source, Size: size, Data: input.Bytes(source.Shape().Len() * size)}
			if err := from.read(ctx, cell[0], cell[1], src); err != nil {
				return err
			}
			arithmetics[b.meta.Type].shrink(dst, src, block)
		}
		return b.store(to, cell, dst)
	})
}

// A span is the least and greatest finite value seen.
type span struct{ low, high float64 }

// channelRanges measures the smallest level, for viewers' display settings.
func (b *builder) channelRanges(ctx context.Context) ([]span, error) {
	last, size := b.levels[len(b.levels)-1], b.meta.Type.Size()
	ranges := slices.Repeat([]span{{math.Inf(1), math.Inf(-1)}}, b.meta.Channels)
	var mu sync.Mutex
	return ranges, b.eachChunk(ctx, last, func(cell place, box volume.Box) error {
		buffer := chunk.NewBuffer()
		defer buffer.Release()
		view := chunk.View{Box: box, Size: size, Data: buffer.Bytes(box.Shape().Len() * size)}
		if err := last.read(ctx, cell[0], cell[1], view); err != nil {
			return err
		}
		found := arithmetics[b.meta.Type].measure(view.Data)
		mu.Lock()
		defer mu.Unlock()
		known := &ranges[cell[1]]
		*known = span{min(known.low, found.low), max(known.high, found.high)}
		return nil
	})
}

type arithmetic interface {
	// shrink sets the voxels of dst that blocks of src give, to their means.
	shrink(dst, src chunk.View, block chunk.Grid)
	measure(data []byte) span
}

type number interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// numbers is the arithmetic of samples made of T. Complex samples have two.
type numbers[T number] struct {
	greatest T // 0 for floats
}

var arithmetics = [...]arithmetic{
	volume.Int8: numbers[int8]{math.MaxInt8}, volume.Uint8: numbers[uint8]{math.MaxUint8},
	volume.Int16: numbers[int16]{math.MaxInt16}, volume.Uint16: numbers[uint16]{math.MaxUint16},
	volume.Int32: numbers[int32]{math.MaxInt32}, volume.Uint32: numbers[uint32]{math.MaxUint32},
	volume.Int64: numbers[int64]{math.MaxInt64}, volume.Uint64: numbers[uint64]{math.MaxUint64},
	volume.Float32: numbers[float32]{}, volume.Float64: numbers[float64]{},
	volume.Complex64: numbers[float32]{}, volume.Complex128: numbers[float64]{},
}

func (numbers[T]) cast(data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(T(0))))
}

func (n numbers[T]) shrink(dst, src chunk.View, block chunk.Grid) {
	part, parts := block.Cells(src.Box), src.Size/int(unsafe.Sizeof(T(0)))
	width := src.Box.Shape().X
	columns := make([]float64, width*parts)
	for at := part.Min; at.Z < part.Max.Z; at.Z++ {
		for at.Y = part.Min.Y; at.Y < part.Max.Y; at.Y++ {
			rows := block.Box(at).Intersect(src.Box)
			clear(columns)
			for p := rows.Min; p.Z < rows.Max.Z; p.Z++ {
				for p.Y = rows.Min.Y; p.Y < rows.Max.Y; p.Y++ {
					for i, v := range n.cast(src.Data[src.Offset(p):])[:len(columns)] {
						columns[i] += float64(v)
					}
				}
			}
			// A last column without a neighbour is paired with itself.
			out, weight := n.cast(dst.Data[dst.Offset(at):]), 0.5/float64(rows.Shape().Z*rows.Shape().Y)
			for lane := range parts {
				for x := range part.Shape().X {
					left, right := x*block.X, min((x+1)*block.X, width)-1
					out[x*parts+lane] = n.round((columns[left*parts+lane] + columns[right*parts+lane]) * weight)
				}
			}
		}
	}
}

func (n numbers[T]) round(v float64) T {
	switch {
	case n.greatest == 0:
		return T(v)
	case v >= float64(n.greatest): // as a float, the greatest 64-bit integer is out of range
		return n.greatest
	}
	return T(math.RoundToEven(v))
}

func (n numbers[T]) measure(data []byte) span {
	found := span{math.Inf(1), math.Inf(-1)}
	for _, sample := range n.cast(data) {
		if v := float64(sample); v-v == 0 {
			found = span{min(found.low, v), max(found.high, v)}
		}
	}
	return found
}
