package stats

import (
	"cmp"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/random"
)

// Sample fills a volume with independent float32 variates. It takes only the shape
// and voxel size of its input, which may be a compute.Blank. For Poisson variates
// with a mean for each voxel, see noise.Camera.
type Sample struct {
	// From is a [Uniform], [Normal], [Poisson] or [Gamma].
	From Distribution
	Seed uint64
	_    [0]func()
}

// Definition implements compute.Op.
func (s Sample) Definition() engine.Definition { return engine.Define("sample", s.build) }

func (s Sample) build(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	if err := checked(s.From); err != nil {
		return nil, err
	}
	from, ok := s.From.(interface{ sampler() random.Sampler })
	if !ok {
		return nil, engine.Invalidf("variates come from a Uniform, Normal, Poisson or Gamma, not from a %T", s.From)
	}
	return from.sampler().Stage(in, s.Seed)
}

func (u Uniform) sampler() random.Sampler { return random.Uniform(float32(u.Min), float32(u.Max)) }
func (n Normal) sampler() random.Sampler  { return random.Normal(float32(n.Mean), float32(n.Sigma)) }
func (p Poisson) sampler() random.Sampler { return random.Poisson(float32(p.Mean)) }
func (g Gamma) sampler() random.Sampler   { return random.Gamma(float32(g.Shape), float32(g.Scale)) }

// Categorical draws indexes from rows of weights. Each row of the input, along X,
// has a weight for every category, and need not add up to 1. The result is int32,
// with a row of Draws indexes for each.
//
// A weight below 2⁻³² of its row's largest counts as 0. A negative, infinite or NaN
// weight is an error, and so is a row of zeros.
type Categorical struct {
	// Draws is the number of independent draws from each row. The default is 1.
	Draws int
	// Log says that the input has the weights' logarithms; -Inf is a weight of 0.
	Log  bool
	Seed uint64
	_    [0]func()
}

// Definition implements compute.Op.
func (c Categorical) Definition() engine.Definition {
	return engine.Define("categorical", func(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		if c.Draws < 0 {
			return nil, engine.Invalidf("the number of draws, %d, is negative", c.Draws)
		}
		return random.Categorical(in, cmp.Or(c.Draws, 1), c.Log, c.Seed)
	})
}
