package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

// part is the boxes that are to be written of one volume.
type part struct {
	frame, channel int
	// joint, if set, counts the channels from this one on whose planes the volume interleaves.
	joint int
	boxes []volume.Box
	// Each of the devices that share the part starts with the box of its own index,
	// and then takes the next that is free.
	sharers int
	taken   atomic.Int64
}

func (p *part) next() int { return p.sharers + int(p.taken.Add(1)-1) }

func partsOf(out stackfile.Output, meta volume.Metadata) (parts []*part) {
	for frame := range meta.Frames {
		for channel := range meta.Channels {
			if boxes := out.Boxes(frame, channel); len(boxes) > 0 {
				parts = append(parts, &part{frame: frame, channel: channel, boxes: boxes, sharers: 1})
			}
		}
	}
	return parts
}

// work computes one file's output.
type work struct {
	*file
	// stacks gives the recipe's result on each device.
	stacks map[*slot]func() (step.Stack, error)
	out    stackfile.Output
	// spool is nil unless the input is read through one.
	spool *stackfile.Spool
	// total and done count voxels, under run.reporting.
	total, done float64
}

func newWork(f *file) *work {
	w := &work{file: f, stacks: map[*slot]func() (step.Stack, error){}}
	for _, s := range f.slots {
		w.stacks[s] = sync.OnceValues(func() (step.Stack, error) { return f.apply(s.device, false) })
	}
	return w
}

// fill writes parts. Devices take whole parts if there are enough, and otherwise
// share the boxes of each.
func (w *work) fill(out stackfile.Output, parts []*part) error {
	w.out = out
	for _, p := range parts {
		for _, box := range p.boxes {
			w.total += float64(box.Shape().Len())
		}
	}
	w.advance(0, engine.Progress{})
	shared := len(parts) < len(w.slots)
	for i := 0; shared && i < len(parts); i++ {
		if err := w.divide(parts[i]); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(w.run.ctx)
	start := func(s *slot, first int, following func(int) int) {
		group.Go(func() (err error) {
			for i := first; i < len(parts) && err == nil; i = following(i) {
				err = w.locate(parts[i], engine.Guarded(func() error { return w.store(ctx, s, parts[i]) }))
			}
			return err
		})
	}
	if shared {
		for _, s := range w.slots {
			start(s, 0, func(i int) int { return i + 1 })
		}
		return group.Wait()
	}
	lanes := lanesOf(w.slots)
	following := afterFirst(len(lanes))
	for first, s := range lanes {
		start(s, first, func(int) int { return following() })
	}
	return group.Wait()
}

// locate says which of several volumes has the samples that an error is about.
func (w *work) locate(p *part, err error) error {
	if out := w.result.Out; out.Frames*out.Channels > 1 && errors.As(err, new(engine.NotFiniteError)) {
		return fmt.Errorf("frame %d, channel %d: %w", p.frame, p.channel, err)
	}
	return err
}

// source returns a part's volume on a device, and its plan.
func (w *work) source(ctx context.Context, s *slot, p *part) (volume.Reader, engine.Plan, error) {
	stack, err := w.stacks[s]()
	if err != nil {
		return nil, engine.Plan{}, err
	}
	if p.joint > 0 {
		stack.Volume = stack.Joint.Volume
	}
	src, err := stack.Volume(p.frame, p.channel)
	if err != nil {
		return nil, engine.Plan{}, err
	}
	plan, err := s.plan(ctx, src, w.result.Out.Type)
	return src, plan, err
}

// divide cuts a part's boxes so that every device gets some. A result that depends
// on the tiling is cut only where one device would cut it.
func (w *work) divide(p *part) error {
	_, plan, err := w.source(w.run.ctx, w.slots[0], p)
	if err != nil {
		return err
	}
	var boxes []volume.Box
	for _, box := range p.boxes {
		size := engine.Axes(plan.Tile)
		if !plan.Approximate {
			// Two slabs for each device let a faster one take more, at little cost in halos.
			slabs, axis := 2*len(w.slots), engine.Z
			if size = engine.Axes(box.Shape()); size[engine.Z] < 16*slabs && size[engine.Y] > size[engine.Z] {
				axis = engine.Y
			}
			size[axis] = engine.CeilDiv(size[axis], slabs)
		}
		boxes = append(boxes, engine.Cut(box, engine.ShapeOf(size))...)
	}
	p.boxes, p.sharers = boxes, len(w.slots)
	return nil
}

// store computes boxes of a part on one device until none is left. They share a
// job, so that what is estimated from the whole volume is estimated once.
func (w *work) store(ctx context.Context, s *slot, p *part) error {
	first := slices.Index(w.slots, s) % p.sharers
	if first >= len(p.boxes) {
		return nil
	}
	src, plan, err := w.source(ctx, s, p)
	if err != nil {
		return err
	}
	if plan.Approximate && w.run.chunked && p.boxes[first] != src.Info().Shape.Box() {
		w.note("an iterative step was run on this shard's part alone, so it has that step's tiling error")
	}
	dst, err := w.destination(p)
	if err != nil {
		return err
	}
	leave, err := s.enter(ctx, plan)
	if err != nil {
		return err
	}
	defer leave()
	if w.spool != nil {
		defer w.spool.Drop(p.frame, p.channel)
	}
	return s.engine().Do(ctx, func(job *engine.Job) error {
		stage, err := engine.Source(src)
		if err != nil {
			return err
		}
		for i := first; i < len(p.boxes); i = p.next() {
			box, reported := p.boxes[i], 0.0
			_, err = job.Write(dst, stage, box, func(p engine.Progress) {
				w.advance((p.Fraction-reported)*float64(box.Shape().Len()), p)
				reported = p.Fraction
			})
			if err != nil {
				return err
			}
		}
		w.collect(s, job)
		return nil
	})
}

func (w *work) collect(s *slot, job *engine.Job) {
	for _, text := range job.Notes() {
		if job.IsWarning(text) {
			w.warn(text)
		} else {
			w.note(text)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.result.Clipped += job.Clipped()
	if info := s.device.Info(); !slices.ContainsFunc(w.result.Devices, func(d compute.DeviceInfo) bool { return d.Index == info.Index }) {
		w.result.Devices = append(w.result.Devices, info)
	}
}

func (w *work) advance(voxels float64, p engine.Progress) {
	if w.run.Progress == nil {
		return
	}
	w.run.reporting.Lock()
	defer w.run.reporting.Unlock()
	w.done += voxels
	w.run.Progress(Progress{Input: w.input, Files: w.files, Progress: compute.Progress{
		Fraction: min(w.done/max(w.total, 1), 1), Op: p.Stage, Iteration: p.Iteration, Iterations: p.Iterations,
	}})
}
