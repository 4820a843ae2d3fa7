package resample

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// splineRadius is where the prefilter has fallen to 1e-7 of its peak.
const splineRadius = 12

// splineWeights is the inverse of the cubic B-spline's 1/6, 4/6, 1/6. As a finite
// filter, unlike the usual recursion, it gives the same result in any tile.
func splineWeights() []float64 {
	weights, sum := make([]float64, 2*splineRadius+1), 0.0
	for i := range weights {
		weights[i] = math.Pow(math.Sqrt(3)-2, math.Abs(float64(i-splineRadius)))
		sum += weights[i]
	}
	for i := range weights {
		weights[i] /= sum
	}
	return weights
}

// splineCoefficients returns the coefficients of the spline through in along the axes
// that are not on the grid, and the position in them of in's first voxel.
func splineCoefficients(d *engine.Device, in *engine.Stage, m Method, onGrid [3]bool) (_ *engine.Stage, margin [3]int, err error) {
	var weights [3][]float64
	var size [3]int
	var padded [3]Axis
	for axis, n := range engine.Axes(in.Info.Shape) {
		if !onGrid[axis] {
			weights[axis] = splineWeights()
			size[axis] = len(weights[axis])
			// Under these two rules, coefficients settle only some way outside the image.
			if m.Edge == volume.Nearest || m.Edge == volume.Constant {
				margin[axis] = splineRadius
			}
		}
		padded[axis] = Axis{Length: n + 2*margin[axis], Step: 1, Offset: -float64(margin[axis])}
	}
	samples := in
	if margin != [3]int{} {
		pad := Method{Edge: m.Edge, Fill: m.Fill}
		if t := in.Info.Type; t.IsInteger() && !holds(t, m.Fill) {
			pad.Order = 1
		}
		if samples, err = Separable(d, in, padded, pad); err != nil {
			return nil, margin, err
		}
	}
	w, err := window.New(engine.ShapeOf(size), volume.Shape{}, m.Edge, m.Fill)
	if err != nil {
		return nil, margin, err
	}
	out, err := window.Separable(d, "cubic interpolation", samples, w, weights)
	if err == nil && !in.Info.Type.IsInteger() {
		out.Prepare = func(job *engine.Job) error {
			if err := job.Hold(in); err != nil {
				return err
			}
			return requireRoom(job, in)
		}
	}
	return out, margin, err
}

// requireRoom refuses samples that would give coefficients that are not finite.
func requireRoom(job *engine.Job, in *engine.Stage) error {
	const mostGain = 3 * 3 * 3 // of the prefilter, on a chequerboard
	summary, err := reduce.Summarize(job, in)
	if err = cmp.Or(err, summary.Refusal()); err != nil {
		return err
	}
	if most := max(summary.Max, -summary.Min); most*mostGain > math.MaxFloat32 {
		return engine.Invalidf("values of up to %.3g could overflow float32 in the spline", most)
	}
	return nil
}
