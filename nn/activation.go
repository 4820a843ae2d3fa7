package nn

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
)

// Activation is a function of each sample. It is a [Layer], and costs nothing after
// a convolution, a sum or a product. The zero Activation changes nothing. All of
// them pass NaN on.
type Activation struct {
	kind activationKind
	a, b float32
}

// activationKind has the values of the kernels' ACT constants.
type activationKind int32

const (
	actNone activationKind = iota
	actLeaky
	actClip
	actELU
	actSigmoid
	actTanh
)

// ReLU returns max(v, 0).
func ReLU() Activation { return Activation{actClip, 0, float32(math.Inf(1))} }

// LeakyReLU returns the function that multiplies negative samples by slope.
func LeakyReLU(slope float64) Activation { return Activation{kind: actLeaky, a: float32(slope)} }

// ELU returns the function that turns negative samples into alpha·(exp(v) − 1).
func ELU(alpha float64) Activation { return Activation{kind: actELU, a: float32(alpha)} }

// Sigmoid returns 1/(1 + exp(−v)).
func Sigmoid() Activation { return Activation{kind: actSigmoid} }

// Tanh returns the hyperbolic tangent.
func Tanh() Activation { return Activation{kind: actTanh} }

func (a Activation) apply(in *tensor) (*tensor, error) {
	if a.kind != actClip && !finite(a.a) {
		return nil, engine.Invalidf("the activation's parameter is %v", a.a)
	}
	return newTensor(&pointwise{activation: a}, in.channels, in.shape, in)
}

func (a Activation) frozen() (part, error) { return a, nil }

func (a Activation) arg() engine.Value {
	return engine.Values(uint32(a.kind), math.Float32bits(a.a), math.Float32bits(a.b))
}

// inPlace is the Go twin of the kernels' activate.
func (a Activation) inPlace(row []float32) {
	switch a.kind {
	case actLeaky:
		for i, v := range row {
			row[i] = max(v, 0) + min(v, 0)*a.a
		}
	case actClip:
		for i, v := range row {
			row[i] = min(max(v, a.a), a.b)
		}
	case actELU:
		for i, v := range row {
			if v < 0 {
				row[i] = a.a * float32(math.Expm1(float64(v)))
			}
		}
	case actSigmoid:
		for i, v := range row {
			row[i] = float32(1 / (1 + math.Exp(-float64(v))))
		}
	case actTanh:
		for i, v := range row {
			row[i] = float32(math.Tanh(float64(v)))
		}
	}
}

func finite(v float32) bool { return math.Abs(float64(v)) <= math.MaxFloat32 }

// checkFinite refuses parameters that would turn the whole image into NaN.
func checkFinite(what string, lists ...[]float32) error {
	for _, list := range lists {
		for _, v := range list {
			if !finite(v) {
				return engine.Invalidf("%s include %v", what, v)
			}
		}
	}
	return nil
}
