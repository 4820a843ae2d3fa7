package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/stackfile"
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
	err := engine.Guarded(func() error { return f.open(work) })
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

func (f *file) open(work func(*file) error) (err error) {
	r := f.run
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if f.export != "" {
		f.result.Status = Skipped
		f.warn(fmt.Sprintf("its format cannot be read, and %s is taken to be its export", f.export))
		return nil
	}
	f.in, err = stackfile.Open(f.input, r.reading())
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
	if f.in.Unread != "" {
		f.warn(f.in.Unread)
	}
	for _, path := range slices.Sorted(maps.Keys(r.images)) {
		if n := r.images[path].SeriesCount; n > 1 {
			f.warn(fmt.Sprintf("%s has %d series, and the steps read only the first", path, n))
		}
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
	if !slices.Contains(f.in.Members, f.input) {
		return f.input
	}
	for _, member := range f.in.Members {
		if input, listed := f.run.inputs[pathKey(member)]; listed {
			return input
		}
	}
	return f.input
}

func (f *file) note(text string) { f.add(&f.result.Notes, text) }

func (f *file) warn(text string) { f.add(&f.result.Warnings, text) }

func (f *file) add(list *[]string, text string) {
	const most = 100 // a time series may have one for each frame
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(*list) < most && !slices.Contains(*list, text) {
		*list = append(*list, text)
	} else if len(*list) == most && !slices.Contains(*list, text) {
		*list = append(*list, "further ones are left out")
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
		return true, fmt.Sprintf("cannot be read as an image (%v)", err)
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
	case f.record.InPlace && f.in.Besides != "":
		return false, existsError(fmt.Sprintf("%s is the input, and replacing it would lose %s", f.output, f.in.Besides))
	case !f.run.Overwrite:
		return false, existsError(fmt.Sprintf("%s exists and %s; --overwrite replaces it", f.output, stale))
	}
	return true, nil
}
