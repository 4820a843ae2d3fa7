package cl

import (
	"cmp"
	"runtime"
	"unsafe"
)

// Buffer is device memory.
type Buffer struct {
	api    *api
	handle uintptr
}

const (
	memReadWrite    = 1 << 0
	memAllocHostPtr = 1 << 4
)

// NewBuffer allocates device memory, with undefined contents.
func (c *Context) NewBuffer(bytes int64) (*Buffer, error) { return c.newBuffer(bytes, memReadWrite) }

// NewPinnedBuffer allocates host memory that, once mapped, the device transfers
// from and to at full speed.
func (c *Context) NewPinnedBuffer(bytes int64) (*Buffer, error) {
	return c.newBuffer(bytes, memReadWrite|memAllocHostPtr)
}

func (c *Context) newBuffer(bytes int64, flags uintptr) (*Buffer, error) {
	handle, err := c.api.create(createBuffer, c.handle, flags, uintptr(bytes), 0)
	if err != nil {
		return nil, err
	}
	return &Buffer{c.api, handle}, nil
}

// Release frees the buffer once the commands that use it have run.
func (b *Buffer) Release() { b.api.call(releaseMemObject, b.handle) }

// Queue runs commands in the order in which they were given.
type Queue struct {
	api    *api
	handle uintptr
	timer  Timer  // nil unless the queue is timed
	watch  *watch // nil if the driver reports faults by itself
}

// NewQueue creates an in-order queue.
func (c *Context) NewQueue() (*Queue, error) { return c.newQueue(0, nil) }

func (c *Context) newQueue(properties uintptr, timer Timer) (*Queue, error) {
	handle, err := c.api.create(createCommandQueue, c.handle, c.device, properties)
	if err != nil {
		return nil, err
	}
	queue := &Queue{api: c.api, handle: handle, timer: timer}
	if !c.reportsFaults {
		queue.watch = &watch{api: c.api}
	}
	return queue, nil
}

// Release frees the queue once its commands have run.
func (q *Queue) Release() {
	q.watch.release()
	q.api.call(releaseCommandQueue, q.handle)
}

// Finish waits for every command given so far. Like every wait, it fails if any
// earlier command did.
func (q *Queue) Finish() error {
	finished := q.api.check(finish, q.handle)
	return cmp.Or(q.watch.failure(), finished)
}

// Launch queues a kernel. Each global size is a multiple of its local size.
func (q *Queue) Launch(k *Kernel, global, local [3]int) error {
	return q.enqueue(Launched, 0, enqueueNDRangeKernel, q.handle, k.handle, 3, 0,
		uintptr(unsafe.Pointer(&global)), uintptr(unsafe.Pointer(&local)))
}

// Write copies src into the buffer, and waits until it is there.
func (q *Queue) Write(dst *Buffer, offset int64, src []byte) error {
	return q.transfer(Uploaded, enqueueWriteBuffer, dst, offset, src)
}

// Read fills dst from the buffer, and waits for it.
func (q *Queue) Read(dst []byte, src *Buffer, offset int64) error {
	return q.transfer(Downloaded, enqueueReadBuffer, src, offset, dst)
}

// transfer waits on an event instead of blocking in the enqueue call, so that
// other goroutines can queue their transfers meanwhile.
func (q *Queue) transfer(command Command, f function, buffer *Buffer, offset int64, host []byte) error {
	if len(host) == 0 {
		return nil
	}
	var pin runtime.Pinner
	pin.Pin(&host[0])
	defer pin.Unpin()
	event := new(uintptr)
	if err := q.api.check(f, q.handle, buffer.handle, 0, uintptr(offset), uintptr(len(host)),
		uintptr(unsafe.Pointer(&host[0])), 0, 0, uintptr(unsafe.Pointer(event))); err != nil {
		return err
	}
	return q.await(command, int64(len(host)), event)
}

// await waits for a command, and releases its event.
func (q *Queue) await(command Command, bytes int64, event *uintptr) error {
	defer q.api.call(releaseEvent, *event)
	flushed := q.api.check(flush, q.handle)
	waited := q.api.check(waitForEvents, 1, uintptr(unsafe.Pointer(event)))
	if err := cmp.Or(q.watch.failure(), waited); err != nil {
		return err
	}
	if q.timer != nil && flushed == nil {
		return q.report(command, bytes, *event)
	}
	return flushed
}

// Copy queues a copy between buffers.
func (q *Queue) Copy(dst *Buffer, dstOffset int64, src *Buffer, srcOffset, bytes int64) error {
	return q.enqueue(Copied, bytes, enqueueCopyBuffer, q.handle, src.handle, dst.handle,
		uintptr(srcOffset), uintptr(dstOffset), uintptr(bytes))
}

// Rect locates a block within a buffer.
type Rect struct {
	Buffer *Buffer
	// Origin is in bytes, rows and planes; the pitches are in bytes.
	Origin               [3]int
	RowPitch, PlanePitch int
}

// CopyRect queues a copy of a block of size bytes, rows and planes.
func (q *Queue) CopyRect(dst, src Rect, size [3]int) error {
	return q.enqueue(Copied, int64(size[0]*size[1]*size[2]), enqueueCopyBufferRect, q.handle, src.Buffer.handle, dst.Buffer.handle,
		uintptr(unsafe.Pointer(&src.Origin)), uintptr(unsafe.Pointer(&dst.Origin)), uintptr(unsafe.Pointer(&size)),
		uintptr(src.RowPitch), uintptr(src.PlanePitch), uintptr(dst.RowPitch), uintptr(dst.PlanePitch))
}

// Access says what the host will do with mapped memory.
type Access uintptr

// The kinds of access. Overwrite leaves the old contents undefined.
const (
	ReadOnly  Access = 1 << 0
	ReadWrite Access = 1<<0 | 1<<1
	Overwrite Access = 1 << 2
)

// Map waits for earlier commands, and gives the host the start of a buffer.
func (q *Queue) Map(buffer *Buffer, bytes int64, access Access) ([]byte, error) {
	const blocking = 1
	address, err := q.api.create(enqueueMapBuffer, q.handle, buffer.handle, blocking, uintptr(access), 0, uintptr(bytes), 0, 0, 0)
	if err != nil {
		return nil, err
	}
	mapped := unsafe.Slice((*byte)(foreign(address)), bytes)
	if err := q.watch.failure(); err != nil {
		_ = q.Unmap(buffer, mapped) // the earlier failure matters more
		return nil, err
	}
	return mapped, nil
}

// Unmap queues the return of mapped memory to the device.
func (q *Queue) Unmap(buffer *Buffer, mapped []byte) error {
	return q.enqueue(unmapped, 0, enqueueUnmapMemObject, q.handle, buffer.handle, uintptr(unsafe.Pointer(&mapped[0])))
}
