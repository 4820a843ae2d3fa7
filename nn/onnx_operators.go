package nn

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/onnx"
)

// operator says how an ONNX operator is translated: to a layer if an input is an
// image, and otherwise by working out its result.
type operator struct {
	least, most int    // inputs
	attributes  string // all that are understood
	onImages    func(*call) (*tensor, error)
	onConstants func(*call) *onnx.Tensor
}

const windowAttributes = "auto_pad dilations kernel_shape pads strides "

var operators = map[string]operator{
	"Conv":               {2, 3, windowAttributes + "group", (*call).convolution, nil},
	"ConvTranspose":      {2, 3, windowAttributes + "group output_padding", (*call).convolution, nil},
	"MaxPool":            {1, 1, windowAttributes + "ceil_mode storage_order", (*call).pool, nil},
	"AveragePool":        {1, 1, windowAttributes + "ceil_mode count_include_pad", (*call).pool, nil},
	"BatchNormalization": {5, 5, "epsilon momentum spatial training_mode", (*call).batchNorm, nil},
	"Resize":             {1, 4, resizeAttributes, (*call).resize, nil},
	"Pad":                {1, 4, "mode", (*call).pad, nil},
	"Slice":              {1, 5, "", (*call).crop, (*call).slice},
	"Concat":             {1, math.MaxInt, "axis", (*call).concat, (*call).join},

	"Relu":      {1, 1, "", func(c *call) (*tensor, error) { return c.apply(ReLU()) }, nil},
	"LeakyRelu": {1, 1, "alpha", func(c *call) (*tensor, error) { return c.apply(LeakyReLU(c.floatAttribute("alpha", 0.01))) }, nil},
	"Elu":       {1, 1, "alpha", func(c *call) (*tensor, error) { return c.apply(ELU(c.floatAttribute("alpha", 1))) }, nil},
	"Sigmoid":   {1, 1, "", func(c *call) (*tensor, error) { return c.apply(Sigmoid()) }, nil},
	"Tanh":      {1, 1, "", func(c *call) (*tensor, error) { return c.apply(Tanh()) }, nil},
	"PRelu":     {2, 2, "", (*call).parametricReLU, nil},
	"Clip":      {1, 3, "", (*call).clip, nil},
	"Softmax":   {1, 1, "axis", (*call).softmax, nil},

	"Add": {2, 2, "", add.onImages, add.onConstants},
	"Sub": {2, 2, "", subtract.onImages, subtract.onConstants},
	"Mul": {2, 2, "", multiply.onImages, multiply.onConstants},
	"Div": {2, 2, "", divide.onImages, divide.onConstants},

	"Identity": {1, 1, "", func(c *call) (*tensor, error) { return c.image(0), nil }, func(c *call) *onnx.Tensor { return c.constant(0) }},
	"Dropout":  {1, 3, "ratio seed", (*call).dropout, nil},
	"Cast":     {1, 1, "to saturate", (*call).castImage, (*call).cast},

	"Constant":        {0, 0, "value value_float value_floats value_int value_ints", nil, (*call).literal},
	"ConstantOfShape": {1, 1, "value", nil, (*call).filled},
	"Shape":           {1, 1, "start end", nil, (*call).shape},
	"Gather":          {2, 2, "axis", nil, (*call).gather},
	"Reshape":         {2, 2, "allowzero", nil, (*call).reshape},
	"Squeeze":         {1, 2, "axes", nil, (*call).squeeze},
	"Unsqueeze":       {1, 2, "axes", nil, (*call).unsqueeze},
	"Transpose":       {1, 1, "perm", nil, (*call).transpose},
	"Floor":           {1, 1, "", nil, (*call).floor},
}

// window reads the geometry of a convolution or pooling.
func (c *call) window(size []int) window {
	pads := c.intsAttribute("pads")
	w := window{
		size:     c.perAxis("kernel sizes", size, 1),
		stride:   c.perAxis("strides", c.intsAttribute("strides"), 1),
		dilation: c.perAxis("dilations", c.intsAttribute("dilations"), 1),
		before:   c.perAxis("pads", pads[:len(pads)/2], 0),
		after:    c.perAxis("pads", pads[len(pads)/2:], 0),
	}
	rules := []string{"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}
	if c.Operator == "ConvTranspose" {
		rules = rules[:2]
	}
	rule := c.choice("auto_pad", rules...)
	if rule == "NOTSET" || w.validate() != nil {
		return w
	}
	for axis, n := range c.image(0).shape {
		total := 0
		if rule != "VALID" {
			total = max(w.extent(axis)-1-(n-1)%w.stride[axis], 0)
			if w.stride[axis] > w.extent(axis)+1 {
				// Runtimes disagree on where the windows then lie.
				c.fail(`attribute "auto_pad" is not supported with a stride so much longer than the window`)
			}
		}
		if w.before[axis] = total / 2; rule == "SAME_LOWER" {
			w.before[axis] = total - total/2
		}
		w.after[axis] = total - w.before[axis]
	}
	return w
}

func (c *call) convolution() (*tensor, error) {
	dims, stated := c.constant(1).Dims, c.intsAttribute("kernel_shape")
	if len(dims) != c.model.rank || stated != nil && !slices.Equal(stated, dims[2:]) {
		return nil, errors.New("the shape of its weights does not fit")
	}
	layer := convLayer{
		window: c.window(dims[2:]), channels: dims[0], groups: c.intAttribute("group", 1), weights: c.floats(1), bias: c.floats(2),
		transposed: c.Operator == "ConvTranspose", extra: c.perAxis("output paddings", c.intsAttribute("output_padding"), 0),
	}
	if layer.transposed {
		layer.channels = dims[1] * layer.groups
	}
	return c.apply(layer)
}

func (c *call) pool() (*tensor, error) {
	size := c.intsAttribute("kernel_shape")
	if len(size) == 0 {
		c.fail(`attribute "kernel_shape" is missing`)
	}
	return c.apply(pool{
		window: c.window(size), average: c.Operator == "AveragePool",
		countPadding: c.intAttribute("count_include_pad", 0) != 0, ceil: c.intAttribute("ceil_mode", 0) != 0,
	})
}

func (c *call) batchNorm() (*tensor, error) {
	c.require("training_mode", 0)
	c.require("spatial", 1)
	if len(c.Outputs) > 1 {
		c.fail("it was exported in training mode")
	}
	layer := BatchNorm{Scale: c.floats(1), Bias: c.floats(2), Mean: c.floats(3), Variance: c.floats(4), Epsilon: c.floatAttribute("epsilon", 1e-5)}
	if !c.afford(len(layer.Mean)) {
		return nil, c.err
	}
	p, err := layer.frozen()
	if err != nil {
		return nil, err
	}
	return c.apply(p)
}

func (c *call) dropout() (*tensor, error) {
	if c.scalar(2, 0) != 0 {
		c.fail("it was exported in training mode")
	}
	return c.image(0), nil
}

func (c *call) castImage() (*tensor, error) {
	if to := onnx.Type(c.intAttribute("to", 0)); to != onnx.Float {
		c.fail("casting an image to %v is not supported", to)
	}
	return c.image(0), nil
}

func (c *call) clip() (*tensor, error) {
	least, most := c.scalar(1, math.Inf(-1)), c.scalar(2, math.Inf(1))
	if !(least <= most) {
		c.fail("its range is %v to %v", least, most)
	}
	return c.apply(Activation{actClip, float32(least), float32(most)})
}

func (c *call) softmax() (*tensor, error) {
	// Until opset 13, the sum ran over all later axes too.
	if c.model.Opset < 13 || c.index(c.intAttribute("axis", -1), c.model.rank) != 1 {
		c.fail(`only "axis" = 1, the channels, is supported, from opset 13 on`)
	}
	return c.apply(softmax{})
}

func (c *call) concat() (*tensor, error) {
	if c.index(c.intAttribute("axis", 0), c.model.rank) != 1 {
		c.fail(`only "axis" = 1, the channels, is supported`)
	}
	images := make([]*tensor, len(c.args))
	for i := range images {
		images[i] = c.image(i)
	}
	return concatenate(images)
}

// perChannel turns a constant that is one number, or one for each channel, into a layer.
func (c *call) perChannel(input int, convert func(v float64) factors) rescale {
	t, layer := c.constant(input), rescale{shared: true}
	channelAxis := len(t.Dims) - c.model.rank + 1
	if t.Len() == 0 || channelAxis > 1 || t.Len() > 1 && (channelAxis < 0 || t.Dims[channelAxis] != t.Len()) {
		c.fail("a constant of shape %v is not supported: it must be one number, or one for each channel", t.Dims)
	}
	for i := 0; i < t.Len() && c.afford(1); i++ {
		f := convert(t.At(i))
		if !finite(float32(f.scale)) || !finite(float32(f.shift)) || !finite(float32(f.slope)) {
			c.fail("its constant includes %v", t.At(i))
		}
		layer.factors = append(layer.factors, f)
	}
	return layer
}

func (c *call) parametricReLU() (*tensor, error) {
	layer := c.perChannel(1, func(v float64) factors { return factors{1, 0, v} })
	if len(layer.factors) == 1 {
		return c.apply(LeakyReLU(layer.factors[0].slope))
	}
	return c.apply(layer)
}

func (how arithmetic) onImages(c *call) (*tensor, error) {
	left, right := c.args[0].image, c.args[1].image
	if left != nil && right != nil {
		return how.reduce([]*tensor{left, right})
	}
	constant := 1
	if left == nil {
		constant = 0
	}
	if how == divide && constant == 0 {
		c.fail("dividing a constant by an image is not supported")
	}
	layer := c.perChannel(constant, func(v float64) factors {
		switch {
		case how == subtract && constant == 0:
			return factors{-1, v, 1}
		case how == add || how == subtract:
			return factors{1, calculate(how, 0, v), 1}
		}
		return factors{calculate(how, 1, v), 0, 1}
	})
	if c.err != nil {
		return nil, c.err
	}
	return layer.apply(cmp.Or(left, right))
}
