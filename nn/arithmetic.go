package nn

import (
	"github.com/voxcl/voxcl/internal/engine"
)

// arithmetic has the values of the kernel's constants.
type arithmetic int

const (
	add arithmetic = iota
	subtract
	multiply
	divide
)

// combine is the operation that does arithmetic on two tensors.
type combine struct {
	sameBox
	how        arithmetic
	activation Activation
}

// reduce combines tensors from left to right.
func (how arithmetic) reduce(inputs []*tensor) (out *tensor, err error) {
	out, err = inputs[0], sameShape(inputs)
	for i := 1; i < len(inputs) && err == nil; i++ {
		a, b := out.channels, inputs[i].channels
		if a != b && min(a, b) != 1 {
			return nil, engine.Invalidf("branches of %d and %d channels meet", a, b)
		}
		out, err = newTensor(&combine{how: how}, max(a, b), out.shape, out, inputs[i])
	}
	return out, err
}

func (c *combine) run(x executor, in []view, out view) error {
	left, right := in[0], in[1]
	if !x.Go {
		return x.launch("combine", out, out.channels, left.Buffer, left.layoutArg(), right.Buffer, right.layoutArg(),
			out.Buffer, out.layoutArg(), engine.Int(c.how), c.activation.arg())
	}
	return x.eachRow(out, out.channels, func(z, channel, y int) {
		dst := out.row(z, channel, y)
		a, b := left.under(out, z, channel%left.channels, y), right.under(out, z, channel%right.channels, y)
		for i := range dst {
			dst[i] = calculate(c.how, a[i], b[i])
		}
		c.activation.inPlace(dst)
	})
}

func calculate[T float32 | float64](how arithmetic, a, b T) T {
	switch how {
	case add:
		return a + b
	case subtract:
		return a - b
	case multiply:
		return a * b
	}
	return a / b
}
