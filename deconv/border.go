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
