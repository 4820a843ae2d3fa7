package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

// file is one job under way.
type file struct {
	job
	run   *run
	slots []*slot
	// files is how many the run has.
	files  int
	in     *stackfile.Input
	record record

	mu     sync.Mutex
	result Result
}

// process opens a job's input, does work on it, and reports the result.
func (r *run) process(j job, files int, slots []*slot, work func(*file) error) Result {
	f := &file{job: j, run: r, slots: slots, files: files, result: Result{Input: j.input, Output: j.output}}
	start := time.Now()
	err := guarded(func() error { return f.open(work) })
	f.result.Elapsed = time.Since(start)
	switch {
	case err != nil && r.ctx.Err() != nil && (errors.Is(err, r.ctx.Err()) || errors.Is(err, context.Cause(r.ctx))):
		f.result.Status, f.result.Err = Interrupted, r.ctx.Err()
	case err != nil && strings.Contains(err.Error(), j.input):
		f.result.Status, f.result.Err = Failed, err
	case err != nil:
		f.result.Status, f.result.Err = Failed, fmt.Errorf("%s: %w", j.input, err)
	}
	if r.Finished != nil {
		r.reporting.Lock()
		defer r.reporting.Unlock()
		r.Finished(f.result)
	}
	return f.result
}

// guarded keeps a bug that one file brings out from ending the night's batch.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}

func (f *file) open(work func(*file) error) (err error) {
	r := f.run
	if err := r.ctx.Err(); err != nil {
		return err
	}
	f.in, err = stackfile.Open(f.input, stackfile.Reading{Series: r.Series, Axes: r.Axes, Sequence: r.Sequence, Spacing: r.Spacing})
	if err != nil {
		return err
	}
	defer f.in.Close()
	f.result.In = f.in.Metadata
	if first := f.firstOfSet(); first != f.input {
		f.result.Status, f.result.Output = Skipped, ""
		f.note("it is part of one image with " + first)
		return nil
	}
	if f.in.SeriesCount > 1 {
		f.note(fmt.Sprintf("this is series %d of %d, counted from 0; --series picks another", r.Series, f.in.SeriesCount))
	}
	f.record = r.record
	f.record.Input.Name = filepath.Base(f.input)
	if f.record.Input.Fingerprint, err = fingerprint(f.in.Files...); err != nil {
		return fmt.Errorf("%w: %w", volume.ErrBadFile, err)
	}
	if len(f.in.Provenance) <= longestEarlier {
		f.record.Earlier = f.in.Provenance
	}
	return work(f)
}

// firstOfSet returns the input that stands for all the files of a multi-file set.
func (f *file) firstOfSet() string {
	if !slices.Contains(f.in.Files, f.input) {
		return f.input
	}
	for _, member := range f.in.Files {
		if input, listed := f.run.inputs[pathKey(member)]; listed {
			return input
		}
	}
	return f.input
}

func (f *file) note(text string) {
	const most = 100 // a time series may have one for each frame
	f.mu.Lock()
	defer f.mu.Unlock()
	if notes := f.result.Notes; len(notes) < most && !slices.Contains(notes, text) {
		f.result.Notes = append(notes, text)
	} else if len(notes) == most && !slices.Contains(notes, text) {
		f.result.Notes = append(notes, "further notes are left out")
	}
}

// existsError wraps [fs.ErrExist].
type existsError string

func (e existsError) Error() string { return string(e) }

func (existsError) Unwrap() error { return fs.ErrExist }

// inspect looks at what is at the output's path. stale says why that is not the
// wanted output, and is empty if it is.
func (f *file) inspect() (exists bool, stale string) {
	if _, err := os.Lstat(f.output); err != nil {
		return false, "is missing"
	}
	f.record.InPlace = sameFile(f.output, f.input)
	out, err := stackfile.Open(f.output, stackfile.Reading{})
	if err != nil {
		return true, "cannot be read as an image"
	}
	defer out.Close()
	found, ok := parseRecord(out.Provenance)
	if stale = "was not made by voxcl"; ok {
		stale = found.difference(f.record)
	}
	switch {
	case stale != "" && f.record.InPlace:
		return true, "is the input"
	case stale == "" && found.Version != f.record.Version && f.run.Overwrite && !f.record.InPlace:
		return true, "was made by another version"
	case stale == "":
		f.result.Out = out.Metadata
	}
	return true, stale
}

// wanted reports whether the output is to be written.
func (f *file) wanted() (bool, error) {
	switch exists, stale := f.inspect(); {
	case !exists:
		return true, nil
	case stale == "":
		f.result.Status = Skipped
		return false, nil
	case len(f.in.Files) > 1 && slices.ContainsFunc(f.in.Files, func(path string) bool { return sameFile(path, f.output) }):
		return false, existsError(fmt.Sprintf("the output, %s, is one of the files that hold the input", f.output))
	case !f.run.Overwrite:
		return false, existsError(fmt.Sprintf("%s exists and %s; --overwrite replaces it", f.output, stale))
	}
	return true, nil
}

// apply returns the recipe's result, which is computed on a device as it is read.
func (f *file) apply(device *compute.Device, planning bool) (stack step.Stack, err error) {
	env := step.Env{Context: f.run.ctx, Device: device, Planning: planning, Open: f.run.image, Note: f.note}
	stack = f.in.Stack
	for _, call := range f.run.calls {
		if stack, err = call.Apply(env, stack); err != nil {
			return stack, err
		}
	}
	return stack, nil
}

// describe fills in the result's Out and Plan.
func (f *file) describe(stack step.Stack) error {
	out := stack.Metadata
	if out.Provenance = f.record.String(); f.run.Type == "same" {
		out.Type = f.in.Type
	} else if f.run.Type != "" {
		out.Type, _ = volume.ParseType(f.run.Type) // it was checked
	}
	f.result.Out = out
	// The channel that takes the most memory speaks for all.
	for channel := range stack.Channels {
		src, err := stack.Volume(0, channel)
		if err != nil {
			return err
		}
		plan, err := f.slots[0].plan(f.run.ctx, src, out.Type)
		if err != nil {
			return err
		}
		if plan.Memory >= f.result.Plan.Memory {
			f.result.Plan = compute.Plan{Output: out.Info, Tiles: plan.Tiles, Tile: plan.Tile, Memory: plan.Memory}
		}
	}
	return nil
}

func (f *file) plan() error {
	if wanted, err := f.wanted(); !wanted {
		return err
	}
	stack, err := f.apply(f.slots[0].device, true)
	if err != nil {
		return err
	}
	for _, s := range f.slots {
		f.result.Devices = append(f.result.Devices, s.device.Info())
	}
	f.result.Status = Planned
	return f.describe(stack)
}

func (f *file) write() error {
	if err := f.run.sweep(); err != nil {
		f.note(fmt.Sprintf("what an earlier run left could not be cleared: %v", err))
	}
	if wanted, err := f.wanted(); !wanted {
		return err
	}
	// Planning first finds mistakes in later steps before an earlier one measures.
	stack, err := f.apply(f.slots[0].device, true)
	if err == nil {
		err = f.describe(stack)
	}
	if err != nil {
		return err
	}
	w := newWork(f)
	if stack, err = w.stacks[f.slots[0]](); err != nil {
		return err
	}
	if stack.Info != f.result.Out.Info {
		if err := f.describe(stack); err != nil {
			return err
		}
	}
	out, err := stackfile.Create(f.output, f.result.Out, f.run.writing())
	if err != nil {
		return err
	}
	defer out.Close()
	if err := w.fill(out, wholeVolumes(f.result.Out)); err != nil {
		return err
	}
	if now, err := fingerprint(f.in.Files...); err != nil || now != f.record.Input.Fingerprint {
		return fmt.Errorf("%w: %s changed while it was being read", volume.ErrBadFile, f.input)
	}
	if err := f.in.Close(); err != nil { // Windows cannot replace an open file
		return err
	}
	if f.result.Clipped > 0 {
		f.note(fmt.Sprintf("clipped samples: %d were NaN or outside the range of %v", f.result.Clipped, f.result.Out.Type))
	}
	f.result.Status = Done
	return out.Commit()
}

func (f *file) finish() error {
	if _, stale := f.inspect(); stale != "" {
		return fmt.Errorf("its output, %s, %s", f.output, stale)
	}
	f.result.Status = Done
	return nil
}
