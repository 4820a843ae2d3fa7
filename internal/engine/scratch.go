package engine

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/voxcl/voxcl/volume"
)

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
