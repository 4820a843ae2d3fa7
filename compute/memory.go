package compute

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/nvml"
	"github.com/voxcl/voxcl/volume"
)

// Memory is what a [Device] has allocated, in bytes. The driver's own share is not
// counted.
type Memory struct {
	// Budget bounds Live + Pooled.
	Budget int64
	// Live is in use by arrays and running calls, and Peak is the most it has been.
	Live, Peak int64
	// Pooled is kept for reuse, and given up when something else needs the room.
	Pooled int64
	_      [0]func()
}

// String gives all four figures.
func (m Memory) String() string {
	return fmt.Sprintf("%s live, %s pooled, %s at the peak, of a budget of %s",
		engine.FormatBytes(m.Live), engine.FormatBytes(m.Pooled), engine.FormatBytes(m.Peak), engine.FormatBytes(m.Budget))
}

// Memory returns the present figures.
func (d *Device) Memory() Memory {
	if d == nil {
		return Memory{}
	}
	usage := d.engine().Usage()
	return Memory{Budget: usage.Budget, Live: usage.Live, Peak: usage.Peak, Pooled: usage.Idle}
}

// LiveArray describes an [Array] that has not been closed.
type LiveArray struct {
	Info volume.Info
	// File and Line locate the call into this module that made the array.
	File string
	Line int
	_    [0]func()
}

// String gives the place, shape, type and size.
func (a LiveArray) String() string {
	return fmt.Sprintf("%s:%d: %v of %v (%s)", a.File, a.Line, a.Info.Shape, a.Info.Type, engine.FormatBytes(a.Info.Bytes()))
}

// LiveArrays lists the device's open arrays, oldest first. After [Device.Close] it
// lists those that were still open then.
func (d *Device) LiveArrays() []LiveArray { return d.arraysAfter(0) }

func (d *Device) arraysAfter(serial int64) (arrays []LiveArray) {
	if d == nil {
		return nil
	}
	for _, a := range d.engine().OpenArrays() {
		if a.Serial > serial {
			arrays = append(arrays, LiveArray{Info: a.Info, File: a.File, Line: a.Line})
		}
	}
	return arrays
}

// Test is the part of [testing.TB] that [CheckLeaks] uses.
type Test interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
}

// CheckLeaks fails a test, when it ends, for each array that was made on device after
// this call and never closed, and names the line that made it. Closing the device
// does not hide a leak. Tests that run in parallel need a device each.
func CheckLeaks(t Test, device *Device) {
	t.Helper()
	before := engine.ArraysMade()
	t.Cleanup(func() {
		t.Helper()
		for _, array := range device.arraysAfter(before) {
			t.Errorf("leaked an array made at %v", array)
		}
	})
}

// Usage is how busy a GPU is with the work of all processes, as nvidia-smi shows it.
type Usage struct {
	// Used and Free are bytes of memory.
	Used, Free int64
	// Load is the percentage of recent time in which a kernel ran, or -1 if unknown.
	Load int
	_    [0]func()
}

// Usage asks NVIDIA's management library, without opening the device. It reports
// false for other devices, and where that library is missing.
func (i DeviceInfo) Usage() (Usage, bool) {
	status, ok := nvml.Query(i.openCL)
	return Usage{Used: status.Used, Free: status.Free, Load: status.Load}, ok
}
