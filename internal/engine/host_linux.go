package engine

import (
	"os"

	"golang.org/x/sys/unix"
)

func hostMemory() int64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return assumedHostMemory
	}
	return int64(info.Totalram) * int64(info.Unit)
}

func processLimit() int64 { return cgroupLimit(os.DirFS("/")) }

// adviseHugePages makes the first touch of a large slice several times cheaper.
func adviseHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only a hint
}
