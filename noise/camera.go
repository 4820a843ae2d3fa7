package noise

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/random"
)

// Camera turns expected numbers of photoelectrons into what a camera records:
//
//	Gain·(Poisson(Exposure·input) + ReadNoise·Normal(0, 1)) + Offset
//
// The zero Camera adds photon noise alone. Negative input counts as 0, and NaN
// stays NaN. The result is float32; store it as uint16 to round and saturate it as
// a camera's converter does.
type Camera struct {
	// Exposure is the number of photoelectrons for an input of 1. The default is 1.
	Exposure float64
	// Gain is in counts per electron. The default is 1.
	Gain float64
	// Offset is the count in the dark.
	Offset float64
	// ReadNoise is a standard deviation, in electrons.
	ReadNoise float64
	Seed      uint64
	_         [0]func()
}

// Definition implements compute.Op.
func (c Camera) Definition() engine.Definition { return engine.Define("camera", c.build) }

func (c Camera) build(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	switch {
	case !within(c.Exposure, 0):
		return nil, engine.Invalidf("the exposure, %v, must be positive and finite", c.Exposure)
	case !within(c.Gain, 0):
		return nil, engine.Invalidf("the gain, %v, must be positive and finite", c.Gain)
	case !within(c.ReadNoise, 0):
		return nil, engine.Invalidf("the read noise, %v, must be finite and not negative", c.ReadNoise)
	case !within(c.Offset, -math.MaxFloat32):
		return nil, engine.Invalidf("the offset, %v, must be finite", c.Offset)
	}
	sampler := random.Camera(float32(cmp.Or(c.Gain, 1)), float32(c.Offset), float32(c.ReadNoise), float32(cmp.Or(c.Exposure, 1)))
	return sampler.Stage(in, c.Seed)
}

// within reports whether v lies in [least, the largest float32].
func within(v, least float64) bool { return v >= least && v <= math.MaxFloat32 }
