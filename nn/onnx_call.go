package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/onnx"
)

// mostDerived bounds the numbers that the nodes of a model work out between them,
// beyond its weights.
const mostDerived = 1 << 21

// call is a node with the values of its inputs. Its accessors never fail: they
// note the first error and return something harmless, and evaluate reports it.
type call struct {
	onnx.Node
	model *model
	args  []value
	// exported is the shape of the first input at the model's fixed size, or zero.
	exported  [3]int
	allowance *int // what is left of mostDerived
	err       error
}

func (c *call) bind(values map[string]value) error {
	op := operators[c.Operator]
	if len(c.Inputs) < op.least || len(c.Inputs) > op.most || len(c.Outputs) == 0 {
		return fmt.Errorf("it has %d inputs and %d outputs", len(c.Inputs), len(c.Outputs))
	}
	if _, taken := values[c.Outputs[0]]; taken || c.Outputs[0] == "" {
		return fmt.Errorf("its output cannot be named %.80q", c.Outputs[0])
	}
	for i, name := range c.Inputs {
		v, known := values[name]
		if !known && (name != "" || i < op.least || op.most == math.MaxInt) {
			return fmt.Errorf("its input %.80q is neither a constant nor the first output of an earlier node", name)
		}
		c.args = append(c.args, v)
	}
	return nil
}

func (c *call) evaluate() (v value, err error) {
	op := operators[c.Operator]
	hasImage := slices.ContainsFunc(c.args, func(v value) bool { return v.image != nil })
	switch {
	case op.onImages != nil && (hasImage || op.onConstants == nil):
		v.image, err = op.onImages(c)
	case hasImage && c.Operator != "Shape":
		err = errors.New("it is supported for sizes and constants, but not for images")
	default:
		v.constant = op.onConstants(c)
		v.measured = hasImage || slices.ContainsFunc(c.args, func(v value) bool { return v.measured })
	}
	return v, cmp.Or(c.err, err)
}

func (c *call) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// afford reports whether the node may work out so many numbers.
func (c *call) afford(count int) bool {
	if count < 0 || count > *c.allowance {
		c.fail("the model works out more than %d constants", mostDerived)
		return false
	}
	*c.allowance -= count
	return true
}

// apply is part.apply on the first input, unless something was wrong.
func (c *call) apply(p part) (*tensor, error) {
	in := c.image(0)
	if c.err != nil {
		return nil, c.err
	}
	return p.apply(in)
}

func (c *call) has(input int) bool { return input < len(c.args) && c.args[input] != value{} }

func (c *call) image(input int) *tensor {
	if !c.has(input) || c.args[input].image == nil {
		c.fail("input %d must be an image", input)
		return &tensor{channels: 1, shape: [3]int{1, 1, 1}}
	}
	return c.args[input].image
}

// constant returns an input. One that is left out is empty.
func (c *call) constant(input int) *onnx.Tensor {
	if c.has(input) {
		if constant := c.args[input].constant; constant != nil {
			return constant
		}
		c.fail("input %d must be a constant", input)
	}
	return &onnx.Tensor{Type: onnx.Float, Dims: []int{0}}
}

func (c *call) floats(input int) []float32 {
	t := c.constant(input)
	if !t.Type.IsFloat() {
		c.fail("input %d is %v, not float32", input, t.Type)
	}
	return t.Floats
}

// scalar returns an input that is one number, or otherwise if it is left out.
func (c *call) scalar(input int, otherwise float64) float64 {
	if t := c.constant(input); t.Len() == 1 {
		return t.At(0)
	} else if c.has(input) {
		c.fail("input %d must be one number", input)
	}
	return otherwise
}

// integers returns a short list. Its values are clamped, so that sums and products
// of two cannot overflow.
func (c *call) integers(what string, t *onnx.Tensor) []int {
	const longest, largest = 16, 1 << 30
	if len(t.Floats) > 0 || len(t.Ints) > longest {
		c.fail("%s must be a few integers", what)
		return nil
	}
	list := make([]int, len(t.Ints))
	for i, v := range t.Ints {
		list[i] = int(min(max(v, -largest), largest))
	}
	return list
}

func (c *call) ints(input int) []int {
	return c.integers(fmt.Sprint("input ", input), c.constant(input))
}

// numbers returns an attribute, or nil if there is none.
func (c *call) numbers(name string) *onnx.Tensor {
	a, given := c.Attributes[name]
	if given && (a.Numbers == nil || !a.Numbers.Type.Decoded()) {
		c.fail("attribute %q must be numbers of a supported type", name)
		return nil
	}
	return a.Numbers
}

func (c *call) intsAttribute(name string) []int {
	if t := c.numbers(name); t != nil {
		return c.integers("attribute "+name, t)
	}
	return nil
}

func (c *call) floatAttribute(name string, otherwise float64) float64 {
	t := c.numbers(name)
	if t == nil {
		return otherwise
	}
	if t.Len() != 1 || math.IsNaN(t.At(0)) {
		c.fail("attribute %q must be one number", name)
		return otherwise
	}
	return t.At(0)
}

func (c *call) intAttribute(name string, otherwise int) int {
	return int(min(max(c.floatAttribute(name, float64(otherwise)), math.MinInt32), math.MaxInt32))
}

// require refuses an attribute that has another value than its default.
func (c *call) require(name string, standard int) {
	if v := c.intAttribute(name, standard); v != standard {
		c.fail("attribute %q = %d is not supported", name, v)
	}
}

// choice returns an attribute that is one of the options, by default the first.
func (c *call) choice(name string, options ...string) string {
	a, given := c.Attributes[name]
	switch {
	case given && a.Text == nil:
		c.fail("attribute %q must be text", name)
	case given && !slices.Contains(options, *a.Text):
		c.fail("attribute %q = %.80q is not supported", name, *a.Text)
	case given:
		return *a.Text
	}
	return options[0]
}

// perAxis turns a list with a value for each of the model's spatial axes into Z, Y
// and X. The others, and all if the list is empty, get the standard value.
func (c *call) perAxis(what string, list []int, standard int) [3]int {
	values := [3]int{standard, standard, standard}
	if len(list) == c.model.rank-2 {
		copy(values[3-len(list):], list)
	} else if len(list) > 0 {
		c.fail("the model has %d spatial axes, and %s are given for %d", c.model.rank-2, what, len(list))
	}
	return values
}

// index resolves an axis that may count from the end.
func (c *call) index(axis, rank int) int {
	if axis < -rank || axis >= rank {
		c.fail("axis %d is not one of %d", axis, rank)
		return 0
	}
	return (axis + rank) % rank
}

// axes resolves a list of distinct axes. An empty one means the first count.
func (c *call) axes(list []int, count, rank int) []int {
	if count > rank || len(list) > 0 && len(list) != count {
		c.fail("there are %d values for %d axes", count, cmp.Or(len(list), rank))
		return nil
	}
	axes := make([]int, count)
	for i := range axes {
		if axes[i] = i; len(list) > 0 {
			axes[i] = c.index(list[i], rank)
		}
		if slices.Contains(axes[:i], axes[i]) {
			c.fail("axis %d is named twice", axes[i])
		}
	}
	if c.err != nil {
		return nil
	}
	return axes
}

// dimsOf returns the shape of an image as the model sees it.
func (c *call) dimsOf(t *tensor) []int {
	batch := int(min(max(c.model.Inputs[0].Dims[0], 1), mostLength))
	return append([]int{batch, t.channels}, t.shape[5-c.model.rank:]...)
}
