package transforms

import (
	"cmp"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/enum"
	"github.com/voxcl/voxcl/internal/resample"
	"github.com/voxcl/voxcl/volume"
)

// Interpolation is how an image is read between its voxels. The zero value means
// [Linear].
type Interpolation uint8

const (
	// Nearest takes voxel floor(position + 0.5), as SciPy's order 0 does. It keeps the
	// sample type and makes no new values, so it suits label images. With an integer
	// type, the fill value must be a value of that type.
	Nearest Interpolation = iota + 1
	// Linear weighs two voxels along each axis, as SciPy's order 1 does. A NaN spoils
	// only the results in which it has weight.
	Linear
	// Cubic is the cubic B-spline that passes through the samples, as SciPy's order 3
	// is. It is sharper than Linear, and may overshoot. It refuses NaN and infinite
	// samples, which it would spread.
	Cubic
)

// String returns the name in lower case.
func (i Interpolation) String() string {
	return enum.Names[Interpolation]{"nearest", "linear", "cubic"}.Of(i)
}

// method checks an op's fields, and gives the zero ones their defaults.
func (i Interpolation) method(edge, standard volume.Edge, fill float64) (resample.Method, error) {
	if i > Cubic {
		return resample.Method{}, engine.Invalidf("unknown interpolation %v", i)
	}
	edge, err := engine.EdgeOr(edge, standard)
	return resample.Method{Order: [...]int{Nearest: 0, Linear: 1, Cubic: 3}[cmp.Or(i, Linear)], Edge: edge, Fill: fill}, err
}
