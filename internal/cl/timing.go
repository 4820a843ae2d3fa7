package cl

import (
	"runtime"
	"time"
	"unsafe"
)

// Command is a kind of command that a queue can time.
type Command int

// The kinds of command.
const (
	Launched Command = iota
	Uploaded
	Downloaded
	Copied
	unmapped // never timed
)

// Timer is told how long the device took over a command, and the bytes that it
// moved if it is no launch. It is called by the goroutine that gave the command.
type Timer func(command Command, bytes int64, took time.Duration)

// NewTimedQueue creates a queue that waits for each command, and reports it.
func (c *Context) NewTimedQueue(timer Timer) (*Queue, error) {
	const profiling = 1 << 1
	return c.newQueue(profiling, timer)
}

// enqueue adds the three arguments about events that end every command.
//
//go:uintptrescapes
func (q *Queue) enqueue(command Command, bytes int64, f function, args ...uintptr) error {
	timed := q.timer != nil && command != unmapped
	if !timed && q.watch == nil {
		return q.api.check(f, append(args, 0, 0, 0)...)
	}
	event := new(uintptr)
	var pin runtime.Pinner
	pin.Pin(event)
	defer pin.Unpin()
	if err := q.api.check(f, append(args, 0, 0, uintptr(unsafe.Pointer(event)))...); err != nil {
		return err
	}
	if !timed {
		q.watch.add(f, *event)
		return nil
	}
	return q.await(command, bytes, event)
}

func (q *Queue) report(command Command, bytes int64, event uintptr) error {
	const started, ended = 0x1282, 0x1283
	nanoseconds := new([2]int64)
	for i, query := range []uintptr{started, ended} {
		if err := q.api.check(getEventProfilingInfo, event, query, 8, uintptr(unsafe.Pointer(&nanoseconds[i])), 0); err != nil {
			return err
		}
	}
	q.timer(command, bytes, time.Duration(nanoseconds[1]-nanoseconds[0]))
	return nil
}
