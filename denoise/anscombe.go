package denoise

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/pointwise"
)

// Anscombe is the generalised Anscombe transform. Photon noise grows with the signal, which
// the denoisers do not expect; after this transform it has a standard deviation of about 1
// wherever there are more than a few photons. With e = (input - Offset)/Gain, it is
//
//	2·sqrt(max(0, e + 3/8 + ReadNoise²))
//
// Denoise the result of an Anscombe a, and then apply InverseAnscombe(a).
type Anscombe struct {
	// Gain is in counts per electron. The default is 1.
	Gain float64
	// Offset is the count in the dark.
	Offset float64
	// ReadNoise is a standard deviation, in electrons.
	ReadNoise float64
	_         [0]func()
}

// Definition implements compute.Op.
func (a Anscombe) Definition() engine.Definition { return a.define("anscombe", stabilized) }

// InverseAnscombe turns the denoised result of [Anscombe] back into counts. The mean of a
// square root is not the root of the mean, so the algebraic inverse would make dim regions
// too dark. This is Mäkitalo and Foi's closed-form approximation of the unbiased inverse. It
// is meant for denoised images: on others it adds about a quarter of an electron.
type InverseAnscombe struct {
	// The fields are those of [Anscombe], so either type converts to the other.
	Gain, Offset, ReadNoise float64
	_                       [0]func()
}

// Definition implements compute.Op.
func (a InverseAnscombe) Definition() engine.Definition {
	return Anscombe(a).define("inverse anscombe", unbiased)
}

func (a Anscombe) define(name string, formula pointwise.Formula) engine.Definition {
	return engine.Define(name, func(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		if err := cmp.Or(checkLevel("the gain", a.Gain), checkLevel("the read noise", a.ReadNoise), engine.RequireReal(in)); err != nil {
			return nil, err
		}
		if !(math.Abs(a.Offset) <= math.MaxFloat32) {
			return nil, engine.Invalidf("the offset, %v, is not a finite float32", a.Offset)
		}
		return formula.Stage(name, &pointwise.Constants{float32(cmp.Or(a.Gain, 1)), float32(a.Offset), float32(a.ReadNoise * a.ReadNoise)}, in), nil
	})
}

// darkest is the transform of no electrons, sqrt(3/2). Below it the inverse's series turns round.
const darkest = 1.22474487

// The comparisons keep a NaN.
var (
	stabilized = pointwise.Formula{
		OpenCL: "(a = (a - k.y) / k.x + (0.375f + k.z), 2 * sqrt(a < 0 ? 0 : a))",
		Go: func(a, _, _ []float32, k pointwise.Constants) {
			for i, v := range a {
				a[i] = 2 * float32(math.Sqrt(float64(max((v-k[1])/k[0]+(0.375+k[2]), 0))))
			}
		},
	}
	unbiased = pointwise.Formula{
		OpenCL: "(a = a < 1.22474487f ? 1.22474487f : a, b = 1 / a, " +
			"(a * a / 4 - 0.125f - k.z + b * (1.22474487f / 4 + b * (b * (1.22474487f * 0.625f) - 1.375f))) * k.x + k.y)",
		Go: func(a, _, _ []float32, k pointwise.Constants) {
			for i, v := range a {
				v = max(v, darkest)
				r := 1 / v
				a[i] = (v*v/4-0.125-k[2]+r*(darkest/4+r*(r*(darkest*0.625)-1.375)))*k[0] + k[1]
			}
		},
	}
)
