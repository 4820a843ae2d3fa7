package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/volume"
)

// Buffer is device memory; on the Go back end, a slice.
type Buffer struct {
	bytes  int64
	device *cl.Buffer
	host   []byte
}

// Bytes returns the buffer's size.
func (b *Buffer) Bytes() int64 { return b.bytes }

// Samples views a buffer of the Go back end as a slice.
func Samples[T volume.Sample](b *Buffer) []T { return FromBytes[T](b.host) }

// memory keeps a device within its budget. Drivers grant more than exists, so it
// cannot wait for them to refuse.
//
// A tile reserves its peak before it starts, and so never runs dry halfway.
// Freed buffers are kept for reuse, because a fresh one costs as much as a fast
// filter.
type memory struct {
	context               *cl.Context
	budget, maxAllocation int64

	mu        sync.Mutex
	changed   chan struct{} // closed when a reservation ends
	reserved  int64         // by running tiles
	kept      int64         // by arrays
	live      int64         // in use by tiles and arrays
	peak      int64         // of live
	pooled    int64
	pool      []*Buffer // oldest first
	cached    int64     // in constants that nothing is using
	constants []*constant
}

// Usage is a snapshot of a device's memory, in bytes.
type Usage struct{ Budget, Live, Idle, Peak int64 }

// Usage returns the current figures.
func (d *Device) Usage() Usage {
	m := &d.memory
	m.mu.Lock()
	defer m.mu.Unlock()
	return Usage{Budget: m.budget, Live: m.live, Idle: m.pooled + m.cached, Peak: m.peak}
}

// available is what a job can plan with.
func (m *memory) available() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.budget - m.kept
}

// reserve waits until running tiles leave room for bytes.
func (m *memory) reserve(ctx context.Context, bytes int64) error {
	for {
		m.mu.Lock()
		room := m.budget - m.kept
		if bytes+m.reserved <= room {
			m.reserved += bytes
			m.mu.Unlock()
			return nil
		}
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		changed := m.changed
		m.mu.Unlock()
		if bytes > room {
			return fmt.Errorf("%w: %s is needed, and the budget has %s left", ErrOutOfMemory, FormatBytes(bytes), FormatBytes(room))
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// settle ends a reservation, and changes what arrays keep.
func (m *memory) settle(reserved, kept int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reserved -= reserved
	m.kept += kept
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// get returns a buffer with undefined contents.
func (m *memory) get(bytes int64) (*Buffer, error) {
	if bytes > m.maxAllocation {
		return nil, fmt.Errorf("%w: a buffer of %s is needed, and the device allows %s",
			ErrOutOfMemory, FormatBytes(bytes), FormatBytes(m.maxAllocation))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.live+bytes > m.budget {
		return nil, fmt.Errorf("%w: %s more does not fit the budget of %s", ErrOutOfMemory, FormatBytes(bytes), FormatBytes(m.budget))
	}
	m.live += bytes
	m.peak = max(m.peak, m.live)
	if buffer := takeSized(&m.pool, bytes); buffer != nil {
		m.pooled -= bytes
		return buffer, nil
	}
	m.evict(m.budget - m.live)
	if m.context == nil {
		return &Buffer{bytes: bytes, host: uncleared(int(bytes))}, nil
	}
	device, err := m.context.NewBuffer(bytes)
	if err != nil {
		m.live -= bytes
		return nil, err
	}
	return &Buffer{bytes: bytes, device: device}, nil
}

// takeSized removes and returns the newest buffer of a size, if there is one.
func takeSized(buffers *[]*Buffer, bytes int64) *Buffer {
	for i, buffer := range slices.Backward(*buffers) {
		if buffer.bytes == bytes {
			*buffers = slices.Delete(*buffers, i, i+1)
			return buffer
		}
	}
	return nil
}

// put takes back a buffer that no queued command uses.
func (m *memory) put(buffer *Buffer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.live -= buffer.bytes
	m.pooled += buffer.bytes
	m.pool = append(m.pool, buffer)
	m.evict(m.budget - m.live)
}

// evict frees idle memory, oldest first, until at most room bytes are left. The
// pool and the constants are also bounded by the peak, so that a long run over
// ever new shapes stays flat.
func (m *memory) evict(room int64) {
	const mostBuffers, mostConstants, leastWorthKeeping = 256, 128, 64 << 20
	limit := max(2*m.peak, leastWorthKeeping)
	for len(m.pool) > 0 && (m.pooled+m.cached > room || m.pooled > limit || len(m.pool) > mostBuffers) {
		m.pooled -= m.pool[0].bytes
		m.pool[0].release()
		m.pool = slices.Delete(m.pool, 0, 1)
	}
	count := len(m.constants)
	m.constants = slices.DeleteFunc(m.constants, func(c *constant) bool {
		if c.users > 0 || m.cached <= min(room, limit) && count <= mostConstants {
			return false
		}
		count--
		m.cached -= c.buffer.bytes
		c.buffer.release()
		return true
	})
}

// trim frees all idle memory.
func (m *memory) trim() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.evict(0)
}

func (b *Buffer) release() {
	if b.device != nil {
		b.device.Release()
	}
}
