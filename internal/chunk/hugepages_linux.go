package chunk

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ExpectFilling says that all of data is about to be written. If it is large it is
// probably new, and faulting it in by huge pages is three times faster.
func ExpectFilling(data []byte) {
	if len(data) < 16<<20 {
		return
	}
	page := os.Getpagesize()
	data = data[int(-uintptr(unsafe.Pointer(&data[0]))%uintptr(page)):]
	_ = unix.Madvise(data[:len(data)/page*page], unix.MADV_HUGEPAGE) // it is only advice
}
