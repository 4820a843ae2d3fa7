//go:build !linux || !(amd64 || arm64) || noopencl

package cl

// guardSignals protects Go's signal handlers on Linux only.
func guardSignals() (restore func()) { return func() {} }
