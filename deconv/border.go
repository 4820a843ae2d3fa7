package deconv

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// Border says what a solver assumes about the world outside the image. It is not a
// [volume.Edge], which gives the samples there: [Bertero] gives none, and [Zero] takes
// no fill value. So the names are deconvolution's own, as on the command line.
type Border uint8

// The borders.
const (
	// Bertero assumes nothing. It solves for the voxels within half a PSF of the
	// image as well, and weighs each by how much of its light the image holds
	// (Bertero and Boccacci's method).
	Bertero Border = iota + 1
	// Mirror extends the data as [volume.Mirror] does.
	Mirror
	// Periodic joins opposite faces, as [volume.Wrap] does. It needs no padding, and
	// suits only data that are periodic or dark at their borders.
	Periodic
	// Zero takes the outside to be empty, which leaves a frame where it is not.
	Zero
)

func (b Border) validate() error {
	if b > Zero {
		return engine.Invalidf("unknown border %d", b)
	}
	return nil
}

// overlap says how a solver's tiles reach into each other: by so many widths of the PSF.
type overlap struct {
	widths     int
	psf, image volume.Shape
	border     Border
}

// need is an [engine.Stage.Need]. A tile narrower than half the PSF needs as much as
// one that wide, so that a tight budget gives an error rather than a run that never ends.
func (o overlap) need(out volume.Box, _ int) volume.Box {
	lo, hi := engine.Axes(out.Min), engine.Axes(out.Max)
	for axis, k := range engine.Axes(o.psf) {
		if k > 1 {
			short := max(k/2-(hi[axis]-lo[axis]), 0)
			lo[axis], hi[axis] = lo[axis]-o.widths*k-short/2, hi[axis]+o.widths*k+(short+1)/2
		}
	}
	if o.border == Periodic {
		return engine.Reach(engine.BoxOf(lo, hi), o.image, volume.Wrap)
	}
	return engine.Reach(engine.BoxOf(lo, hi), o.image, volume.Constant)
}

// expand is an [engine.Stage.Expand]. A tile that reads all of an axis solves all of
// it, so a cut there would only repeat the work.
func (o overlap) expand(out volume.Box) volume.Box {
	lo, hi, read := engine.Axes(out.Min), engine.Axes(out.Max), engine.Axes(o.need(out, 0).Shape())
	for axis, n := range engine.Axes(o.image) {
		if read[axis] == n {
			lo[axis], hi[axis] = 0, n
		}
	}
	return engine.BoxOf(lo, hi)
}

// layout places a tile of data on the grid that is transformed. Its boxes are in the
// grid's coordinates.
type layout struct {
	grid volume.Shape
	// placed is the tile. observed is where it, or its mirror image, constrains the
	// estimate, and unknown is where the estimate may be other than zero.
	placed, observed, unknown volume.Box
}

func (b Border) layout(tile volume.Box, image, psf volume.Shape) layout {
	var grid, first, end, seenFirst, seenEnd [3]int
	lo, hi := engine.Axes(tile.Min), engine.Axes(tile.Max)
	for axis, whole := range engine.Axes(image) {
		n, k := hi[axis]-lo[axis], engine.Axes(psf)[axis]
		// Where a tile was cut from its neighbours, the outside is neither empty
		// nor the opposite face, and a mirror image is the better guess.
		cutFirst, cutEnd := lo[axis] != 0, hi[axis] != whole
		switch cut := cutFirst || cutEnd; {
		case b == Periodic && !cut:
			grid[axis] = n
		case b == Bertero || b == Zero && !cut:
			grid[axis] = spectral.FastSize(n + k/2)
		default:
			grid[axis] = spectral.FastSize(n + k - 1)
		}
		first[axis] = (grid[axis] - n) / 2
		end[axis] = first[axis] + n
		seenEnd[axis] = grid[axis]
		if b == Bertero || b == Zero && !cutFirst {
			seenFirst[axis] = first[axis]
		}
		if b == Bertero || b == Zero && !cutEnd {
			seenEnd[axis] = end[axis]
		}
	}
	l := layout{grid: engine.ShapeOf(grid), placed: engine.BoxOf(first, end), observed: engine.BoxOf(seenFirst, seenEnd)}
	if l.unknown = l.grid.Box(); b == Zero {
		l.unknown = l.observed
	}
	return l
}

// bytes is the size of one real volume on the grid.
func (l layout) bytes() int64 { return engine.SizeOf(l.grid.Box(), volume.Float32) }

func planesOf(box volume.Box) spectral.Span { return spectral.Span{First: box.Min.Z, End: box.Max.Z} }

// weightTable holds a value for each voxel of a grid. Along each axis it leaves out
// skip layers that equal layer cut, which they follow.
type weightTable struct {
	*engine.Buffer
	cut, skip volume.Point
}

func folded(i, cut, skip int) int { return max(min(i, cut), i-skip) }

// weightTable finds the layers whose voxels send all their light into the data.
func (l layout) weightTable(psf volume.Shape) weightTable {
	var skip [3]int
	for axis, n := range engine.Axes(l.placed.Shape()) {
		skip[axis] = max(n-engine.Axes(psf)[axis], 0)
	}
	return weightTable{cut: l.placed.Min.Add(centreOf(psf)), skip: volume.Point(engine.ShapeOf(skip))}
}

func (t weightTable) shape(grid volume.Shape) volume.Shape {
	return volume.Shape(volume.Point(grid).Sub(t.skip))
}

// leastSeen is the share of its light that a voxel must send into the image to be
// solved for.
const leastSeen = 0.01

func weightOf(seen float32) float32 {
	if seen > leastSeen {
		return 1 / seen
	}
	return 0
}

// berteroWeights computes the table for one PSF. The share that a voxel sends into a
// box is a sum over a box of the PSF, which running sums give axis by axis.
func (l layout) berteroWeights(x *engine.Exec, psf *volume.Volume[float32], t weightTable) ([]float32, error) {
	seen, size := psf.Data, engine.Axes(psf.Shape)
	stride := 1
	for axis := engine.X; axis >= engine.Z; axis-- {
		k, count, period := size[axis], engine.Axes(t.shape(l.grid))[axis], engine.Axes(l.grid)[axis]
		first, end := engine.Axes(l.placed.Min)[axis], engine.Axes(l.placed.Max)[axis]
		cut, skip := engine.Axes(t.cut)[axis], engine.Axes(t.skip)[axis]
		sums := make([]float32, len(seen)/k*count)
		err := x.Parallel(len(seen)/k, func(firstLine, endLine int) {
			running := make([]float64, k+1)
			for line := firstLine; line < endLine; line++ {
				outer, inner := line/stride, line%stride
				for j := range k {
					running[j+1] = running[j] + float64(seen[(outer*k+j)*stride+inner])
				}
				for i := range count {
					offset, sum := k/2-i, 0.0
					if i > cut {
						offset -= skip
					}
					for _, wrap := range [3]int{-period, 0, period} {
						sum += running[min(max(end+wrap+offset, 0), k)] - running[min(max(first+wrap+offset, 0), k)]
					}
					sums[(outer*count+i)*stride+inner] = float32(sum)
				}
			}
		})
		if err != nil {
			return nil, err
		}
		seen, stride = sums, stride*count
	}
	for i, share := range seen {
		seen[i] = weightOf(share)
	}
	return seen, nil
}
