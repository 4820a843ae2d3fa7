package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/voxcl/voxcl/volume"
)

// Job is one call of the public API: any number of passes over graphs of stages.
// Except for notes and warnings, its methods are for one goroutine, outside any
// [Stage.Run].
type Job struct {
	ctx     context.Context
	device  *Device
	profile *Profile // nil unless one was asked for

	prepared map[*Stage]bool
	held     map[*Stage]*Array
	clipped  atomic.Int64

	mu              sync.Mutex
	notes, warnings []string
}

// Do calls work with a new job, and keeps the device open meanwhile.
func (d *Device) Do(ctx context.Context, work func(job *Job) error) error {
	if ctx == nil {
		return Invalidf("the context is nil")
	}
	if err := d.enter(); err != nil {
		return err
	}
	defer d.users.Done()
	if err := ctx.Err(); err != nil {
		return err
	}
	job := &Job{ctx: ctx, device: d, prepared: map[*Stage]bool{}, held: map[*Stage]*Array{}}
	job.profile, _ = ctx.Value(profileKey{}).(*Profile)
	defer job.dropHeld()
	return work(job)
}

// Context returns the job's context.
func (j *Job) Context() context.Context { return j.ctx }

// Device returns the job's device.
func (j *Job) Device() *Device { return j.device }

// Note records, once, something that the user should hear: a value that was
// estimated, or an input that was adjusted.
func (j *Job) Note(text string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Contains(j.notes, text) {
		j.notes = append(j.notes, text)
	}
}

// Note is [Job.Note].
func (x *Exec) Note(text string) { x.job.Note(text) }

// Warn is [Job.Note] for something that puts the result in doubt.
func (j *Job) Warn(text string) {
	j.Note(text)
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Contains(j.warnings, text) {
		j.warnings = append(j.warnings, text)
	}
}

// Warn is [Job.Warn].
func (x *Exec) Warn(text string) { x.job.Warn(text) }

// IsWarning reports whether a note came from [Job.Warn].
func (j *Job) IsWarning(note string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Contains(j.warnings, note)
}

// Notes returns what was noted.
func (j *Job) Notes() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.notes)
}

// Clipped counts the samples that integer outputs could not hold.
func (j *Job) Clipped() int64 { return j.clipped.Load() }

// Hold keeps a stage's output on the device until the job ends, if it is small
// beside the budget. Call it before scanning a stage that is needed again.
func (j *Job) Hold(stage *Stage) error {
	if stage.Info.Bytes() > j.device.memory.available()/8 || j.device.isLocal(j.reader(stage)) {
		return nil
	}
	array, err := j.device.NewArray(j.ctx, stage.Info)
	if err == nil {
		if _, err = j.Write(array, stage, volume.Box{}, nil); err == nil {
			j.held[stage] = array
			return nil
		}
		array.Close()
	}
	if errors.Is(err, ErrOutOfMemory) {
		return nil // holding only saves time
	}
	return err
}

func (j *Job) dropHeld() {
	for _, array := range j.held {
		array.Close()
	}
	clear(j.held)
}

// reader returns where a stage's samples are read from, or nil if it is computed.
func (j *Job) reader(stage *Stage) volume.Reader {
	if array, ok := j.held[stage]; ok {
		return array
	}
	return stage.source
}

// Plan says how a pass is cut up.
type Plan struct {
	Tiles int
	Tile  volume.Shape
	// Memory is the most that the tiles in flight take together.
	Memory int64
	// Approximate says that the result depends on the tiling.
	Approximate bool
	// Slowdown is the factor by which the tiles multiply the work, or 1 if that is little.
	Slowdown float64
}

// Plan returns how a stage would be written to a file, and reads nothing.
func (j *Job) Plan(stage *Stage) (Plan, error) {
	return j.PlanWithin(stage, j.device.memory.available())
}

// PlanWithin is [Job.Plan] for a given budget, whatever other jobs hold just now.
func (j *Job) PlanWithin(stage *Stage, budget int64) (Plan, error) {
	p := j.newPass(stage, nil)
	t, err := p.plan(stage.Info.Shape.Box(), budget)
	if err != nil {
		return Plan{}, err
	}
	plan := t.summary()
	plan.Approximate = p.approximate
	return plan, nil
}

// Scan runs a stage that has no output, such as a reduction, on tiles that cover
// its shape once. They come concurrently and in no fixed order. A tile may be
// tried again in parts after a failed allocation, so Run records its result last.
func (j *Job) Scan(stage *Stage) error {
	scan := *stage
	scan.Info.Type = 0
	_, err := j.run(&scan, nil, scan.Info.Shape.Box(), nil)
	return err
}

// Write computes a region of a stage into dst, converting it to dst's type. The
// zero region is the whole, and progress may be nil.
func (j *Job) Write(dst volume.Writer, stage *Stage, region volume.Box, progress func(Progress)) (Plan, error) {
	info, err := Describe(dst)
	if err != nil {
		return Plan{}, fmt.Errorf("destination: %w", err)
	}
	if info.Shape != stage.Info.Shape {
		return Plan{}, Invalidf("the result has shape %v, and the destination %v", stage.Info.Shape, info.Shape)
	}
	if region = cmp.Or(region, info.Shape.Box()); region.Empty() || !region.In(info.Shape.Box()) {
		return Plan{}, Invalidf("box %v is not inside the result's shape, %v", region, info.Shape)
	}
	if stage, err = Convert(stage, info.Type); err != nil {
		return Plan{}, err
	}
	plan, err := j.run(stage, dst, region, progress)
	if err != nil {
		return plan, err
	}
	if _, spacing := hostVolume(dst); spacing != nil {
		*spacing = stage.Info.Spacing
	} else if array := arrayOf(dst); array != nil {
		array.SetSpacing(stage.Info.Spacing)
	}
	return plan, nil
}

// Read computes a stage into a new host volume.
func Read[T volume.Sample](job *Job, stage *Stage) (*volume.Volume[T], error) {
	out, err := NewVolume[T](stage.Info)
	if err == nil {
		_, err = job.Write(out, stage, volume.Box{}, nil)
	}
	if err != nil {
		return nil, err
	}
	return out, nil
}

func (j *Job) run(root *Stage, dst volume.Writer, region volume.Box, progress func(Progress)) (Plan, error) {
	var stages []*Stage
	root.walk(nil, func(s *Stage) { stages = append(stages, s) })
	ends := []endpoint{dst}
	for _, stage := range stages {
		if stage.source == nil {
			continue
		}
		if sharesMemory(stage.source, dst) {
			return Plan{}, Invalidf("the destination shares memory with an input")
		}
		ends = append(ends, stage.source)
	}
	for _, end := range ends {
		if array := arrayOf(end); array != nil {
			if err := array.use(); err != nil {
				return Plan{}, err
			}
			defer array.leave()
		}
	}
	for _, stage := range stages {
		if stage.Prepare != nil && !j.prepared[stage] {
			if err := stage.Prepare(j); err != nil {
				return Plan{}, fmt.Errorf("%s: %w", stage.Name, err)
			}
			j.prepared[stage] = true
		}
	}
	p := j.newPass(root, dst)
	t, err := p.plan(region, j.device.memory.available())
	if len(j.held) > 0 && (err != nil || p.approximate && t.count() > 1) {
		j.dropHeld() // the memory is better spent on the tiles
		p = j.newPass(root, dst)
		t, err = p.plan(region, j.device.memory.available())
	}
	if err != nil {
		return Plan{}, err
	}
	return t.summary(), p.run(t, newTracker(progress, region))
}

func (t tiling) summary() Plan {
	return Plan{Tiles: t.count(), Tile: ShapeOf(t.size), Memory: t.peak * int64(min(t.lanes, t.count())), Slowdown: t.slowdown}
}
