package transforms

import (
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// Bin replaces each block of voxels by its mean or its sum, as float32. Blocks start
// at index 0, and voxels that fill no whole block are dropped.
type Bin struct {
	// Size is a block's. 0 along an axis means 1.
	Size volume.Shape
	// Sum adds up each block, and does not average it.
	Sum bool
	_   [0]func()
}

// Definition implements compute.Op.
func (b Bin) Definition() engine.Definition {
	return defineBlocks("bin", b.Size, func(d *engine.Device, in *engine.Stage, w window.Window) (*engine.Stage, error) {
		if !b.Sum {
			return window.Box(d, "bin", in, w, window.Mean)
		}
		var ones [3][]float64
		for axis, n := range w.Size {
			ones[axis] = slices.Repeat([]float64{1}, n)
		}
		return window.Separable(d, "bin", in, w, ones)
	})
}

// Downscale replaces each block of voxels, as [Bin] lays them out, by one of its
// sorted samples. It keeps the sample type. A block with a NaN gives NaN.
type Downscale struct {
	// Size is a block's. 0 along an axis means 1.
	Size volume.Shape
	// Rank counts from 0 for the least sample, or from -1 for the greatest. Nil means
	// the median: sample N/2 of N.
	Rank *int
	_    [0]func()
}

// Definition implements compute.Op.
func (s Downscale) Definition() engine.Definition {
	return defineBlocks("downscale", s.Size, func(d *engine.Device, in *engine.Stage, w window.Window) (*engine.Stage, error) {
		count := engine.ShapeOf(w.Size).Len()
		rank := count / 2
		if s.Rank != nil {
			rank = *s.Rank
		}
		switch {
		case rank < -count || rank >= count:
			return nil, engine.Invalidf("rank %d is outside a block of %d samples", rank, count)
		case rank == 0 || rank == -count:
			return window.Box(d, "downscale", in, w, window.Min)
		case rank == -1 || rank == count-1:
			return window.Box(d, "downscale", in, w, window.Max)
		}
		return window.Rank(d, "downscale", in, w, engine.Mod(rank, count))
	})
}

// defineBlocks defines a filter whose windows lie side by side.
func defineBlocks(name string, size volume.Shape, filter func(*engine.Device, *engine.Stage, window.Window) (*engine.Stage, error)) engine.Definition {
	return define(name, func(d *engine.Device, in *engine.Stage) (_ *engine.Stage, spacing volume.Vec, err error) {
		w, err := window.New(size, size, volume.Nearest, 0)
		if err != nil {
			return nil, spacing, err
		}
		w.Before = [3]int{}
		counts := engine.Axes(in.Info.Shape)
		for axis, n := range w.Size {
			if counts[axis] /= n; counts[axis] == 0 {
				return nil, spacing, engine.Invalidf("a block of %v does not fit in the image, which is %v", size, in.Info.Shape)
			}
		}
		out, err := filter(d, in, w)
		if err != nil {
			return nil, spacing, err
		}
		out.Info.Shape = engine.ShapeOf(counts)
		return out, out.Info.Spacing, nil
	})
}
