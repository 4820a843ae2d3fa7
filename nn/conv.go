package nn

import (
	"cmp"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Conv is a convolution as neural networks mean it: a correlation of all input
// channels with a kernel for each output channel. It matches PyTorch's Conv3d, and
// with Size.Z = 1 Conv2d on each plane.
type Conv struct {
	// Channels is the number of output channels.
	Channels int
	// Size is the kernel's.
	Size volume.Shape
	// Weights is ordered [output channel][input channel of its group][Z][Y][X].
	Weights []float32
	// Bias is nil, or has a value for each output channel.
	Bias []float32
	// Stride and Dilation are 1 along an axis where they are 0.
	Stride, Dilation volume.Shape
	// Padding is the number of zeros added at both ends of each axis.
	Padding volume.Shape
	// Groups cuts the input and output channels into that many independent sets.
	// Zero means 1.
	Groups int
	_      [0]func()
}

// ConvTranspose is a transposed convolution, as PyTorch's ConvTranspose3d: each
// input voxel adds a copy of the kernel to an output that is Stride times finer.
// Fields without a comment are as in [Conv].
type ConvTranspose struct {
	Channels int
	Size     volume.Shape
	// Weights is ordered [input channel][output channel of its group][Z][Y][X].
	Weights          []float32
	Bias             []float32
	Stride, Dilation volume.Shape
	// Padding is cut from both ends of the output, and OutputPadding is then added
	// to the far end.
	Padding, OutputPadding volume.Shape
	Groups                 int
	_                      [0]func()
}

func (c Conv) frozen() (part, error) {
	return convLayer{
		window:   windowOf(c.Size, c.Stride, c.Dilation, c.Padding),
		channels: c.Channels, groups: cmp.Or(c.Groups, 1),
		weights: slices.Clone(c.Weights), bias: slices.Clone(c.Bias),
	}, checkFinite("the weights", c.Weights, c.Bias)
}

func (c ConvTranspose) frozen() (part, error) {
	return convLayer{
		window:   windowOf(c.Size, c.Stride, c.Dilation, c.Padding),
		channels: c.Channels, groups: cmp.Or(c.Groups, 1),
		weights: slices.Clone(c.Weights), bias: slices.Clone(c.Bias),
		transposed: true, extra: engine.Axes(c.OutputPadding),
	}, checkFinite("the weights", c.Weights, c.Bias)
}

// window is the geometry that convolutions and pooling share.
type window struct{ size, stride, dilation, before, after [3]int }

func windowOf(size, stride, dilation, padding volume.Shape) window {
	return window{engine.Axes(size), orOnes(stride), orOnes(dilation), engine.Axes(padding), engine.Axes(padding)}
}

func orOnes(s volume.Shape) [3]int { return [3]int{cmp.Or(s.Z, 1), cmp.Or(s.Y, 1), cmp.Or(s.X, 1)} }

func (w window) validate() error {
	return cmp.Or(
		within("kernel size", w.size, 1, mostReach), within("stride", w.stride, 1, mostStride),
		within("dilation", w.dilation, 1, mostReach),
		within("padding", w.before, 0, mostReach), within("padding", w.after, 0, mostReach))
}

func within(what string, values [3]int, least, most int) error {
	if slices.Min(values[:]) < least || slices.Max(values[:]) > most {
		return engine.Invalidf("the %s, %v, is outside %d to %d", what, engine.ShapeOf(values), least, most)
	}
	return nil
}

// extent is the length that the window covers.
func (w window) extent(axis int) int { return (w.size[axis]-1)*w.dilation[axis] + 1 }

// positions counts the windows that fit n samples and their padding.
func (w window) positions(axis, n int) int {
	return floorDiv(n+w.before[axis]+w.after[axis]-w.extent(axis), w.stride[axis]) + 1
}

func floorDiv(a, b int) int { return (a - engine.Mod(a, b)) / b }

// convLayer is a convolution of either kind.
type convLayer struct {
	window
	channels, groups int
	weights, bias    []float32
	transposed       bool
	extra            [3]int // at the far end of a transposed convolution's output
}

func (c convLayer) validate(inputs int) error {
	const mostPhases = 512
	if err := cmp.Or(c.window.validate(), within("output padding", c.extra, 0, mostReach)); err != nil {
		return err
	}
	switch {
	case c.channels < 1 || c.channels > mostChannels:
		return engine.Invalidf("%d output channels are outside 1 to %d", c.channels, mostChannels)
	case c.groups < 1 || inputs%c.groups != 0 || c.channels%c.groups != 0:
		return engine.Invalidf("%d groups do not divide %d input and %d output channels", c.groups, inputs, c.channels)
	case float64(len(c.weights)) != float64(c.channels)*float64(inputs/c.groups)*float64(engine.ShapeOf(c.size).Len()):
		return engine.Invalidf("%d weights do not fit %d×%d kernels of %v", len(c.weights), c.channels, inputs/c.groups, engine.ShapeOf(c.size))
	case len(c.bias) != 0 && len(c.bias) != c.channels:
		return engine.Invalidf("there are %d biases for %d channels", len(c.bias), c.channels)
	case c.transposed && engine.ShapeOf(c.stride).Len() > mostPhases:
		return engine.Invalidf("the stride, %v, enlarges the image more than %d times", engine.ShapeOf(c.stride), mostPhases)
	}
	return nil
}

func (c convLayer) apply(in *tensor) (*tensor, error) {
	if err := c.validate(in.channels); err != nil {
		return nil, err
	}
	var shape [3]int
	for axis, n := range in.shape {
		shape[axis] = c.positions(axis, n)
		if c.transposed {
			shape[axis] = (n-1)*c.stride[axis] + c.extent(axis) - c.before[axis] - c.after[axis] + c.extra[axis]
		}
	}
	return newTensor(&convolution{convLayer: c, inputs: in.channels / c.groups, outputs: c.channels / c.groups}, c.channels, shape, in)
}

// line is a correlation along one axis. Its output j lies at phase + j*step, and
// multiplies the input at origin + j*stride + k*dilation by the kernel's taps[k].
type line struct {
	taps                                  []int
	phase, step, origin, stride, dilation int
}

// lines returns the correlations that together make all outputs along an axis. A
// transposed convolution has one for each position within its stride, so that no
// work goes into the zeros between its inputs.
func (c convLayer) lines(axis int) []line {
	size, stride, dilation, before := c.size[axis], c.stride[axis], c.dilation[axis], c.before[axis]
	if !c.transposed {
		taps := make([]int, size)
		for k := range taps {
			taps[k] = k
		}
		return []line{{taps: taps, step: 1, origin: -before, stride: stride, dilation: dilation}}
	}
	lines := make([]line, stride)
	for phase := range lines {
		l := line{phase: phase, step: stride, stride: 1, dilation: 1}
		for k := size - 1; k >= 0; k-- {
			offset := phase + before - k*dilation
			if offset%stride != 0 {
				continue
			}
			switch l.taps = append(l.taps, k); len(l.taps) {
			case 1:
				l.origin = offset / stride
			case 2:
				l.dilation = offset/stride - l.origin
			}
		}
		lines[phase] = l
	}
	return lines
}

// outputs returns the first j whose output lies from lo up to hi, and how many do.
func (l line) outputs(lo, hi int) (first, count int) {
	first = engine.CeilDiv(lo-l.phase, l.step)
	return first, engine.CeilDiv(hi-l.phase, l.step) - first
}
