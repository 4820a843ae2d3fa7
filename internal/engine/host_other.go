//go:build !linux

package engine

func processLimit() int64 { return 0 }

func adviseHugePages([]byte) {}
