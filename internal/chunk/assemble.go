package chunk

import (
	"os"
	"sync"

	"github.com/voxcl/voxcl/volume"
)

// assemblyBytes bounds the memory that unfinished chunks take.
const assemblyBytes = 64 << 20

// An Assembler gathers boxes, which come in any order and never overlap, into
// whole chunks. Unfinished chunks that do not fit its memory wait in a scratch
// file. It is safe for concurrent use.
type Assembler[K comparable] struct {
	scratchPath string
	chunkBytes  int

	mu        sync.Mutex
	pending   map[K]*unfinished
	room      int // bytes of memory still to be had
	scratch   *os.File
	slots     int64
	freeSlots []int64
}

type unfinished struct {
	missing int     // voxels
	memory  *Buffer // nil if the chunk is in the scratch file
	data    []byte
	slot    int64
}

// NewAssembler returns an Assembler for chunks of up to chunkBytes. It creates
// the file at scratchPath if it needs one.
func NewAssembler[K comparable](scratchPath string, chunkBytes int) *Assembler[K] {
	return &Assembler[K]{scratchPath: scratchPath, chunkBytes: chunkBytes, pending: map[K]*unfinished{}, room: assemblyBytes}
}

// Add stores what src has of the chunk that covers box. If that completes the
// chunk, Add calls whole with it, which must neither change nor keep it.
func (a *Assembler[K]) Add(key K, box volume.Box, src View, whole func(View) error) error {
	chunk := View{box, src.Size, src.Contiguous(box)}
	if chunk.Data != nil {
		return whole(chunk)
	}
	length := box.Shape().Len() * src.Size
	buffer := NewBuffer()
	defer buffer.Release()
	if box.In(src.Box) {
		chunk.Data = buffer.Bytes(length)
		Copy(chunk, src)
		return whole(chunk)
	}
	u, err := a.start(key, box, length)
	if err != nil {
		return err
	}
	if chunk.Data = u.data; u.memory != nil {
		Copy(chunk, src)
	} else if err := a.spill(u, chunk, src); err != nil {
		return err
	}
	if !a.completes(key, box.Intersect(src.Box).Shape().Len()) {
		return nil
	}
	defer a.release(u)
	if u.memory == nil {
		chunk.Data = buffer.Bytes(length)
		if _, err := a.scratch.ReadAt(chunk.Data, u.slot); err != nil {
			return err
		}
	}
	return whole(chunk)
}

func (a *Assembler[K]) start(key K, box volume.Box, length int) (*unfinished, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if u, ok := a.pending[key]; ok {
		return u, nil
	}
	u := &unfinished{missing: box.Shape().Len()}
	switch last := len(a.freeSlots) - 1; {
	case length <= a.room:
		a.room -= length
		u.memory = NewBuffer()
		if cap(u.memory.data) > 2*length { // it would hold more than is counted
			u.memory.Release()
			u.memory = new(Buffer)
		}
		u.data = u.memory.Bytes(length)
	case last >= 0:
		u.slot, a.freeSlots = a.freeSlots[last], a.freeSlots[:last]
	default:
		if a.scratch == nil {
			var err error
			if a.scratch, err = os.Create(a.scratchPath); err != nil {
				return nil, err
			}
		}
		u.slot = a.slots * int64(a.chunkBytes)
		a.slots++
	}
	a.pending[key] = u
	return u, nil
}

// spill writes src's part of chunk, joining runs that are adjacent in the file.
func (a *Assembler[K]) spill(u *unfinished, chunk, src View) error {
	buffer := NewBuffer()
	defer buffer.Release()
	var err error
	run, start := buffer.Bytes(a.chunkBytes)[:0], 0
	flush := func() {
		if err == nil {
			_, err = a.scratch.WriteAt(run, u.slot+int64(start))
		}
	}
	Runs(chunk, src, func(to, from, length int) {
		if to != start+len(run) {
			flush()
			run, start = run[:0], to
		}
		run = append(run, src.Data[from:from+length]...)
	})
	flush()
	return err
}

func (a *Assembler[K]) completes(key K, voxels int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	u := a.pending[key]
	if u.missing -= voxels; u.missing > 0 {
		return false
	}
	delete(a.pending, key)
	return true
}

func (a *Assembler[K]) release(u *unfinished) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if u.memory == nil {
		a.freeSlots = append(a.freeSlots, u.slot)
		return
	}
	a.room += len(u.data)
	u.memory.Release()
}

// Close drops the unfinished chunks, once no Add is in progress. The caller
// removes the scratch file.
func (a *Assembler[K]) Close() {
	clear(a.pending)
	if a.scratch != nil {
		_ = a.scratch.Close() // nothing in it is needed
	}
}
