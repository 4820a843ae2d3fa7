package nn

import (
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/onnx"
)

// Exporters leave behind arithmetic on sizes and small lists, which is done here.
// After an error, results are ignored.

// makeConstant returns the constant whose elements come from at.
func (c *call) makeConstant(t onnx.Type, dims []int, at func(i int) float64) *onnx.Tensor {
	const largestInt = 1 << 62
	out, count := &onnx.Tensor{Type: t, Dims: dims}, c.count(dims)
	if c.err != nil || !c.afford(count) {
		return nil
	}
	for i := range count {
		switch v := at(i); {
		case t.IsFloat():
			out.Floats = append(out.Floats, float32(v))
		case math.IsNaN(v):
			c.fail("an integer is undefined")
		default:
			out.Ints = append(out.Ints, int64(min(max(v, -largestInt), largestInt)))
		}
	}
	return out
}

// count returns the number of elements in a shape.
func (c *call) count(dims []int) int {
	const mostRank = 8
	total, bound := 1, 1.0
	for _, n := range dims {
		if total, bound = total*n, bound*float64(max(n, 1)); n < 0 || bound > math.MaxInt32 || len(dims) > mostRank {
			c.fail("a constant cannot have the shape %v", dims)
			return 0
		}
	}
	return total
}

// rearranged returns a constant whose element at each position is that of t at the
// position that source changes it to.
func (c *call) rearranged(t *onnx.Tensor, dims []int, source func(position []int)) *onnx.Tensor {
	position := make([]int, len(dims))
	return c.makeConstant(t.Type, dims, func(i int) float64 {
		for axis, n := range slices.Backward(dims) {
			position[axis], i = i%n, i/n
		}
		source(position)
		for axis, n := range t.Dims {
			i = i*n + position[axis]
		}
		return t.At(i)
	})
}

func (c *call) withDims(t *onnx.Tensor, dims []int) *onnx.Tensor {
	if c.count(dims) != t.Len() {
		c.fail("a constant of shape %v cannot have the shape %v", t.Dims, dims)
	}
	return &onnx.Tensor{Type: t.Type, Dims: dims, Floats: t.Floats, Ints: t.Ints}
}

func (c *call) literal() *onnx.Tensor {
	if len(c.Attributes) == 1 {
		for name := range c.Attributes {
			return c.numbers(name)
		}
	}
	c.fail("it needs exactly one value")
	return nil
}

func (c *call) filled() *onnx.Tensor {
	t, value := onnx.Float, c.floatAttribute("value", 0)
	if given := c.numbers("value"); given != nil {
		t = given.Type
	}
	return c.makeConstant(t, c.ints(0), func(int) float64 { return value })
}

func (c *call) shape() *onnx.Tensor {
	var dims []int
	if image := c.args[0].image; image != nil {
		dims = c.dimsOf(image)
	} else {
		dims = c.constant(0).Dims
	}
	first, count := cut{start: c.intAttribute("start", 0), end: c.intAttribute("end", len(dims)), step: 1}.of(len(dims))
	return c.makeConstant(onnx.Int64, []int{count}, func(i int) float64 { return float64(dims[first+i]) })
}

func (c *call) gather() *onnx.Tensor {
	list, indexes := c.constant(0), c.ints(1)
	if len(list.Dims) != 1 || c.index(c.intAttribute("axis", 0), 1) != 0 {
		c.fail("it is supported only for a list")
	}
	for i, index := range indexes {
		indexes[i] = c.index(index, list.Len())
	}
	return c.makeConstant(list.Type, c.constant(1).Dims, func(i int) float64 { return list.At(indexes[i]) })
}

func (c *call) reshape() *onnx.Tensor {
	t, dims := c.constant(0), c.ints(1)
	for axis, n := range dims {
		if n == 0 && axis < len(t.Dims) && c.intAttribute("allowzero", 0) == 0 {
			dims[axis] = t.Dims[axis]
		}
	}
	if free := slices.Index(dims, -1); free >= 0 {
		dims[free] = 1
		dims[free] = t.Len() / max(c.count(dims), 1)
	}
	return c.withDims(t, dims)
}

// squeezedAxes were an attribute until opset 13.
func (c *call) squeezedAxes() []int { return append(c.intsAttribute("axes"), c.ints(1)...) }

func (c *call) squeeze() *onnx.Tensor {
	t, named := c.constant(0), c.squeezedAxes()
	axes := c.axes(named, len(named), len(t.Dims))
	var dims []int
	for axis, n := range t.Dims {
		if n != 1 || len(axes) > 0 && !slices.Contains(axes, axis) {
			dims = append(dims, n)
		}
	}
	return c.withDims(t, dims)
}

func (c *call) unsqueeze() *onnx.Tensor {
	t, named := c.constant(0), c.squeezedAxes()
	dims := slices.Clone(t.Dims)
	for _, axis := range slices.Sorted(slices.Values(c.axes(named, len(named), len(t.Dims)+len(named)))) {
		dims = slices.Insert(dims, axis, 1)
	}
	return c.withDims(t, dims)
}

func (c *call) transpose() *onnx.Tensor {
	t, named := c.constant(0), c.intsAttribute("perm")
	order := c.axes(named, len(t.Dims), len(t.Dims))
	if len(named) == 0 {
		slices.Reverse(order)
	}
	dims := make([]int, len(order))
	for i, axis := range order {
		dims[i] = t.Dims[axis]
	}
	return c.rearranged(t, dims, func(position []int) {
		for i, index := range slices.Clone(position) {
			position[order[i]] = index
		}
	})
}

func (c *call) slice() *onnx.Tensor {
	t := c.constant(0)
	cuts, dims := c.cuts(len(t.Dims)), slices.Clone(t.Dims)
	for i, k := range cuts {
		cuts[i].start, dims[k.axis] = k.of(t.Dims[k.axis])
	}
	return c.rearranged(t, dims, func(position []int) {
		for _, k := range cuts {
			position[k.axis] = k.start + position[k.axis]*k.step
		}
	})
}

func (c *call) join() *onnx.Tensor {
	var elements []float64
	for i := range c.args {
		list := c.constant(i)
		if len(list.Dims) != 1 || c.index(c.intAttribute("axis", 0), 1) != 0 {
			c.fail("it is supported only for images and lists")
		}
		for k := 0; k < list.Len() && c.afford(1); k++ {
			elements = append(elements, list.At(k))
		}
	}
	return c.makeConstant(c.constant(0).Type, []int{len(elements)}, func(i int) float64 { return elements[i] })
}

func (c *call) cast() *onnx.Tensor {
	t, to := c.constant(0), onnx.Type(c.intAttribute("to", 0))
	if !to.Decoded() || to == onnx.Bool {
		c.fail("casting to %v is not supported", to)
	}
	return c.makeConstant(to, t.Dims, t.At)
}

func (c *call) floor() *onnx.Tensor {
	t := c.constant(0)
	return c.makeConstant(t.Type, t.Dims, func(i int) float64 { return math.Floor(t.At(i)) })
}

func (how arithmetic) onConstants(c *call) *onnx.Tensor {
	a, b := c.constant(0), c.constant(1)
	larger, smaller := a, b
	if len(b.Dims) > len(a.Dims) || len(b.Dims) == len(a.Dims) && a.Len() == 1 {
		larger, smaller = b, a
	}
	if smaller.Len() != 1 && !slices.Equal(a.Dims, b.Dims) {
		c.fail("combining constants of shapes %v and %v is not supported", a.Dims, b.Dims)
	}
	return c.makeConstant(a.Type, larger.Dims, func(i int) float64 { return calculate(how, a.At(i%a.Len()), b.At(i%b.Len())) })
}
