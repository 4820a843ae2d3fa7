package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/volume"
)

// Batch applies a recipe to files.
type Batch struct {
	// Recipe may be nil, which converts the files.
	Recipe *Recipe
	// Inputs are files, folders of them, or patterns as for [path/filepath.Glob].
	Inputs []string
	// Output names a file if there is one input file and it ends in .tif, .ome.tif or
	// .zarr. Otherwise it is a folder, in which inputs keep their names.
	Output string
	// Devices share the files, or the volumes and tiles of a few files. None means
	// [compute.Default].
	Devices []*compute.Device

	// Series and Axes are as in the OpenOptions of package tiff.
	Series int
	Axes   string
	// Sequence reads each input folder as one stack.
	Sequence bool
	// Spacing replaces the inputs' voxel size along the axes where it is not 0.
	Spacing volume.Vec

	// Type is the outputs' sample type: a name such as "uint16", "same" for the
	// input's, or "" for what the last step gives.
	Type string
	// Format is that of the outputs in a folder: "tif", "ome.tif", "zarr", or "" for
	// each input's own.
	Format string
	// Compression is "none", "deflate" or "lzw" for TIFF, and "zstd", "gzip" or "none"
	// for OME-Zarr. "" is the first of each.
	Compression string
	// Overwrite allows outputs that are not up to date to be replaced.
	Overwrite bool
	// Sync makes each output reach the disk before it gets its name. That is always
	// so for shards, and for an output that replaces its input.
	Sync bool

	// If Shards is not 0, the run does only share number Shard, from 0, of that many:
	// a share of the files, or of the chunks if Output names one OME-Zarr. That appears
	// when the last shard is done.
	Shard, Shards int

	// Progress is told how far each file has got, and Finished what became of it. They
	// are called one at a time, from other goroutines, and should return quickly.
	Progress func(Progress)
	Finished func(Result)
	_        [0]func()
}

// Progress is the state of one file of a batch.
type Progress struct {
	compute.Progress
	Input string
	// Files is the number of results that the run will have.
	Files int
	_     [0]func()
}

// Status is what became of an input.
type Status string

// The statuses.
const (
	// Done means that the output, or this shard's part of it, was written.
	Done Status = "done"
	// Skipped means that the output is up to date, or that another input stands for
	// this one: a file of the same set, or an export of a format that cannot be read.
	Skipped Status = "skipped"
	// Planned is what [Batch.Plan] gives in place of Done.
	Planned Status = "planned"
	Failed  Status = "failed"
	// Interrupted means that the context ended first.
	Interrupted Status = "interrupted"
)

// Result says what became of one input.
type Result struct {
	Input, Output string
	Status        Status
	// Err is set if the status is Failed or Interrupted.
	Err error
	// In and Out describe the images, as far as they became known.
	In, Out volume.Metadata
	// Plan is that for one volume, on the first of the Devices that did the work.
	Plan    compute.Plan
	Devices []compute.DeviceInfo
	// Clipped counts the samples that were NaN or out of range for an integer output.
	Clipped int64
	// Notes are for the user: what was estimated from the data, or adjusted.
	Notes []string
	// Warnings say what of the input was left out or lost, or why the output is in doubt.
	Warnings []string
	Elapsed  time.Duration
	_        [0]func()
}

// Run does the batch, and returns a result for each input in the order of their
// names. The error joins those of all results. If the batch could not start, there
// are no results and nothing has been written.
func (b Batch) Run(ctx context.Context) ([]Result, error) {
	return b.do(ctx, (*run).share, (*file).write)
}

// Plan is [Batch.Run] without the work: it reads no samples of the inputs and
// writes nothing.
func (b Batch) Plan(ctx context.Context) ([]Result, error) {
	return b.do(ctx, (*run).share, (*file).plan)
}

// Finish follows the runs of all shards. It completes an OME-Zarr that they shared,
// and fails for each input whose output is missing or not up to date. It uses no
// device, and ignores Shard.
func (b Batch) Finish(ctx context.Context) ([]Result, error) {
	device, err := compute.Open(string(compute.Go), nil) // for shapes alone
	if err != nil {
		return nil, err
	}
	defer device.Close()
	b.Devices, b.Shard = []*compute.Device{device}, 0
	return b.do(ctx, func(r *run) []job { return r.jobs }, (*file).finish)
}

func (b Batch) do(ctx context.Context, pick func(*run) []job, work func(*file) error) ([]Result, error) {
	r, err := newRun(ctx, b)
	if err != nil {
		return nil, err
	}
	defer r.close()
	return joined(ctx, r.each(pick(r), work))
}

func joined(ctx context.Context, results []Result) ([]Result, error) {
	var failures []error
	var interrupted error
	for _, result := range results {
		switch result.Status {
		case Failed:
			failures = append(failures, result.Err)
		case Interrupted:
			interrupted = ctx.Err()
		}
	}
	return results, errors.Join(append(failures, interrupted)...)
}
