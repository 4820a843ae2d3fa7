package nn

import (
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
)

// convolution is the operation of a [convLayer].
type convolution struct {
	convLayer
	inputs, outputs int // channels in a group
	// folded holds the scalings of the output that were folded into the weights.
	folded     [][]factors
	activation Activation

	// Set by pack:
	axes   [3][]line
	passes []pass
	block  int // output channels that are made together
}

// pass is one launch of the kernel: a line along each axis.
type pass struct {
	lines        [3]line
	tapsY, tapsX int // in a patch
	weights      int // where its own start
}

func (p pass) size() [3]int {
	return [3]int{len(p.lines[engine.Z].taps), len(p.lines[engine.Y].taps), len(p.lines[engine.X].taps)}
}

func (c *convolution) need(axis, lo, hi int) (first, end int) {
	first, end = math.MaxInt32, 0
	for _, l := range c.axes[axis] {
		if j, count := l.outputs(lo, hi); count > 0 && len(l.taps) > 0 {
			first = min(first, l.origin+j*l.stride)
			end = max(end, l.origin+(j+count-1)*l.stride+(len(l.taps)-1)*l.dilation+1)
		}
	}
	return first, end
}

// parameters bounds the floats that pack appends, but for rounding up to blocks.
func (c *convolution) parameters() int {
	if c.transposed {
		return len(c.weights) + c.channels*engine.ShapeOf(c.stride).Len()
	}
	return len(c.weights) + c.channels
}

// blockFor returns how many of a group's output channels are made together: as
// many as the registers hold.
func blockFor(outputs int, traits engine.Traits) int {
	switch {
	case outputs < 3:
		return 1
	case !traits.GPU && traits.VectorWidth < 16:
		return 4
	case traits.NVIDIA && outputs > 8:
		return 16
	}
	return 8
}

func (c *convolution) pack(weights []float32, traits engine.Traits) []float32 {
	c.block = blockFor(c.outputs, traits)
	for axis := range c.axes {
		c.axes[axis] = c.lines(axis)
	}
	for _, z := range c.axes[engine.Z] {
		for _, y := range c.axes[engine.Y] {
			for _, x := range c.axes[engine.X] {
				p := pass{lines: [3]line{z, y, x}, tapsY: 1, tapsX: 1, weights: len(weights)}
				if n := len(y.taps); !traits.Go && y.stride == 1 && y.dilation == 1 && (n == 3 || n == 5 || n == 7) {
					p.tapsY = n
				}
				if p.tapsY == 3 && len(x.taps) == 3 && x.dilation == 1 {
					p.tapsX = 3
				}
				c.passes, weights = append(c.passes, p), c.packPass(weights, p)
			}
		}
	}
	return weights
}

// packPass appends the weights of a pass in the order that nn_conv.cl describes.
func (c *convolution) packPass(weights []float32, p pass) []float32 {
	volume := engine.ShapeOf(c.size).Len()
	var order [][2]int // an input channel and a place in its kernel
	for _, z := range p.lines[engine.Z].taps {
		for ys := range slices.Chunk(p.lines[engine.Y].taps, p.tapsY) {
			for xs := range slices.Chunk(p.lines[engine.X].taps, p.tapsX) {
				for input := range c.inputs {
					for _, x := range xs {
						for _, y := range ys {
							order = append(order, [2]int{input, (z*c.size[engine.Y]+y)*c.size[engine.X] + x})
						}
					}
				}
			}
		}
	}
	for group := range c.groups {
		for first := 0; first < c.outputs; first += c.block {
			start := len(weights)
			weights = append(weights, make([]float32, (1+len(order))*c.block)...)
			for output := first; output < min(first+c.block, c.outputs); output++ {
				channel, own := group*c.outputs+output, weights[start+output-first:]
				scale, bias := c.scaleAndBias(channel)
				own[0] = float32(bias)
				for i, tap := range order {
					kernel := channel*c.inputs + tap[0]
					if c.transposed {
						kernel = (group*c.inputs+tap[0])*c.outputs + output
					}
					own[(1+i)*c.block] = float32(scale * float64(c.weights[kernel*volume+tap[1]]))
				}
			}
		}
	}
	return weights
}

func (c *convolution) scaleAndBias(channel int) (scale, bias float64) {
	if scale = 1; len(c.bias) > 0 {
		bias = float64(c.bias[channel])
	}
	for _, list := range c.folded {
		f := list[channel%len(list)]
		scale, bias = scale*f.scale, bias*f.scale+f.shift
	}
	return scale, bias
}

// placement is a pass on one tile, as the kernel's Pass describes it.
type placement struct{ count, size, stride, dilation, from, to, step [3]int }

func (p pass) place(in, out view) placement {
	at := placement{size: p.size()}
	for axis, l := range p.lines {
		j, count := l.outputs(out.min[axis], out.min[axis]+out.size[axis])
		at.count[axis], at.stride[axis], at.dilation[axis], at.step[axis] = count, l.stride, l.dilation, l.step
		at.from[axis], at.to[axis] = l.origin+j*l.stride-in.min[axis], l.phase+j*l.step-out.min[axis]
	}
	return at
}

func (c *convolution) run(x executor, in []view, out view) error {
	for _, p := range c.passes {
		at, run := p.place(in[0], out), c.launch
		if slices.Contains(at.count[:], 0) {
			continue
		}
		if x.Go {
			run = c.runGo
		}
		if err := run(x, p, at, in[0], out); err != nil {
			return err
		}
	}
	return nil
}

func (c *convolution) launch(x executor, p pass, at placement, in, out view) error {
	program := engine.NewProgram("nn_common.cl", "nn_conv.cl").Flag("GPU", x.GPU).
		Int("BLOCK", c.block).Int("TAPS_Y", p.tapsY).Int("TAPS_X", p.tapsX)
	lanes, rows, group := x.VectorWidth, 3, 16
	if x.GPU {
		lanes, rows, group = 1, 4, min(x.MaxGroup, 128)
	}
	items := at.count[engine.Z] * engine.CeilDiv(at.count[engine.Y], rows) * engine.CeilDiv(at.count[engine.X], lanes)
	grid := engine.Grid{Items: [3]int{items, c.groups * engine.CeilDiv(c.outputs, c.block)}, Group: [3]int{group}}
	fields := slices.Concat(in.layout(), out.layout(), ints(at.count, at.size, at.stride, at.dilation, at.from, at.to, at.step),
		[]int32{int32(c.inputs), int32(c.outputs), int32(p.weights)})
	return x.Launch(program.Int("ROWS", rows).Int("GROUP", group), "convolve", grid,
		in.Buffer, out.Buffer, x.weights, engine.Values(fields...), c.activation.arg())
}
