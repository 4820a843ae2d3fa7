package window

import (
	"slices"

	"gonum.org/v1/gonum/blas/gonum"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// segmentLength keeps a row of sums, and the rows that go into it, in the cache.
const segmentLength = 1024

// rowWise runs a pass in Go, a segment of a row at a time. fold adds the samples
// under one tap to the sums, and store takes the sums that start at an index.
func rowWise[T engine.Real](x *engine.Exec, p pass, src []T, fold func(sums, row []T, tap int), store func(at int, sums []T)) error {
	outer, inner := p.view()
	inLength, outLength := p.lengths()
	fill := sampleOf[T](p.fill)
	if p.axis == engine.X {
		segments := engine.CeilDiv(outLength, segmentLength)
		return x.Parallel(outer*segments, func(first, end int) {
			sums, picked := make([]T, segmentLength), make([]T, segmentLength)
			var line []T
			for i := first; i < end; i++ {
				row, o := i/segments, i%segments*segmentLength
				count := min(segmentLength, outLength-o)
				span := (count-1)*p.stride + (p.taps-1)*p.step + 1
				line = slices.Grow(line[:0], span)[:span]
				extend(line, src[row*inLength:][:inLength], p.offset+o*p.stride, p.edge, fill)
				for tap := range p.taps {
					fold(sums[:count], strided(picked[:count], line[tap*p.step:], p.stride), tap)
				}
				store(row*outLength+o, sums[:count])
			}
		})
	}
	segments := engine.CeilDiv(inner, segmentLength)
	filled := slices.Repeat([]T{fill}, min(inner, segmentLength))
	return x.Parallel(outer*segments*outLength, func(first, end int) {
		sums := make([]T, len(filled))
		for i := first; i < end; i++ {
			o, left, block := i%outLength, i/outLength%segments*segmentLength, i/outLength/segments
			count := min(segmentLength, inner-left)
			for tap := range p.taps {
				row := filled
				if at := engine.EdgeIndex(p.offset+o*p.stride+tap*p.step, inLength, p.edge); at >= 0 {
					row = src[(block*inLength+at)*inner+left:]
				}
				fold(sums[:count], row[:count], tap)
			}
			store((block*outLength+o)*inner+left, sums[:count])
		}
	})
}

// extend fills line with the samples of row from index first on, by the edge rule.
func extend[T engine.Real](line, row []T, first int, edge volume.Edge, fill T) {
	for i := 0; i < len(line); i++ {
		switch at := engine.EdgeIndex(first+i, len(row), edge); {
		case at < 0:
			line[i] = fill
		case at == first+i:
			i += copy(line[i:], row[at:]) - 1
		default:
			line[i] = row[at]
		}
	}
}

// strided returns len(spare) samples of line that lie a stride apart.
func strided[T engine.Real](spare, line []T, stride int) []T {
	if stride == 1 {
		return line[:len(spare)]
	}
	for i := range spare {
		spare[i] = line[i*stride]
	}
	return spare
}

// addWeighted adds weight·row to sums, with vector instructions where gonum has them.
func addWeighted(sums, row []float32, weight float32) {
	if weight != 0 {
		gonum.Implementation{}.Saxpy(len(sums), weight, row, 1, sums, 1)
		return
	}
	// BLAS skips a zero weight, but a NaN under it still spoils the window.
	for i, v := range row[:len(sums)] {
		sums[i] += weight * v
	}
}

func sumGo(x *engine.Exec, p pass, src engine.Tile, start *engine.Buffer, dst engine.Tile) error {
	fold := func(sums, row []float32, tap int) {
		if tap == 0 {
			clear(sums)
		}
		weight := float32(1)
		if p.weights != nil {
			weight = p.weights[tap]
		}
		addWeighted(sums, row, weight)
	}
	return rowWise(x, p, engine.Samples[float32](src.Buffer), fold, func(at int, sums []float32) {
		if start != nil {
			addWeighted(sums, engine.Samples[float32](start)[at:], 1)
		}
		if p.divisor != 1 {
			for i := range sums {
				sums[i] /= p.divisor
			}
		}
		x.StoreRow(dst, at, sums)
	})
}

// extremeGo relies on min and max returning NaN if either argument is.
func extremeGo[T engine.Real](x *engine.Exec, mode Mode, p pass, src, dst engine.Tile) error {
	fold := func(best, row []T, tap int) {
		row = row[:len(best)]
		switch {
		case tap == 0:
			copy(best, row)
		case mode == Min:
			for i, v := range row {
				best[i] = min(best[i], v)
			}
		default:
			for i, v := range row {
				best[i] = max(best[i], v)
			}
		}
	}
	out := engine.Samples[T](dst.Buffer)
	return rowWise(x, p, engine.Samples[T](src.Buffer), fold, func(at int, best []T) { copy(out[at:], best) })
}
