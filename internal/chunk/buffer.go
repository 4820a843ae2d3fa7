package chunk

import (
	"sync"
)

// Buffer is reusable working memory.
type Buffer struct{ data []byte }

var buffers = sync.Pool{New: func() any { return new(Buffer) }}

// NewBuffer takes a buffer from a pool.
func NewBuffer() *Buffer { return buffers.Get().(*Buffer) }

// Bytes returns n bytes of any content, in place of those it returned before.
func (b *Buffer) Bytes(n int) []byte {
	if cap(b.data) < n {
		b.data = make([]byte, n, n+min(n/8, 1<<16))
	}
	return b.data[:n]
}

// Release gives the buffer back to the pool.
func (b *Buffer) Release() { buffers.Put(b) }
