package random

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

type categorical struct {
	shape volume.Shape
	logs  bool
	seed  uint64
}

// Categorical returns the stage that draws indexes from each row of weights.
func Categorical(in *engine.Stage, draws int, logs bool, seed uint64) (*engine.Stage, error) {
	in, err := engine.Convert(in, volume.Float32)
	if err != nil {
		return nil, err
	}
	c := categorical{in.Info.Shape, logs, seed}
	c.shape.X = draws
	return &engine.Stage{
		Name: "categorical", Info: volume.Info{Shape: c.shape, Type: volume.Int32}, Inputs: []*engine.Stage{in},
		Need: func(out volume.Box, _ int) volume.Box {
			out.Min.X, out.Max.X = 0, in.Info.Shape.X
			return out
		},
		Scratch: func(in []volume.Box, _ volume.Box) []int64 { return []int64{engine.SizeOf(in[0], volume.Uint64)} },
		Run:     c.run,
	}, nil
}

const noRow = math.MaxInt32

func (c categorical) run(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
	weights, size := in[0], in[0].Shape()
	sums, err := x.NewTile(weights.Box, volume.Uint64)
	if err != nil {
		return err
	}
	accumulate := c.accumulateOnDevice
	if x.Go {
		accumulate = c.accumulateInGo
	}
	bad, err := accumulate(x, weights, sums)
	switch {
	case err != nil:
		return err
	case bad != noRow:
		return engine.Invalidf("the row at z = %d, y = %d has a weight that is negative, infinite or NaN, or only zeros",
			weights.Box.Min.Z+bad/size.Y, weights.Box.Min.Y+bad%size.Y)
	case x.Go:
		return c.drawInGo(x, sums, out)
	}
	return x.Launch(categoricalProgram(), "draw", engine.Line(out.Shape().Len(), group), sums, out, engine.Int(size.X),
		engine.Int4(out.Shape()), engine.Int4(out.Box.Min), engine.Int4(c.shape), engine.Values(c.seed))
}

func categoricalProgram() engine.Program { return newProgram(ForCategorical).With("categorical.cl") }

func (c categorical) accumulateOnDevice(x *engine.Exec, weights, sums engine.Tile) (badRow int, err error) {
	flag, err := x.Alloc(4)
	if err != nil {
		return 0, err
	}
	var logs engine.Int
	if c.logs {
		logs = 1
	}
	size, bad := weights.Shape(), []int32{noRow}
	err = cmp.Or(x.Write(flag, engine.AsBytes(bad)),
		x.Launch(categoricalProgram(), "accumulate", engine.Line(size.Z*size.Y, group), weights, sums, engine.Int(size.Z*size.Y), engine.Int(size.X), logs, flag),
		x.Read(engine.AsBytes(bad), flag))
	return int(bad[0]), err
}

func (c categorical) accumulateInGo(x *engine.Exec, weights, sums engine.Tile) (badRow int, err error) {
	var bad atomic.Int64
	bad.Store(noRow)
	size := weights.Shape()
	err = x.Parallel(size.Z*size.Y, func(first, end int) {
		for row := first; row < end; row++ {
			at := row * size.X
			if !c.accumulateRow(engine.Samples[uint64](sums.Buffer)[at:], engine.Samples[float32](weights.Buffer)[at:][:size.X]) {
				for seen := bad.Load(); int64(row) < seen && !bad.CompareAndSwap(seen, int64(row)); {
					seen = bad.Load()
				}
				return
			}
		}
	})
	return int(bad.Load()), err
}

// accumulateRow scales the largest weight to between 2³² and 2³³.
func (c categorical) accumulateRow(sums []uint64, weights []float32) (valid bool) {
	most, none, scale := slices.Max(weights), float32(0), 0x1p32
	if c.logs {
		none = float32(math.Inf(-1))
	}
	if !(most > none && most <= math.MaxFloat32 && slices.Min(weights) >= none) {
		return false
	}
	if !c.logs {
		scale = math.Ldexp(scale, -math.Ilogb(float64(most)))
	}
	var sum uint64
	for i, weight := range weights {
		if c.logs {
			weight = plainExp(weight - most)
		}
		sum += uint64(float64(weight) * scale)
		sums[i] = sum
	}
	return true
}

func (c categorical) drawInGo(x *engine.Exec, sums, out engine.Tile) error {
	length := sums.Shape().X
	return x.ParallelRuns(out.Box, func(runs iter.Seq[engine.Run]) {
		for run := range runs {
			row := engine.Samples[uint64](sums.Buffer)[run.At/out.Shape().X*length:][:length]
			for i := range run.Len {
				stream := NewStream(c.seed, ForCategorical, Index(run.Start, c.shape)+uint64(i))
				high, low, _, _ := stream.Bits()
				target, _ := bits.Mul64(uint64(high)<<32|uint64(low), row[length-1])
				index, _ := slices.BinarySearch(row, target+1)
				engine.Samples[int32](out.Buffer)[run.At+i] = int32(index)
			}
		}
	})
}
