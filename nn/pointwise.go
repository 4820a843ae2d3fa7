package nn

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
)

// BatchNorm is batch normalisation with the statistics from training:
// (v − Mean)/√(Variance + Epsilon)·Scale + Bias. After a convolution it is folded
// into the weights.
type BatchNorm struct {
	// Each has a value for every channel. A nil Scale means 1, and a nil Bias 0.
	Mean, Variance, Scale, Bias []float32
	// Epsilon is taken literally. PyTorch's default is 1e-5.
	Epsilon float64
	_       [0]func()
}

func (b BatchNorm) frozen() (part, error) {
	n := len(b.Mean)
	if n == 0 || len(b.Variance) != n || b.Scale != nil && len(b.Scale) != n || b.Bias != nil && len(b.Bias) != n {
		return nil, engine.Invalidf("there are %d means, %d variances, %d scales and %d biases", n, len(b.Variance), len(b.Scale), len(b.Bias))
	}
	list := make([]factors, n)
	for c := range list {
		f := factors{scale: 1 / math.Sqrt(float64(b.Variance[c])+b.Epsilon), slope: 1}
		if b.Scale != nil {
			f.scale *= float64(b.Scale[c])
		}
		if f.shift = -float64(b.Mean[c]) * f.scale; b.Bias != nil {
			f.shift += float64(b.Bias[c])
		}
		if !finite(float32(f.scale)) || !finite(float32(f.shift)) {
			return nil, engine.Invalidf("the normalisation of channel %d is not finite", c)
		}
		list[c] = f
	}
	return rescale{factors: list}, nil
}

// factors turn v into v*scale + shift, and multiply that by slope if it is negative.
type factors struct{ scale, shift, slope float64 }

// rescale is the layer that applies factors to each channel.
type rescale struct {
	factors []factors
	shared  bool // one entry may serve all channels
}

func (r rescale) apply(in *tensor) (*tensor, error) {
	if n := len(r.factors); n != in.channels && (!r.shared || n != 1) {
		return nil, engine.Invalidf("there are parameters for %d channels, and the input has %d", n, in.channels)
	}
	return newTensor(&pointwise{factors: r.factors, channels: in.channels}, in.channels, in.shape, in)
}

// pointwise applies factors, if any, and an activation. With several inputs it
// concatenates their channels.
type pointwise struct {
	sameBox
	factors    []factors // for one channel or all
	channels   int       // that there are factors for, once packed
	skip       int       // channels of the input that are passed over
	activation Activation
	packed     int // where the factors are among the weights
}

func (p *pointwise) parameters() int { return 3 * p.channels }

func (p *pointwise) pack(weights []float32, _ engine.Traits) []float32 {
	p.packed = len(weights)
	for c := range p.channels {
		f := p.factors[c%len(p.factors)]
		weights = append(weights, float32(f.scale), float32(f.shift), float32(f.slope))
	}
	return weights
}

func (p *pointwise) run(x executor, inputs []view, out view) (err error) {
	first, packed := 0, p.packed
	if p.factors == nil {
		packed = -1
	}
	for _, in := range inputs {
		count := min(in.channels, out.channels)
		if x.Go {
			err = x.eachRow(out, count, func(z, c, y int) { p.row(x, out.row(z, first+c, y), in.under(out, z, p.skip+c, y), c) })
		} else {
			err = x.launch("pointwise", out, count, in.Buffer, in.layoutArg(), out.Buffer, out.layoutArg(),
				engine.Int(p.skip), engine.Int(first), engine.Int(count), x.weights, engine.Int(packed), p.activation.arg())
		}
		if err != nil {
			return err
		}
		first += count
	}
	return nil
}

func (p *pointwise) row(x executor, dst, src []float32, channel int) {
	copy(dst, src)
	if p.factors != nil {
		f := engine.Samples[float32](x.weights)[p.packed+3*channel:]
		for i, v := range dst {
			dst[i] = v*f[0] + f[1]
		}
		if f[2] != 1 {
			LeakyReLU(float64(f[2])).inPlace(dst)
		}
	}
	p.activation.inPlace(dst)
}

func selectChannels(in *tensor, first, count int) (*tensor, error) {
	if count == in.channels {
		return in, nil
	}
	return newTensor(&pointwise{skip: first}, count, in.shape, in)
}

func concatenate(inputs []*tensor) (*tensor, error) {
	if len(inputs) == 1 {
		return inputs[0], nil
	}
	if err := sameShape(inputs); err != nil {
		return nil, err
	}
	channels := 0
	for _, in := range inputs {
		channels += in.channels
	}
	return newTensor(&pointwise{}, channels, inputs[0].shape, inputs...)
}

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

// Softmax returns the layer that turns the channels of each voxel into
// probabilities: exp(v), divided by its sum over the channels.
func Softmax() Layer { return softmax{} }

type softmax struct{ sameBox }

func (s softmax) frozen() (part, error) { return s, nil }

func (s softmax) apply(in *tensor) (*tensor, error) { return newTensor(s, in.channels, in.shape, in) }

func (softmax) run(x executor, inputs []view, out view) error {
	in := inputs[0]
	if !x.Go {
		return x.launch("softmax", out, 1, in.Buffer, in.layoutArg(), out.Buffer, out.layoutArg())
	}
	return x.eachRow(out, 1, func(z, _, y int) {
		most, sums := make([]float32, out.size[engine.X]), make([]float32, out.size[engine.X])
		copy(most, in.under(out, z, 0, y))
		for c := range out.channels {
			for i, v := range in.under(out, z, c, y) {
				most[i] = max(most[i], v)
			}
		}
		for c := range out.channels {
			dst := out.row(z, c, y)
			for i, v := range in.under(out, z, c, y) {
				dst[i] = float32(math.Exp(float64(v - most[i])))
				sums[i] += dst[i]
			}
		}
		for c := range out.channels {
			dst := out.row(z, c, y)
			for i, sum := range sums {
				dst[i] /= sum
			}
		}
	})
}
