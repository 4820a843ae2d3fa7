package engine

import (
	"crypto/sha256"
	"slices"

	"github.com/voxcl/voxcl/volume"
)

// constant is a read-only buffer that outlives the tile that made it.
type constant struct {
	key    string
	buffer *Buffer       // nil until filled
	ready  chan struct{} // closed once filled, or abandoned
	users  int
}

// Digest returns a short key that stands for samples.
func Digest[T volume.Sample](samples []T) string {
	sum := sha256.Sum256(AsBytes(samples))
	return string(sum[:])
}

// Table returns a read-only device copy of samples, uploaded once while it stays
// in the cache. Like any [Exec.Constant], it counts as scratch.
func Table[T volume.Sample](x *Exec, samples []T) (*Buffer, error) {
	bytes := AsBytes(samples)
	return x.Constant("table "+Digest(bytes), int64(len(bytes)), func(b *Buffer) error { return x.Write(b, bytes) })
}

// Constant returns the read-only buffer cached under key, such as a spectrum or
// a table of twiddles. If there is none, fill makes it. The key must cover all
// that the contents depend on. The buffer is valid until the stage returns, and
// the stage declares it as scratch.
func (x *Exec) Constant(key string, bytes int64, fill func(*Buffer) error) (*Buffer, error) {
	if err := x.makeRoom(bytes); err != nil {
		return nil, err
	}
	m := &x.device.memory
	for {
		c, found := m.useConstant(key)
		if !found {
			if err := x.fillConstant(c, bytes, fill); err != nil {
				return nil, err
			}
		} else if <-c.ready; c.buffer == nil {
			continue // its maker failed
		} else {
			x.held += bytes
		}
		x.constants = append(x.constants, c)
		return c.buffer, nil
	}
}

func (x *Exec) fillConstant(c *constant, bytes int64, fill func(*Buffer) error) error {
	m := &x.device.memory
	defer close(c.ready)
	var buffer *Buffer
	err := Guarded(func() (err error) {
		if buffer, err = x.Alloc(bytes); err != nil {
			return err
		}
		if err = fill(buffer); err != nil {
			return err
		}
		return x.Sync() // other queues will read it
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil {
		m.constants = slices.DeleteFunc(m.constants, func(other *constant) bool { return other == c })
		return err
	}
	x.scratch = slices.DeleteFunc(x.scratch, func(b *Buffer) bool { return b == buffer })
	c.buffer = buffer
	return nil
}

// useConstant finds or adds the entry for key, and marks it as the newest.
func (m *memory) useConstant(key string) (c *constant, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.constants, func(c *constant) bool { return c.key == key })
	if i < 0 {
		c = &constant{key: key, ready: make(chan struct{})}
	} else {
		c = m.constants[i]
		m.constants = slices.Delete(m.constants, i, i+1)
		if c.users == 0 {
			m.cached -= c.buffer.bytes
			m.live += c.buffer.bytes
			m.peak = max(m.peak, m.live)
		}
	}
	c.users++
	m.constants = append(m.constants, c)
	return c, i >= 0
}

func (m *memory) leaveConstant(c *constant) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c.users--; c.users == 0 {
		m.live -= c.buffer.bytes
		m.cached += c.buffer.bytes
		m.evict(m.budget - m.live)
	}
}
