// Package cl calls OpenCL 1.2 without cgo. It knows nothing about images.
//
// The driver is loaded by the first call of [Devices]. Contexts, queues, buffers
// and programs may be shared between goroutines; a [Kernel] may not, because its
// arguments are state. Every transfer returns only when the driver has finished
// with the Go memory that it was given.
package cl
