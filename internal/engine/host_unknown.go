//go:build !linux && !darwin && !windows

package engine

func hostMemory() int64 { return assumedHostMemory }
