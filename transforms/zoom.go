package transforms

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/resample"
	"github.com/voxcl/voxcl/volume"
)

// Zoom resamples an image to more or fewer voxels that cover the same field, as
// scipy.ndimage.zoom does with grid_mode=True. Along an axis that goes from n voxels
// to m, voxel j is read at (j + 0.5)·n/m − 0.5, and the voxel size grows by n/m.
//
// Set exactly one of Factor, Shape, Spacing and Isotropic. In the first three, 0
// along an axis leaves that axis alone.
type Zoom struct {
	// Factor makes m the whole number nearest to n·Factor, with ties to even.
	Factor volume.Vec
	// Shape gives m itself.
	Shape volume.Shape
	// Spacing is the voxel size to come closest to, in micrometres.
	Spacing volume.Vec
	// Isotropic is Spacing with the finest voxel size of the input. It leaves axes of
	// one voxel alone.
	Isotropic bool
	// AntiAlias first blurs each axis that shrinks, by a Gaussian of σ = (n/m − 1)/2,
	// as skimage.transform.resize does. It cannot be combined with [Nearest].
	AntiAlias     bool
	Interpolation Interpolation
	// Edge is [volume.Nearest] by default.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (z Zoom) Definition() engine.Definition { return define("zoom", z.build) }

func (z Zoom) build(d *engine.Device, in *engine.Stage) (_ *engine.Stage, spacing volume.Vec, err error) {
	method, err := z.Interpolation.method(z.Edge, volume.Nearest, z.Fill)
	if err != nil {
		return nil, spacing, err
	}
	if z.AntiAlias && z.Interpolation == Nearest {
		return nil, spacing, engine.Invalidf("anti-aliasing would blend the values that nearest-voxel interpolation keeps")
	}
	lengths, err := z.lengths(in.Info)
	if err != nil {
		return nil, spacing, err
	}
	var axes [3]resample.Axis
	var sigma [3]float64
	size := engine.VecAxes(in.Info.Spacing)
	for axis, n := range engine.Axes(in.Info.Shape) {
		step := float64(n) / float64(lengths[axis])
		axes[axis] = resample.Axis{Length: lengths[axis], Step: step, FromEdge: true}
		size[axis], sigma[axis] = size[axis]*step, max(step-1, 0)/2
	}
	if z.AntiAlias && sigma != [3]float64{} {
		if in, err = engine.Apply(d, filter.Gaussian{Sigma: engine.VecOf(sigma), Edge: method.Edge, Fill: z.Fill}, in); err != nil {
			return nil, spacing, err
		}
	}
	out, err := resample.Separable(d, in, axes, method)
	return out, engine.VecOf(size), err
}

func (z Zoom) lengths(in volume.Info) (lengths [3]int, err error) {
	ways := countTrue(z.Factor != volume.Vec{}, z.Shape != volume.Shape{}, z.Spacing != volume.Vec{}, z.Isotropic)
	if ways != 1 {
		return lengths, engine.Invalidf("exactly one of a factor, a shape, a voxel size and isotropic is needed, and %d are given", ways)
	}
	factors, err := z.factors(in)
	for axis, n := range engine.Axes(in.Shape) {
		length := cmp.Or(float64(engine.Axes(z.Shape)[axis]), math.RoundToEven(float64(n)*cmp.Or(factors[axis], 1)))
		if err == nil {
			lengths[axis], err = lengthOf(axis, length)
		}
	}
	return lengths, err
}

func (z Zoom) factors(in volume.Info) (factors [3]float64, err error) {
	for _, v := range []volume.Vec{z.Factor, z.Spacing} {
		if !finite(v) || min(v.Z, v.Y, v.X) < 0 {
			return factors, engine.Invalidf("the factor or voxel size %v is negative or not finite", v)
		}
	}
	have, want := engine.VecAxes(in.Spacing), engine.VecAxes(z.Spacing)
	if z.Isotropic {
		finest := math.Inf(1)
		for axis, n := range engine.Axes(in.Shape) {
			if n > 1 && have[axis] > 0 {
				finest = min(finest, have[axis])
			}
		}
		for axis, n := range engine.Axes(in.Shape) {
			if n > 1 {
				want[axis] = finest
			}
		}
	}
	factors = engine.VecAxes(z.Factor)
	for axis := range want {
		if want[axis] == 0 {
			continue
		}
		if have[axis] == 0 {
			return factors, engine.Invalidf("the input's voxel size along %s is unknown", engine.AxisNames[axis])
		}
		factors[axis] = max(have[axis]/want[axis], math.SmallestNonzeroFloat64)
	}
	return factors, nil
}
