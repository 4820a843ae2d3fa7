package compute

import (
	"cmp"
	"context"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Op is an operation from one volume to another. The packages of this module
// implement it; its method is for their use only.
type Op interface{ Definition() engine.Definition }

type chain []Op

// Chain returns the operation that applies ops in order, without leaving the
// device. An empty chain copies its input.
func Chain(ops ...Op) Op { return chain(slices.Clone(ops)) }

func (c chain) Definition() engine.Definition {
	return engine.Define("", func(d *engine.Device, stage *engine.Stage) (_ *engine.Stage, err error) {
		for _, op := range c {
			if stage, err = engine.Apply(d, op, stage); err != nil {
				return nil, err
			}
		}
		return stage, nil
	})
}

// RunOptions are settings for [Device.RunTo]. Nil means the defaults.
type RunOptions struct {
	// Progress is called as work gets done, one call at a time, possibly from
	// other goroutines. It should return quickly.
	Progress func(Progress)
	// Report, if set, is filled in when the run ends.
	Report *Report
	// Box, if set, is the only part of the result that is computed and written.
	Box volume.Box
	_   [0]func()
}

// Progress is the state of a run.
type Progress struct {
	// Fraction rises from 0, and is 1 once everything is stored.
	Fraction float64
	// Op names an iterative operation that has done Iteration of its Iterations on
	// one tile. It is empty in other reports.
	Op                    string
	Iteration, Iterations int
	_                     [0]func()
}

// Report says what a run did.
type Report struct {
	Tiles int
	// Clipped counts the samples that were NaN or out of range for an integer
	// destination.
	Clipped int64
	// Notes are for the user: what was estimated from the data, or adjusted.
	Notes []string
	_     [0]func()
}

// Run applies op to src and returns the result as a new host volume of type T.
func Run[T volume.Sample](ctx context.Context, device *Device, src volume.Reader, op Op) (*volume.Volume[T], error) {
	var out *volume.Volume[T]
	err := device.withStage(ctx, src, op, func(job *engine.Job, stage *engine.Stage) (err error) {
		out, err = engine.Read[T](job, stage)
		return err
	})
	return out, err
}

// RunTo applies op to src and writes the result to dst, which must have the
// result's shape (see [Device.Plan]) and share no memory with an input. The result
// is converted to dst's sample type. A [volume.Volume] or [Array] also receives
// its voxel size. After an error, dst holds no usable image.
func (d *Device) RunTo(ctx context.Context, dst volume.Writer, src volume.Reader, op Op, options *RunOptions) error {
	options = cmp.Or(options, &RunOptions{})
	var progress func(engine.Progress)
	if options.Progress != nil {
		progress = func(p engine.Progress) {
			options.Progress(Progress{Fraction: p.Fraction, Op: p.Stage, Iteration: p.Iteration, Iterations: p.Iterations})
		}
	}
	return d.withStage(ctx, src, op, func(job *engine.Job, stage *engine.Stage) error {
		plan, err := job.Write(dst, stage, options.Box, progress)
		if options.Report != nil {
			*options.Report = Report{Tiles: plan.Tiles, Clipped: job.Clipped(), Notes: job.Notes()}
		}
		return err
	})
}

// Plan says what a run would make and take.
type Plan struct {
	// Output describes the result, in the type that the operation itself gives.
	Output volume.Info
	// Tiles is the number of tiles, and Tile the size of a whole one.
	Tiles int
	Tile  volume.Shape
	// Memory is the peak of device memory, in bytes.
	Memory int64
	_      [0]func()
}

// Plan checks op against src, and says how [Device.RunTo] would go about it. It
// reads no samples.
func (d *Device) Plan(ctx context.Context, src volume.Reader, op Op) (Plan, error) {
	var result Plan
	err := d.withStage(ctx, src, op, func(job *engine.Job, stage *engine.Stage) error {
		plan, err := job.Plan(stage)
		if err == nil {
			result = Plan{Output: stage.Info, Tiles: plan.Tiles, Tile: plan.Tile, Memory: plan.Memory}
		}
		return err
	})
	return result, err
}

func (d *Device) withStage(ctx context.Context, src volume.Reader, op Op, work func(*engine.Job, *engine.Stage) error) error {
	return d.engine().Do(ctx, func(job *engine.Job) error {
		stage, err := engine.Source(src)
		if err != nil {
			return err
		}
		if stage, err = engine.Apply(d.engine(), op, stage); err != nil {
			return err
		}
		return work(job, stage)
	})
}
