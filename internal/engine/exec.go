package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/volume"
)

// Tile is a box of a volume, packed in a buffer. Box is in the volume's
// coordinates.
type Tile struct {
	*Buffer
	Box  volume.Box
	Type volume.Type
}

// Shape returns the size of the tile's box.
func (t Tile) Shape() volume.Shape { return t.Box.Shape() }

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

// Alloc returns a scratch buffer with undefined contents, which is freed when the
// stage returns.
func (x *Exec) Alloc(size int64) (*Buffer, error) {
	if size < 1 {
		return nil, fmt.Errorf("internal error: a buffer of %d bytes", size)
	}
	testing := &x.device.config.Testing
	if testing.FailAllocation != nil && testing.FailAllocation() {
		return nil, fmt.Errorf("%w: the allocation of %s was refused", ErrOutOfMemory, FormatBytes(size))
	}
	buffer := takeSized(&x.freed, size)
	if buffer == nil {
		err := x.makeRoom(size)
		if err == nil {
			buffer, err = x.device.memory.get(size)
		}
		if err != nil {
			return nil, err
		}
		x.held += size
	}
	x.scratch = append(x.scratch, buffer)
	if testing.Strict {
		// NaN as a float, and an unlikely integer. The start is enough to be noticed.
		return buffer, x.Write(buffer, bytes.Repeat([]byte{0xFF}, int(min(size, 4<<20))))
	}
	return buffer, nil
}

// NewTile allocates a scratch tile.
func (x *Exec) NewTile(box volume.Box, t volume.Type) (Tile, error) {
	buffer, err := x.Alloc(SizeOf(box, t))
	return Tile{buffer, box, t}, err
}

// makeRoom keeps the tile within its reservation.
func (x *Exec) makeRoom(size int64) error {
	if x.held+size <= x.reserved {
		return nil
	}
	if err := x.Sync(); err != nil {
		return err
	}
	if x.held+size > x.reserved && x.device.config.Testing.Strict {
		return fmt.Errorf("internal error: %d bytes in use where %d were declared", x.held+size, x.reserved)
	}
	return nil
}

// Free gives a scratch buffer back early. It leaves any other buffer alone.
func (x *Exec) Free(buffer *Buffer) {
	if i := slices.Index(x.scratch, buffer); i >= 0 {
		x.scratch = slices.Delete(x.scratch, i, i+1)
		x.freed = append(x.freed, buffer)
	}
}

// freeExcept frees all scratch but the given buffers, and all constants.
func (x *Exec) freeExcept(keep []*Buffer) {
	for _, buffer := range slices.Clone(x.scratch) {
		if !slices.Contains(keep, buffer) {
			x.Free(buffer)
		}
	}
	x.freedConstants = append(x.freedConstants, x.constants...)
	x.constants = nil
}

func (x *Exec) endStage() { x.freeExcept(nil) }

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

// CopyBox copies the voxels of box from src to dst, where they start at to. Both
// positions are in the coordinates of the tiles' boxes.
func (x *Exec) CopyBox(dst Tile, to volume.Point, src Tile, box volume.Box) error {
	shape, size := box.Shape(), src.Type.Size()
	from, into := src.rect(box.Min), dst.rect(to)
	row := shape.X * size
	switch {
	case x.Go:
		return x.Parallel(shape.Z*shape.Y, func(first, end int) {
			for i := first; i < end; i++ {
				z, y := i/shape.Y, i%shape.Y
				copy(dst.host[offsetOf(into, z, y):][:row], src.host[offsetOf(from, z, y):])
			}
		})
	case src.isRun(shape) && dst.isRun(shape):
		return x.lane.queue.Copy(dst.device, int64(offsetOf(into, 0, 0)), src.device, int64(offsetOf(from, 0, 0)), SizeOf(box, src.Type))
	}
	return x.lane.queue.CopyRect(into, from, [3]int{row, shape.Y, shape.Z})
}

// isRun reports whether a box of this shape is contiguous in the tile.
func (t Tile) isRun(shape volume.Shape) bool {
	own := t.Shape()
	return shape.Z == 1 && (shape.Y == 1 || shape.X == own.X) || shape.Y == own.Y && shape.X == own.X
}

func (t Tile) rect(at volume.Point) cl.Rect {
	shape, size, p := t.Shape(), t.Type.Size(), at.Sub(t.Box.Min)
	return cl.Rect{Buffer: t.device, Origin: [3]int{p.X * size, p.Y, p.Z}, RowPitch: shape.X * size, PlanePitch: shape.Y * shape.X * size}
}

func offsetOf(r cl.Rect, z, y int) int {
	return (r.Origin[2]+z)*r.PlanePitch + (r.Origin[1]+y)*r.RowPitch + r.Origin[0]
}
