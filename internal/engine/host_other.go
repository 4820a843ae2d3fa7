//go:build !linux

package engine

func hostMemory() int64 { return assumedHostMemory }

func adviseHugePages([]byte) {}
