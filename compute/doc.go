// Package compute runs operations on a GPU, an OpenCL CPU device, or in pure Go.
//
// An operation is a struct value from a package such as filter. [Run] applies one
// to a volume and returns a new one; [Device.RunTo] writes into a host volume, an
// [Array] on the device, or a file. A [Chain] stays on the device between its
// operations. Volumes that do not fit the device's memory budget are cut into
// tiles, which gives the same result unless an operation says otherwise.
//
// Operations that pick values, such as a median, keep the sample type. Those that
// weigh values compute in float32. Storing a result as an integer type rounds it
// once, half to even, saturates it, and turns NaN into 0; [Report.Clipped] counts
// the samples that were lost so.
//
// Calls block until their work is done or their context ends. A [Device] is safe
// for concurrent use. Bad arguments give errors that wrap [volume.ErrInvalid].
package compute

import (
	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/internal/engine"
)

// Errors wrap these values; test for them with [errors.Is].
var (
	// ErrOutOfMemory means that even the smallest useful tiles do not fit.
	ErrOutOfMemory = engine.ErrOutOfMemory
	// ErrNoDevice means that nothing matches the choice given to [Open].
	ErrNoDevice = engine.ErrNoDevice
	// ErrUnsupported means that the device lacks a feature, such as float64.
	ErrUnsupported = engine.ErrUnsupported
	// ErrClosed means that a device or array was used after Close.
	ErrClosed = engine.ErrClosed
)

// DriverError is a failed OpenCL call. Its fields are Call, the function's name;
// Code, its status; and Log, the compiler's output if a build failed.
type DriverError = cl.Error
