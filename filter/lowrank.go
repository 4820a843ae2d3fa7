package filter

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/pointwise"
	"github.com/voxcl/voxcl/volume"
)

// ConvolveLowRank approximates [Convolve] by adding up the convolutions with the terms that
// [Separate] finds. Its cost grows with the kernel's lengths and not with its volume, and
// unlike the FFT it accepts NaN. The run's notes say how much of the kernel is left out.
type ConvolveLowRank struct {
	Kernel *volume.Volume[float32]
	// Terms is the most that are used, and at least 1.
	Terms int
	// With [volume.Constant] the outside is 0.
	Edge   volume.Edge
	Stride volume.Shape
	_      [0]func()
}

// Definition implements compute.Op.
func (c ConvolveLowRank) Definition() engine.Definition { return engine.Define("convolve", c.build) }

func (c ConvolveLowRank) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	terms, residual, err := Separate(c.Kernel, c.Terms)
	if err != nil {
		return nil, err
	}
	var sum *engine.Stage
	for _, term := range terms {
		term.Edge, term.Stride = c.Edge, c.Stride
		next, err := term.stage(d, "convolve", in, true)
		if err != nil {
			return nil, err
		}
		if sum != nil {
			next = weightedSum.Stage("convolve", &pointwise.Constants{1, 1}, sum, next)
		}
		sum = next
	}
	sum.Prepare = func(job *engine.Job) error {
		job.Note(fmt.Sprintf("convolve: rank %d leaves out %.2g of the kernel's norm", len(terms), residual))
		return nil
	}
	return sum, nil
}
