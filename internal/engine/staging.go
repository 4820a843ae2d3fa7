package engine

import (
	"sync"

	"github.com/voxcl/voxcl/internal/cl"
)

// pinned is host memory that the bus reaches several times faster than Go's.
type pinned struct {
	buffer *cl.Buffer
	memory []byte
}

func newPinned(context *cl.Context, queue *cl.Queue, bytes int64) (pinned, error) {
	buffer, err := context.NewPinnedBuffer(bytes)
	if err != nil {
		return pinned{}, err
	}
	memory, err := queue.Map(buffer, bytes, cl.ReadWrite)
	if err != nil {
		buffer.Release()
		return pinned{}, err
	}
	return pinned{buffer, memory}, nil
}

// release ignores failures, which leave nothing to put right.
func (p pinned) release(queue *cl.Queue) {
	_ = queue.Unmap(p.buffer, p.memory)
	_ = queue.Finish()
	p.buffer.Release()
}

// staging is a small ring of pinned buffers. Pinning is slow, so they are made on demand.
type staging struct {
	free chan struct{} // holds a token for each buffer in use
	mu   sync.Mutex
	idle []pinned
}

// staged lends host memory for one chunk. It may be called concurrently.
func (x *Exec) staged(bytes int64, use func(memory []byte) error) error {
	s := &x.device.staging
	s.free <- struct{}{}
	defer func() { <-s.free }()
	p, err := s.take(x.device.context, x.lane.queue)
	if err != nil {
		return use(uncleared(int(bytes))) // slower, and as right
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.idle = append(s.idle, p)
	}()
	return use(p.memory[:bytes:bytes])
}

func (s *staging) take(context *cl.Context, queue *cl.Queue) (pinned, error) {
	s.mu.Lock()
	if last := len(s.idle) - 1; last >= 0 {
		defer s.mu.Unlock()
		p := s.idle[last]
		s.idle = s.idle[:last]
		return p, nil
	}
	s.mu.Unlock()
	return newPinned(context, queue, chunkBytes)
}

func (s *staging) release(context *cl.Context) {
	if len(s.idle) == 0 {
		return
	}
	queue, err := context.NewQueue()
	if err != nil {
		for _, p := range s.idle {
			p.buffer.Release()
		}
		return
	}
	defer queue.Release()
	for _, p := range s.idle {
		p.release(queue)
	}
}
