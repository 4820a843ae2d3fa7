package deconv

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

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
