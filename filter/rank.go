package filter

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// Median takes element N/2 of each sorted window of N samples, as
// scipy.ndimage.median_filter does. It is never an average: {1, 2, 3, 4} gives 3.
type Median struct {
	Size   volume.Shape
	Edge   volume.Edge
	Fill   float64
	Stride volume.Shape
	_      [0]func()
}

// Definition implements compute.Op.
func (m Median) Definition() engine.Definition {
	return m.define("median", func(count int) (int, error) { return count / 2, nil })
}

// Rank takes one element of each sorted window, as scipy.ndimage.rank_filter does.
type Rank struct {
	Size volume.Shape
	// Rank counts from 0 for the least sample, or from -1 for the greatest.
	Rank   int
	Edge   volume.Edge
	Fill   float64
	Stride volume.Shape
	_      [0]func()
}

// Definition implements compute.Op.
func (r Rank) Definition() engine.Definition {
	return Median{Size: r.Size, Edge: r.Edge, Fill: r.Fill, Stride: r.Stride}.define("rank", func(count int) (int, error) {
		if r.Rank < -count || r.Rank >= count {
			return 0, engine.Invalidf("rank %d is outside a window of %d samples", r.Rank, count)
		}
		return engine.Mod(r.Rank, count), nil
	})
}

// Percentile takes element floor(N·Percent/100), or the last, of each sorted window
// of N samples, as scipy.ndimage.percentile_filter does.
type Percentile struct {
	Size volume.Shape
	// Percent is between 0 and 100. A negative one has 100 added.
	Percent float64
	Edge    volume.Edge
	Fill    float64
	Stride  volume.Shape
	_       [0]func()
}

// Definition implements compute.Op.
func (p Percentile) Definition() engine.Definition {
	return Median{Size: p.Size, Edge: p.Edge, Fill: p.Fill, Stride: p.Stride}.define("percentile", func(count int) (int, error) {
		percent := p.Percent
		if !(percent >= -100 && percent <= 100) {
			return 0, engine.Invalidf("percent %v is not between -100 and 100", percent)
		}
		if percent < 0 {
			percent += 100
		}
		return min(int(float64(count)*percent/100), count-1), nil
	})
}

// define takes the place to pick, in a sorted window of count samples, from placeIn.
func (m Median) define(name string, placeIn func(count int) (int, error)) engine.Definition {
	return engine.Define(name, func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		w, err := sizedWindow(m.Size, m.Stride, m.Edge, m.Fill)
		if err != nil {
			return nil, err
		}
		place, err := placeIn(engine.ShapeOf(w.Size).Len())
		if err != nil {
			return nil, err
		}
		return window.Rank(d, name, in, w, place)
	})
}
