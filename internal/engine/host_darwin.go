package engine

import "golang.org/x/sys/unix"

func hostMemory() int64 {
	bytes, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return assumedHostMemory
	}
	return int64(bytes)
}
