package measure

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// fold is how the samples of a line are combined. The values are those of lines.cl.
type fold int

const (
	integerSum fold = iota
	wideSum
	least
	greatest
)

// lines folds the lines along one axis of a tile.
//
// An integerSum gives 64-bit integers. A wideSum gives float64, float32 on an OpenCL
// device, or on one without float64 pairs of floats, which are held as Complex64.
type lines struct {
	axis int
	fold fold
	// running asks for every partial sum. Otherwise each line gives a result for every
	// piece samples, and a wideSum is divided by divisor.
	running bool
	piece   int
	divisor float64
}

// wideType is the type that holds a wideSum in full.
func wideType(traits engine.Traits) volume.Type {
	if traits.Doubles {
		return volume.Float64
	}
	return volume.Complex64
}

// exactType is the type that holds sums of integers.
func exactType(t volume.Type) volume.Type {
	if t == volume.Uint8 || t == volume.Uint16 || t == volume.Uint32 || t == volume.Uint64 {
		return volume.Uint64
	}
	return volume.Int64
}

// layout sees a tile as outer × length × inner samples. A running fold drops the first
// skip results of each line.
type layout struct{ outer, length, inner, piece, skip int }

func (l layout) pieces() int { return engine.CeilDiv(l.length, l.piece) }

func (l lines) layout(in, out engine.Tile) layout {
	size := engine.Axes(in.Shape())
	shape := layout{outer: 1, length: size[l.axis], inner: 1, piece: min(l.piece, size[l.axis])}
	for axis, n := range size {
		if axis < l.axis {
			shape.outer *= n
		} else if axis > l.axis {
			shape.inner *= n
		}
	}
	if l.running {
		shape.piece, shape.skip = shape.length, shape.length-engine.Axes(out.Shape())[l.axis]
	}
	return shape
}

// run folds in into out. carries, if not nil, holds what each running sum starts from.
func (l lines) run(x *engine.Exec, in engine.Tile, carries *engine.Buffer, out engine.Tile) error {
	shape := l.layout(in, out)
	if x.Go {
		return l.inGo(x, shape, in, carries, out)
	}
	kernel, group, run, unroll := "fold_columns", 1, 256, 1
	if x.GPU {
		if group, run, unroll = 128, 1, 8; shape.inner == 1 {
			kernel = "fold_rows"
		}
	}
	program := reduce.WideProgram(x, "lines.cl").Type("IN", in.Type).Int("FOLD", int(l.fold)).Flag("RUNNING", l.running).
		Flag("NARROW", l.fold == wideSum && out.Type == volume.Float32).Int("GROUP", group).Int("RUN", run).Int("UNROLL", unroll)
	err := x.Launch(program, kernel, engine.Line(shape.outer*shape.pieces()*engine.CeilDiv(shape.inner, run), group),
		in, carries, out, engine.Int(shape.outer), engine.Int(shape.length), engine.Int(shape.inner),
		engine.Int(shape.piece), engine.Int(shape.skip), reduce.Wide(x, l.divisor))
	if err == nil && out.Type == volume.Float64 && !x.Doubles {
		return pairsToFloat64(x, out)
	}
	return err
}

// pairsToFloat64 does on the host what a device without float64 cannot.
func pairsToFloat64(x *engine.Exec, tile engine.Tile) error {
	words := make([]uint64, tile.Shape().Len())
	if err := x.Read(engine.AsBytes(words), tile.Buffer); err != nil {
		return err
	}
	values := engine.FromBytes[float64](engine.AsBytes(words))
	for i, word := range words {
		values[i] = reduce.FromWide(x, word)
	}
	return x.Write(tile.Buffer, engine.AsBytes(values))
}

func (l lines) inGo(x *engine.Exec, shape layout, in engine.Tile, carries *engine.Buffer, out engine.Tile) error {
	folds := [...]func(*engine.Exec, lines, layout, engine.Tile, *engine.Buffer, engine.Tile) error{
		volume.Int8: foldSamples[int8], volume.Uint8: foldSamples[uint8], volume.Int16: foldSamples[int16], volume.Uint16: foldSamples[uint16],
		volume.Int32: foldSamples[int32], volume.Uint32: foldSamples[uint32], volume.Int64: foldSamples[int64], volume.Uint64: foldSamples[uint64],
		volume.Float32: foldSamples[float32], volume.Float64: foldSamples[float64],
	}
	return folds[in.Type](x, l, shape, in, carries, out)
}

func foldSamples[T engine.Real](x *engine.Exec, l lines, shape layout, in engine.Tile, carries *engine.Buffer, out engine.Tile) error {
	switch l.fold {
	case integerSum:
		return foldInto[T, int64](x, l, shape, in, carries, out)
	case wideSum:
		return foldInto[T, float64](x, l, shape, in, carries, out)
	}
	return foldInto[T, T](x, l, shape, in, carries, out)
}

func foldInto[T, Total engine.Real](x *engine.Exec, l lines, shape layout, in engine.Tile, carries *engine.Buffer, out engine.Tile) error {
	const run = 1024
	src, dst := engine.Samples[T](in.Buffer), engine.Samples[Total](out.Buffer)
	runs, pieces, inner := engine.CeilDiv(shape.inner, run), shape.pieces(), shape.inner
	return x.Parallel(shape.outer*pieces*runs, func(first, end int) {
		buffer := make([]Total, min(run, inner))
		for item := first; item < end; item++ {
			column, start, line := item%runs*run, item/runs%pieces*shape.piece, item/runs/pieces
			totals := buffer[:min(run, inner-column)]
			clear(totals)
			if carries != nil {
				copy(totals, engine.Samples[Total](carries)[line*inner+column:])
			}
			for i := start; i < min(start+shape.piece, shape.length); i++ {
				foldRow(totals, src[(line*shape.length+i)*inner+column:], l.fold, i == start)
				if l.running && i >= shape.skip {
					copy(dst[(line*(shape.length-shape.skip)+i-shape.skip)*inner+column:], totals)
				}
			}
			for k := 0; k < len(totals) && !l.running; k++ {
				if l.fold == wideSum {
					totals[k] /= Total(l.divisor)
				}
				dst[item/runs*inner+column+k] = totals[k]
			}
		}
	})
}

func foldRow[T, Total engine.Real](totals []Total, row []T, f fold, first bool) {
	row = row[:len(totals)]
	switch {
	case first || f == integerSum || f == wideSum:
		for k, v := range row {
			totals[k] += Total(v)
		}
	case f == least:
		for k, v := range row {
			totals[k] = min(totals[k], Total(v))
		}
	default:
		for k, v := range row {
			totals[k] = max(totals[k], Total(v))
		}
	}
}

// stage returns the stage of type t that folds each piece of in's lines.
func (l lines) stage(name string, in *engine.Stage, t volume.Type) *engine.Stage {
	length := engine.Axes(in.Info.Shape)[l.axis]
	stage := &engine.Stage{Name: name, Info: in.Info, Inputs: []*engine.Stage{in}}
	stage.Info.Shape, stage.Info.Type = engine.Along(in.Info.Shape.Box(), l.axis, 0, engine.CeilDiv(length, l.piece)).Shape(), t
	stage.Need = func(out volume.Box, _ int) volume.Box {
		return engine.Along(out, l.axis, engine.Axes(out.Min)[l.axis]*l.piece, min(engine.Axes(out.Max)[l.axis]*l.piece, length))
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error { return l.run(x, in[0], nil, out) }
	return stage
}
