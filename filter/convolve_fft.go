package filter

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// byFFT returns the stage that convolves by FFT. If the input turns out to be unfit for
// that, it runs sums, a stage of the same window, or fails if that is nil.
func (c convolution) byFFT(sums *engine.Stage) (*engine.Stage, error) {
	stage, err := c.window.Stage(c.name, c.in, window.Weigh)
	if err != nil {
		return nil, err
	}
	kernel, unfit := spectral.NewKernel(c.kernel), false
	stage.Approximate = true
	stage.Prepare = func(job *engine.Job) error {
		hazard, err := spectral.Hazard(job, c.in, usedFill(c.window), kernel.Gain())
		if unfit = hazard != nil; err != nil || !unfit {
			return err
		}
		if sums == nil {
			return hazard
		}
		job.Note(c.name + ": the input holds NaN, infinite or huge values, so slower direct sums were used instead of the FFT")
		return nil
	}
	stage.Scratch = func(in []volume.Box, out volume.Box) []int64 {
		if unfit {
			return sums.Scratch(in, out)
		}
		grid := spectral.GridFor(c.device.Traits(), c.unstrided(out).Shape(), kernel.Shape)
		return append(grid.Scratch(), grid.SpectrumBytes(), grid.SpectrumBytes(), kernel.Info().Bytes())
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		if unfit {
			return sums.Run(x, in, out)
		}
		return c.runFFT(x, kernel, in[0], out)
	}
	return stage, nil
}

// unstrided returns the box of the input from the centre of an output box's first window to
// that of its last.
func (c convolution) unstrided(out volume.Box) volume.Box {
	lo, hi := engine.Axes(out.Min), engine.Axes(out.Max)
	for axis, stride := range c.window.Stride {
		lo[axis], hi[axis] = lo[axis]*stride, (hi[axis]-1)*stride+1
	}
	return engine.BoxOf(lo, hi)
}

func (c convolution) runFFT(x *engine.Exec, kernel spectral.Kernel, in, out engine.Tile) error {
	centres, before := c.unstrided(out.Box), engine.PointOf(c.window.Before)
	convolver := spectral.GridFor(x.Traits, centres.Shape(), kernel.Shape).On(x)
	spectrum, err := convolver.Spectrum(kernel)
	if err != nil {
		return err
	}
	rows, err := x.Alloc(convolver.SpectrumBytes())
	if err != nil {
		return err
	}
	depth := centres.Shape().Z
	return convolver.Convolve(rows,
		spectral.Load(in, centres.Min.Sub(before).Sub(in.Box.Min), c.window.Edge, c.window.Fill),
		spectral.Product{
			Spectrum: spectrum, Conjugate: !c.flip,
			In: spectral.Span{End: depth + kernel.Shape.Z - 1}, Out: spectral.Span{First: before.Z, End: before.Z + depth},
		},
		spectral.StoreEvery(x, out, before, engine.ShapeOf(c.window.Stride)))
}
