package engine

import (
	"github.com/voxcl/voxcl/internal/cl"
)

// lane is a queue with its own kernel objects. One tile holds it at a time, on
// one OS thread: sharing a kernel object gives silently wrong results.
type lane struct {
	queue   *cl.Queue
	kernels map[kernelKey]*cl.Kernel
	// clipped is the counter that converting kernels add to; zero between tiles.
	clipped *Buffer
	small   pinned
}

type kernelKey struct {
	program programKey
	name    string
}

const mostIdleLanes = 16

func (d *Device) takeLane() (*lane, error) {
	d.mu.Lock()
	if last := len(d.idleLanes) - 1; last >= 0 {
		idle := d.idleLanes[last]
		d.idleLanes = d.idleLanes[:last]
		d.mu.Unlock()
		return idle, nil
	}
	d.mu.Unlock()
	queue, err := d.context.NewQueue()
	if err != nil {
		return nil, err
	}
	l := &lane{queue: queue, kernels: map[kernelKey]*cl.Kernel{}}
	counter, err := d.context.NewBuffer(4)
	if err == nil {
		l.clipped = &Buffer{bytes: 4, device: counter}
		err = queue.Write(counter, 0, make([]byte, 4))
	}
	if err != nil {
		l.release()
		return nil, err
	}
	return l, nil
}

func (d *Device) returnLane(l *lane) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.idleLanes) < mostIdleLanes {
		d.idleLanes = append(d.idleLanes, l)
		return
	}
	l.release()
}

func (l *lane) kernel(d *Device, p Program, name string) (*cl.Kernel, error) {
	key := kernelKey{programKey{p.files, p.defines}, name}
	if kernel, ok := l.kernels[key]; ok {
		return kernel, nil
	}
	kernel, err := d.newKernel(p, name)
	if err != nil {
		return nil, err
	}
	if len(l.kernels) >= mostPrograms {
		l.releaseKernels()
	}
	l.kernels[key] = kernel
	return kernel, nil
}

// tray returns the lane's pinned memory for a small transfer, or nil if it does not serve.
// With Go's memory, NVIDIA's driver takes 0.2 ms for a few bytes: as long as a fast kernel.
func (l *lane) tray(d *Device, bytes int64) []byte {
	if bytes > smallBytes || !d.hasBus() {
		return nil
	}
	if l.small.buffer == nil {
		var err error
		if l.small, err = newPinned(d.context, l.queue, smallBytes); err != nil {
			return nil
		}
	}
	return l.small.memory[:bytes:bytes]
}

func (l *lane) releaseKernels() {
	for _, kernel := range l.kernels {
		kernel.Release()
	}
	clear(l.kernels)
}

func (l *lane) release() {
	l.releaseKernels()
	if l.clipped != nil {
		l.clipped.release()
	}
	if l.small.buffer != nil {
		l.small.release(l.queue)
	}
	l.queue.Release()
}
