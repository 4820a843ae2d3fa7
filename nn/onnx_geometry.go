package nn

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// The last three have no effect in the modes that are supported.
const resizeAttributes = "antialias axes coordinate_transformation_mode keep_aspect_ratio_policy mode nearest_mode " +
	"cubic_coeff_a exclude_outside extrapolation_value"

var roundings = map[string]func(float64) float64{
	"round_prefer_floor": func(v float64) float64 { return math.Ceil(v - 0.5) },
	"round_prefer_ceil":  func(v float64) float64 { return math.Floor(v + 0.5) },
	"floor":              math.Floor,
	"ceil":               math.Ceil,
}

func (c *call) resize() (*tensor, error) {
	if c.model.Opset < 11 {
		c.fail("it is supported from opset 11 on")
	}
	c.require("antialias", 0)
	c.choice("keep_aspect_ratio_policy", "stretch")
	transform := c.choice("coordinate_transformation_mode", "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")
	round := roundings[c.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")]
	if c.choice("mode", "nearest", "linear") == "linear" {
		round = nil
	}
	in := c.image(0)
	shape, scales := c.resized(in)
	var op resample
	for axis, n := range in.shape {
		op.axes[axis] = border{length: n, edge: volume.Nearest}
		if scales[axis] != 1 {
			op.axes[axis] = zoom{n, resizePosition(transform, n, shape[axis], scales[axis]), round}
		}
	}
	return newTensor(op, in.channels, shape, in)
}

// resized returns the output shape of a Resize, and its factors.
func (c *call) resized(in *tensor) (shape [3]int, scales [3]float32) {
	shape, scales = in.shape, [3]float32{1, 1, 1}
	factors, sizes, named := c.floats(2), c.ints(3), c.intsAttribute("axes")
	count := len(factors) + len(sizes)
	if count == 0 || len(factors) > 0 && len(sizes) > 0 || len(named) == 0 && count != c.model.rank {
		c.fail("it needs either a scale or a size for each axis")
	}
	for i, index := range c.axes(named, count, c.model.rank) {
		if index < 2 {
			if len(sizes) > 0 && sizes[i] != c.dimsOf(in)[index] || len(factors) > 0 && factors[i] != 1 {
				c.fail("resizing the batch or the channels is not supported")
			}
			continue
		}
		axis := c.model.axisOf(index)
		n := in.shape[axis]
		switch {
		case len(factors) > 0:
			scales[axis] = factors[i]
			if shape[axis] = int(min(factors[i]*float32(n), 2*mostLength)); !(factors[i] > 0) {
				c.fail("it has a scale of %v", factors[i])
			}
			continue
		case c.args[3].measured:
			shape[axis] = sizes[i]
		case c.exported[axis] > 0:
			shape[axis] = sizes[i] * n / c.exported[axis]
		default:
			c.fail("resizing every image to the same size is not supported")
		}
		scales[axis] = float32(shape[axis]) / float32(n)
	}
	return shape, scales
}

// resizePosition works in float32, as PyTorch and ONNX Runtime do: it decides which
// sample is nearest.
func resizePosition(transform string, in, out int, scale float32) func(int) float64 {
	switch {
	case transform == "asymmetric":
		return func(i int) float64 { return float64(float32(i) / scale) }
	case out == 1 && transform != "half_pixel":
		return func(int) float64 { return 0 }
	case transform == "align_corners":
		return func(i int) float64 { return float64(float32(i) * float32(in-1) / float32(out-1)) }
	}
	return func(i int) float64 { return float64((float32(i)+0.5)/scale - 0.5) }
}

var padModes = map[string]volume.Edge{"constant": volume.Constant, "reflect": volume.Mirror, "edge": volume.Nearest, "wrap": volume.Wrap}

func (c *call) pad() (*tensor, error) {
	amounts, named := c.ints(1), c.ints(3)
	count := cmp.Or(len(named), c.model.rank)
	if len(amounts) != 2*count {
		c.fail("it has %d amounts for %d axes", len(amounts), count)
	}
	var before, after [3]int
	for i, index := range c.axes(named, count, c.model.rank) {
		if index >= 2 {
			before[c.model.axisOf(index)], after[c.model.axisOf(index)] = amounts[i], amounts[count+i]
		} else if amounts[i] != 0 || amounts[count+i] != 0 {
			c.fail("padding the batch or the channels is not supported")
		}
	}
	edge := padModes[c.choice("mode", "constant", "reflect", "edge", "wrap")]
	if err := cmp.Or(within("padding", before, -mostReach, mostReach), within("padding", after, -mostReach, mostReach)); err != nil {
		return nil, err
	}
	// What negative amounts cut off is not there to be reflected.
	var cutBefore, cutAfter [3]int
	for axis := range before {
		cutBefore[axis], before[axis] = min(before[axis], 0), max(before[axis], 0)
		cutAfter[axis], after[axis] = min(after[axis], 0), max(after[axis], 0)
	}
	kept, err := pad(c.image(0), cutBefore, cutAfter, volume.Constant, 0)
	if err != nil {
		return nil, err
	}
	return pad(kept, before, after, edge, float32(c.scalar(2, 0)))
}

// cut is what a Slice keeps of one axis, as it is given.
type cut struct{ axis, start, end, step int }

func (c *call) cuts(rank int) (cuts []cut) {
	starts, ends, steps := c.ints(1), c.ints(2), c.ints(4)
	if len(ends) != len(starts) || len(steps) > 0 && len(steps) != len(starts) {
		c.fail("its starts, ends and steps differ in number")
	}
	for i, axis := range c.axes(c.ints(3), len(starts), rank) {
		step := 1
		if len(steps) > 0 {
			step = steps[i]
		}
		if step == 0 {
			c.fail("it has a step of 0")
			return nil
		}
		cuts = append(cuts, cut{axis, starts[i], ends[i], step})
	}
	return cuts
}

// of returns the first index and the number that are kept of n.
func (k cut) of(n int) (first, count int) {
	clamp := func(i, least, most int) int {
		if i < 0 {
			i += n
		}
		return min(max(i, least), most)
	}
	if k.step > 0 {
		first = clamp(k.start, 0, n)
		return first, engine.CeilDiv(max(clamp(k.end, 0, n)-first, 0), k.step)
	}
	first = clamp(k.start, 0, n-1)
	return first, engine.CeilDiv(max(first-clamp(k.end, -1, n-1), 0), -k.step)
}

// crop is a Slice of an image.
func (c *call) crop() (out *tensor, err error) {
	out = c.image(0)
	var before, after [3]int
	for _, k := range c.cuts(c.model.rank) {
		n := c.dimsOf(out)[k.axis]
		axis := c.model.axisOf(k.axis)
		if k.axis >= 2 && !c.args[1].measured && !c.args[2].measured {
			// At another size than the exported one, the same margins are cut off.
			n = cmp.Or(c.exported[axis], n)
		}
		first, count := k.of(n)
		switch {
		case k.step != 1:
			c.fail("a step of %d through an image is not supported", k.step)
		case k.axis >= 2:
			before[axis], after[axis] = -first, first+count-n
		case k.axis == 1:
			if out, err = selectChannels(out, first, count); err != nil {
				return nil, err
			}
		case count != n:
			c.fail("slicing the batch is not supported")
		}
	}
	return pad(out, before, after, volume.Constant, 0)
}
