package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/outfile"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/internal/version"
	"github.com/voxcl/voxcl/volume"
)

// sameType stands for the input's sample type.
const sameType = "same"

// run is a batch that has been checked.
type run struct {
	Batch
	ctx  context.Context
	jobs []job
	// chunked says that the shards share one output.
	chunked bool
	inputs  map[string]string // by pathKey
	calls   []*step.Call
	images  map[string]*stackfile.Input // that parameters name
	// named lists the files behind each of record.Files.
	named [][]string
	// record has the fields that all outputs share.
	record record
	slots  []*slot
	// sweep clears what killed runs left.
	sweep func() error

	reporting sync.Mutex
}

func newRun(ctx context.Context, b Batch) (*run, error) {
	if ctx == nil {
		return nil, step.Invalidf("the context is nil")
	}
	r := &run{Batch: b, ctx: ctx, inputs: map[string]string{}, images: map[string]*stackfile.Input{}}
	r.Recipe = cmp.Or(r.Recipe, new(Recipe))
	for _, prepare := range []func() error{r.checkOptions, r.findJobs, r.refuseNesting, r.prepareSteps, r.makeSlots} {
		if err := prepare(); err != nil {
			r.close()
			return nil, err
		}
	}
	return r, nil
}

func (r *run) close() {
	for _, image := range r.images {
		_ = image.Close() // it was only read
	}
}

func (r *run) checkOptions() error {
	r.Type, r.Format, r.Compression = step.Fold(r.Type), strings.TrimPrefix(step.Fold(r.Format), "."), step.Fold(r.Compression)
	if _, err := volume.ParseType(r.Type); err != nil && r.Type != "" && r.Type != sameType {
		return fmt.Errorf("%w, or same", err)
	}
	if r.Format != "" && !slices.Contains(stackfile.Formats, r.Format) {
		if r.Format = stackfile.FormatOf("x." + r.Format); r.Format == "" {
			return step.Invalidf("the format is not one of %s", strings.Join(stackfile.Formats, ", "))
		}
	}
	if r.Shards < 0 || r.Shard < 0 || r.Shard >= max(r.Shards, 1) {
		return step.Invalidf("there is no shard %d of %d: they are counted from 0", r.Shard, r.Shards)
	}
	r.record = record{Version: version.String(), Steps: r.Recipe.canonical(), Options: options{
		Series: r.Series, Axes: strings.ToUpper(r.Axes), Type: r.Type, Compression: r.Compression,
	}}
	if s := r.Spacing; s != (volume.Vec{}) {
		r.record.Options.Spacing = []float64{s.Z, s.Y, s.X}
	}
	return volume.Info{Shape: volume.Cube(1), Type: volume.Uint8, Spacing: r.Spacing}.Validate()
}

func (r *run) writing() stackfile.Writing {
	how := stackfile.Writing{Compression: r.Compression, Overwrite: r.Overwrite, Sync: r.Sync}
	if r.Shards > 1 { // a node may go down while the others carry on and find its outputs
		how.Sync = true
	}
	if r.chunked {
		how.Shard, how.Shards = r.Shard, r.Shards
	}
	return how
}

func (r *run) reading() stackfile.Reading {
	how := stackfile.Reading{Series: r.Series, Axes: r.Axes, Sequence: r.Sequence, Spacing: r.Spacing}
	// The caches of all open files take half as much as a device, or as the host may.
	const leastCache, mostCache = 16 << 20, 1 << 30
	open := int64(min(len(r.jobs), r.slots[0].lanes*len(r.slots)))
	together := max(min(r.slots[0].budget, engine.DefaultBudget(nil))/2, chunk.CacheBytes)
	how.CacheBytes = min(max(together/open, leastCache), mostCache)
	return how
}

func (r *run) findJobs() error {
	jobs, direct, err := listJobs(r.Batch)
	if err != nil {
		return err
	}
	folder := ""
	for _, j := range jobs {
		if j.export != "" {
			continue
		}
		if err := r.writing().Check(j.output); err != nil {
			return err
		}
		folder = filepath.Dir(j.output)
		r.inputs[pathKey(j.input)] = j.input
	}
	r.jobs, r.chunked = jobs, direct && r.Shards > 1 && stackfile.FormatOf(r.Output) == stackfile.Zarr
	r.sweep = sync.OnceValue(func() error { return outfile.Sweep(folder) })
	return nil
}

func (r *run) prepareSteps() error {
	for _, e := range r.Recipe.entries {
		call, err := step.NewCall(e.step, e.step.Name, e.settings)
		if err != nil {
			return err
		}
		r.calls = append(r.calls, call)
	}
	for _, named := range r.Recipe.files() {
		paths, err := r.openNamed(named)
		if err != nil {
			return fmt.Errorf("%s: %w", named.where, err)
		}
		sum, err := fingerprint(paths...)
		if err != nil {
			return fmt.Errorf("%s: %w: %w", named.where, volume.ErrBadFile, err)
		}
		r.named, r.record.Files = append(r.named, paths), append(r.record.Files, source{filepath.Base(named.path), sum})
		for _, j := range r.jobs {
			if slices.ContainsFunc(paths, func(path string) bool { return sameFile(path, j.output) }) {
				return step.Invalidf("%s: the output would replace %s, which the step reads (%w)", named.where, j.output, fs.ErrExist)
			}
		}
	}
	return nil
}

// openNamed opens an image that a parameter names, and returns all the files that
// hold it, or that hold what else it names.
func (r *run) openNamed(named namedFile) ([]string, error) {
	if named.param.Kind == step.KindFile {
		return append([]string{named.path}, named.param.Companions(named.path)...), nil
	}
	if r.images[named.path] == nil {
		image, err := stackfile.Open(named.path, stackfile.Reading{})
		if err != nil {
			return nil, err
		}
		r.images[named.path] = image
	}
	return r.images[named.path].Files, nil
}

func (r *run) image(path string) (step.Stack, error) {
	if image := r.images[path]; image != nil {
		return image.Stack, nil
	}
	return step.Stack{}, errors.New("internal error: no parameter names the image " + path)
}

func (r *run) makeSlots() error {
	if len(r.Devices) == 0 {
		r.Devices = []*compute.Device{compute.Default()}
	}
	for i, device := range r.Devices {
		if device == nil || slices.Contains(r.Devices[:i], device) {
			return step.Invalidf("device %d of the batch is nil, or listed twice", i)
		}
		r.slots = append(r.slots, newSlot(device))
	}
	return nil
}

// share returns the jobs of this shard. Dealing them out in turn spreads files
// that grow along a series.
func (r *run) share() (jobs []job) {
	for i, j := range r.jobs {
		if r.chunked || i%max(r.Shards, 1) == r.Shard {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// each does work on several files at once, so that reading and writing some
// overlaps with computing others. A file keeps to one device unless that would
// leave devices idle.
func (r *run) each(jobs []job, work func(*file) error) []Result {
	results := make([]Result, len(jobs))
	lanes := lanesOf(r.slots)
	following := afterFirst(len(lanes))
	var workers sync.WaitGroup
	for first, s := range lanes {
		slots := []*slot{s}
		if len(jobs) < len(r.slots) {
			slots = r.slots
		}
		workers.Go(func() {
			for i := first; i < len(jobs); i = following() {
				results[i] = r.process(jobs[i], len(jobs), slots, work)
			}
		})
	}
	workers.Wait()
	return results
}
