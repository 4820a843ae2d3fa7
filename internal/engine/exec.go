package engine

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/voxcl/voxcl/internal/cl"
)

// Exec is what a stage works with while it computes one tile. Commands run in the
// order given. Except where a method says otherwise, it is for the stage's own
// goroutine.
type Exec struct {
	Traits
	device *Device
	job    *Job
	lane   *lane // nil on the Go back end

	reserved, held int64
	scratch        []*Buffer   // in use by the current stage
	constants      []*constant // likewise
	// Queued commands may still use these, so only this queue can reuse them.
	freed          []*Buffer
	freedConstants []*constant

	countsClipped bool
	clipped       atomic.Int64
	launching     Timing // what a profile calls the kernel being queued
	stage         string
	iterated      func(done, total int)
}

// execute calls work with a queue and a reservation of bytes, and waits for
// whatever it queued.
func (j *Job) execute(bytes int64, work func(x *Exec) error) error {
	d := j.device
	if err := d.memory.reserve(j.ctx, bytes); err != nil {
		return err
	}
	defer d.memory.settle(bytes, 0)
	x := &Exec{Traits: d.traits, device: d, job: j, reserved: bytes}
	if !x.Go {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		if x.lane, err = d.takeLane(); err != nil {
			return classify(err)
		}
	}
	err := Guarded(func() error { return x.profiled(work) })
	x.endStage()
	err = cmp.Or(err, x.Sync())
	if err == nil {
		j.clipped.Add(x.clipped.Load())
	}
	switch {
	case x.Go:
	case err == nil:
		d.returnLane(x.lane)
	default:
		x.lane.release() // its state is unknown
	}
	return classify(err)
}

// classify marks a driver's failure to allocate as [ErrOutOfMemory].
func classify(err error) error {
	if cl.IsOutOfMemory(err) && !errors.Is(err, ErrOutOfMemory) {
		return fmt.Errorf("%w: %w", ErrOutOfMemory, err)
	}
	return err
}

// Sync waits for all queued commands. A long loop calls it now and then, so that
// it can be cancelled.
func (x *Exec) Sync() error {
	var err error
	if x.countsClipped {
		var count int64
		count, err = x.takeClipped()
		x.clipped.Add(count)
		x.countsClipped = false
	}
	if !x.Go {
		err = cmp.Or(err, x.lane.queue.Finish())
	}
	for _, buffer := range x.freed {
		x.held -= buffer.bytes
		x.device.memory.put(buffer)
	}
	for _, c := range x.freedConstants {
		x.held -= c.buffer.bytes
		x.device.memory.leaveConstant(c)
	}
	x.freed, x.freedConstants = nil, nil
	return cmp.Or(err, x.job.ctx.Err())
}

// Iterated waits for the device, and reports that done of total iterations on
// this tile have run.
func (x *Exec) Iterated(done, total int) error {
	if err := x.Sync(); err != nil {
		return err
	}
	if x.iterated != nil {
		x.iterated(done, total)
	}
	return nil
}

// Write copies a little host data to the start of a buffer, and waits for it.
func (x *Exec) Write(dst *Buffer, src []byte) error {
	if x.Go {
		copy(dst.host[:len(src)], src)
		return nil
	}
	if tray := x.lane.tray(x.device, int64(len(src))); tray != nil {
		copy(tray, src)
		src = tray
	}
	return x.lane.queue.Write(dst.device, 0, src)
}

// Read waits for queued commands, and copies the start of a buffer to the host.
func (x *Exec) Read(dst []byte, src *Buffer) error {
	if x.Go {
		copy(dst, src.host[:len(dst)])
		return nil
	}
	if tray := x.lane.tray(x.device, int64(len(dst))); tray != nil {
		defer copy(dst, tray)
		return x.lane.queue.Read(tray, src.device, 0)
	}
	return x.lane.queue.Read(dst, src.device, 0)
}

// ClipCounter returns the argument that a kernel passes to report_clipped when it
// writes out. Ask for it anew for each launch.
func (x *Exec) ClipCounter(out Tile) *Buffer {
	if !out.Type.IsInteger() {
		return nil
	}
	x.countsClipped = true
	return x.lane.clipped
}

// takeClipped waits for the queue, and returns and resets the counter.
func (x *Exec) takeClipped() (int64, error) {
	count := make([]uint32, 1)
	if err := x.Read(AsBytes(count), x.lane.clipped); err != nil || count[0] == 0 {
		return 0, err
	}
	return int64(count[0]), x.Write(x.lane.clipped, make([]byte, 4))
}
