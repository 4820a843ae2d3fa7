package pipeline

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
	"github.com/voxcl/voxcl/zarr"
)

// apply returns the recipe's result, which is computed on a device as it is read.
func (f *file) apply(device *compute.Device, planning bool) (stack step.Stack, err error) {
	env := step.Env{Context: f.run.ctx, Device: device, Planning: planning, Open: f.run.image, Note: f.note, Warn: f.warn}
	stack = f.in.Stack
	for _, call := range f.run.calls {
		if stack, err = call.Apply(env, stack); err != nil {
			return stack, err
		}
	}
	return stack, nil
}

// metadata describes the file that holds the recipe's result.
func (f *file) metadata(result step.Stack) volume.Metadata {
	out := result.Metadata
	if out.Provenance = f.record.String(); f.run.Type == sameType {
		out.Type = f.in.Type
	} else if f.run.Type != "" {
		out.Type, _ = volume.ParseType(f.run.Type) // it was checked
	}
	return out
}

// rehearse checks the recipe against the input, and fills in the result's Out and
// Plan. The channel that takes the most memory speaks for all.
func (f *file) rehearse() error {
	stack, err := f.apply(f.slots[0].device, true)
	if err != nil {
		return err
	}
	f.result.Out = f.metadata(stack)
	for channel := range stack.Channels {
		src, err := stack.Volume(0, channel)
		if err != nil {
			return err
		}
		plan, err := f.slots[0].plan(f.run.ctx, src, f.result.Out.Type)
		if err != nil {
			return err
		}
		if plan.Slowdown >= 8 {
			f.note(fmt.Sprintf("tiles of only %v multiply the work by %.0f; more --memory would be faster", plan.Tile, plan.Slowdown))
		}
		if plan.Memory >= f.result.Plan.Memory {
			f.result.Plan = compute.Plan{Output: stack.Info, Tiles: plan.Tiles, Tile: plan.Tile, Memory: plan.Memory}
		}
	}
	return nil
}

func (f *file) plan() error {
	if wanted, err := f.wanted(); !wanted {
		return err
	}
	for _, s := range f.slots {
		f.result.Devices = append(f.result.Devices, s.device.Info())
	}
	f.result.Status = Planned
	return f.rehearse()
}

func (f *file) write() error {
	if err := f.run.sweep(); err != nil {
		f.note(fmt.Sprintf("what an earlier run left could not be cleared: %v", err))
	}
	if wanted, err := f.wanted(); !wanted {
		return err
	}
	// This finds a mistake in a late step before an early one measures the stack.
	if err := f.rehearse(); err != nil {
		return err
	}
	w := newWork(f)
	if f.in.Thrashes(f.inputTile()) {
		w.spool = stackfile.NewSpool(f.in, f.output)
		defer w.spool.Close()
		f.in.Volume = w.spool.Volume
	}
	stack, err := w.stacks[f.slots[0]]()
	if err != nil {
		return err
	}
	f.result.Out = f.metadata(stack)
	out, err := stackfile.Create(f.output, f.result.Out, f.writing())
	if err != nil {
		return err
	}
	defer out.Close()
	if err := w.fill(out, joinParts(partsOf(out, f.result.Out), stack.Joint)); err != nil {
		return err
	}
	if f.result.Clipped > 0 {
		f.warn(fmt.Sprintf("clipped samples: %d were NaN or outside the range of %v", f.result.Clipped, f.result.Out.Type))
	}
	return f.commit(out)
}

func (f *file) writing() stackfile.Writing {
	how := f.run.writing()
	how.Sync = how.Sync || f.record.InPlace
	return how
}

// inputTile guesses the part of the input that a tile of the output is made from.
func (f *file) inputTile() volume.Shape {
	tile, out := engine.Axes(f.result.Plan.Tile), engine.Axes(f.result.Out.Shape)
	for axis, n := range engine.Axes(f.in.Shape) {
		tile[axis] = engine.CeilDiv(n, engine.CeilDiv(out[axis], tile[axis]))
	}
	return engine.ShapeOf(tile)
}

func (f *file) commit(out stackfile.Output) error {
	err := f.record.Input.checkUnchanged(f.input, f.in.Files)
	for i, paths := range f.run.named {
		err = cmp.Or(err, f.record.Files[i].checkUnchanged(paths[0], paths))
	}
	if err != nil {
		return err
	}
	if err := f.in.Close(); err != nil { // Windows cannot replace an open file
		return err
	}
	f.result.Status = Done
	if err := out.Commit(f.run.ctx); err != nil || !f.run.chunked {
		return err
	}
	err = stackfile.Finish(f.run.ctx, f.output, f.result.Out, f.writing())
	if errors.Is(err, zarr.ErrIncomplete) {
		f.note("this shard is stored, and the output appears when the others are")
		return nil
	}
	return err
}

func (f *file) finish() error {
	f.result.Status = Done
	if exists, stale := f.inspect(); stale == "" {
		return nil
	} else if !f.run.chunked || exists && !f.run.Overwrite {
		return fmt.Errorf("its output, %s, %s", f.output, stale)
	}
	stack, err := f.apply(f.slots[0].device, true)
	if err != nil {
		return err
	}
	f.result.Out = f.metadata(stack)
	return stackfile.Finish(f.run.ctx, f.output, f.result.Out, f.writing())
}
