package resample

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// table lists the taps of a tile of a separable transform, as resample.cl reads it:
// two words for each position along z, y and x, and then the taps' offsets.
type table struct {
	words []int32
	// starts are the indexes of each axis's first position.
	starts [3]int
	// filled says that some tap takes the fill value.
	filled bool
}

// tableWords returns the most words that a tile's table takes.
func (s *separable) tableWords(shape volume.Shape) (words int) {
	for axis, n := range engine.Axes(shape) {
		taps := s.taps()
		if step := s.axes[axis].Step; step >= 0 && step < float64(taps) {
			taps = int(math.Ceil(step * (1 + slack))) // rounding may add a step
		}
		words += n*(2+taps) + s.taps()
	}
	return words
}

func (s *separable) table(w *view, box volume.Box) *table {
	shape := box.Shape()
	t := &table{starts: [3]int{0, shape.Z, shape.Z + shape.Y}}
	t.words = make([]int32, 2*(shape.Z+shape.Y+shape.X), s.tableWords(shape))
	for axis, n := range engine.Axes(shape) {
		start, previous := engine.Axes(box.Min)[axis], math.MaxInt
		for i := range n {
			cell, fraction := s.split(s.axes[axis].position(start + i))
			if s.Order == 3 && s.onGrid[axis] {
				fraction = -1
			}
			fresh := s.taps()
			if cell >= previous {
				fresh = min(cell-previous, fresh)
			}
			for k := s.taps() - fresh; k < s.taps(); k++ {
				offset := w.offset(axis, cell-s.tapsBefore()+k)
				t.words, t.filled = append(t.words, int32(offset)), t.filled || offset < 0
			}
			at := 2 * (t.starts[axis] + i)
			t.words[at], t.words[at+1], previous = int32(len(t.words)-s.taps()), int32(math.Float32bits(fraction)), cell
		}
	}
	return t
}

// first returns the index in words of a position's first tap.
func (t *table) first(axis, i int) int { return int(t.words[2*(t.starts[axis]+i)]) }

func (t *table) weights(m *Method, axis, i int) weights {
	fraction := math.Float32frombits(uint32(t.words[2*(t.starts[axis]+i)+1]))
	if fraction < 0 {
		return weights{1: 1} // the axis holds samples, not coefficients
	}
	return m.weightsAt(fraction)
}

// mostTaps returns the most taps that any block of the n positions along an axis has.
func (t *table) mostTaps(m *Method, axis, n, block int) (most int) {
	for i := 0; i < n; i += block {
		most = max(most, t.first(axis, min(i+block, n)-1)-t.first(axis, i)+m.taps())
	}
	return most
}
