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
