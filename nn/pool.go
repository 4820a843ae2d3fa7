package nn

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// MaxPool takes the largest sample of each window, channel by channel.
type MaxPool struct {
	Size volume.Shape
	// Stride is Size along an axis where it is 0.
	Stride volume.Shape
	// Padding moves the first and last windows that far outside. It is less than Size.
	Padding volume.Shape
	_       [0]func()
}

// AveragePool takes the mean of each window, channel by channel. Fields without a
// comment are as in [MaxPool].
type AveragePool struct {
	Size, Stride, Padding volume.Shape
	// ExcludePadding leaves the padding out of the mean. Otherwise it counts as
	// zeros, as in PyTorch.
	ExcludePadding bool
	_              [0]func()
}

func (m MaxPool) frozen() (part, error) {
	w := poolWindow(m.Size, m.Stride, m.Padding)
	return pool{window: w}, w.validate()
}

func (a AveragePool) frozen() (part, error) {
	w := poolWindow(a.Size, a.Stride, a.Padding)
	return pool{window: w, average: true, countPadding: !a.ExcludePadding}, w.validate()
}

func poolWindow(size, stride, padding volume.Shape) window {
	stride = volume.Shape{Z: cmp.Or(stride.Z, size.Z), Y: cmp.Or(stride.Y, size.Y), X: cmp.Or(stride.X, size.X)}
	return windowOf(size, stride, volume.Shape{}, padding)
}

// pool is both the layer and its operation.
type pool struct {
	window
	average, countPadding bool
	// ceil adds a last window that reaches past the padding, if samples are left.
	ceil  bool
	input [3]int // set by apply
}

func (p pool) apply(in *tensor) (*tensor, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	var shape [3]int
	for axis, n := range in.shape {
		if max(p.before[axis], p.after[axis]) >= p.size[axis] {
			return nil, engine.Invalidf("the padding along %s is not less than the window", engine.AxisNames[axis])
		}
		if p.size[axis] > 1 && n < p.dilation[axis] {
			return nil, &sizeError{axis, "the image could fall between the taps of a window"}
		}
		shape[axis] = p.positions(axis, n)
		if p.ceil {
			startInside := engine.CeilDiv(n+p.before[axis], p.stride[axis])
			shape[axis] = min(p.positions(axis, n+p.stride[axis]-1), startInside)
		}
	}
	p.input = in.shape
	return newTensor(p, in.channels, shape, in)
}

func (p pool) need(axis, lo, hi int) (first, end int) {
	return lo*p.stride[axis] - p.before[axis], (hi-1)*p.stride[axis] - p.before[axis] + p.extent(axis)
}

// span is the kernel's Span.
type span struct{ first, count, divisor int32 }

func (p pool) tableBytes() int64 { return 12 }

func (p pool) spanOf(axis, output int, in view) span {
	start, dilation := output*p.stride[axis]-p.before[axis], p.dilation[axis]
	tapsBefore := func(position int) int { return min(engine.CeilDiv(max(position-start, 0), dilation), p.size[axis]) }
	skipped := tapsBefore(0)
	s := span{first: int32(start + skipped*dilation - in.min[axis]), count: int32(tapsBefore(p.input[axis]) - skipped)}
	if s.divisor = s.count; p.countPadding {
		s.divisor = int32(tapsBefore(p.input[axis] + p.after[axis]))
	}
	return s
}

func (p pool) run(x executor, inputs []view, out view) error {
	in := inputs[0]
	var spans [3][]span
	var table []int32
	for axis, n := range out.size {
		for i := range n {
			s := p.spanOf(axis, out.min[axis]+i, in)
			spans[axis], table = append(spans[axis], s), append(table, s.first, s.count, s.divisor)
		}
	}
	if x.Go {
		return x.eachRow(out, out.channels, func(z, c, y int) {
			p.row(out.row(z, c, y), in, c, spans[engine.Z][z], spans[engine.Y][y], spans[engine.X])
		})
	}
	buffer, err := engine.Table(x.Exec, table)
	if err != nil {
		return err
	}
	var average engine.Int
	if p.average {
		average = 1
	}
	return x.launch("pool", out, out.channels, in.Buffer, in.layoutArg(), out.Buffer, out.layoutArg(),
		buffer, engine.Values(ints(p.dilation)...), average)
}

func (p pool) row(dst []float32, in view, channel int, z, y span, xs []span) {
	if clear(dst); !p.average {
		fill(dst, float32(math.Inf(-1)))
	}
	for kz := range int(z.count) {
		for ky := range int(y.count) {
			src := in.row(int(z.first)+kz*p.dilation[engine.Z], channel, int(y.first)+ky*p.dilation[engine.Y])
			for i, x := range xs {
				for kx := range int(x.count) {
					if v := src[int(x.first)+kx*p.dilation[engine.X]]; p.average {
						dst[i] += v
					} else {
						dst[i] = max(dst[i], v)
					}
				}
			}
		}
	}
	if p.average {
		for i, x := range xs {
			dst[i] /= float32(z.divisor) * float32(y.divisor) * float32(x.divisor)
		}
	}
}
