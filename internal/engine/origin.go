package engine

import (
	"cmp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/voxcl/voxcl/volume"
)

// origin is when and where an array was made.
type origin struct {
	serial  int64
	callers []uintptr
}

var arraysMade atomic.Int64

// ArraysMade returns the serial number of the process's newest array.
func ArraysMade() int64 { return arraysMade.Load() }

func newOrigin() origin {
	callers := make([]uintptr, 32)
	return origin{arraysMade.Add(1), callers[:runtime.Callers(3, callers)]}
}

// line finds the innermost caller that is not this library itself.
func (o origin) line() (file string, line int) {
	const module = "github.com/voxcl/voxcl/"
	for frames := runtime.CallersFrames(o.callers); ; {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, module) || strings.HasSuffix(frame.File, "_test.go") {
			return frame.File, frame.Line
		}
	}
}

// OpenArray describes an array that has not been closed.
type OpenArray struct {
	Serial int64
	Info   volume.Info
	File   string
	Line   int
}

// OpenArrays lists the open arrays, oldest first; after Close, those that it freed.
func (d *Device) OpenArrays() []OpenArray {
	arrays := d.openArrays()
	d.mu.Lock()
	list := slices.Clone(d.leftOpen)
	d.mu.Unlock()
	if list != nil {
		return list
	}
	for _, array := range arrays {
		file, line := array.origin.line()
		list = append(list, OpenArray{array.origin.serial, array.Info(), file, line})
	}
	slices.SortFunc(list, func(a, b OpenArray) int { return cmp.Compare(a.Serial, b.Serial) })
	return list
}

func (d *Device) noteLeftOpen() {
	list := d.OpenArrays()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.leftOpen = list
}
