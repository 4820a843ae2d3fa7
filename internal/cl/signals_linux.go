//go:build (amd64 || arm64) && !noopencl

package cl

import (
	"sync"
	"syscall"
	"unsafe"
)

// sigaction is the kernel's struct, not the C library's.
type sigaction struct{ handler, flags, restorer, mask uint64 }

const (
	lastSignal = 31
	onAltStack = 0x08000000 // SA_ONSTACK
)

var guard struct {
	sync.Mutex
	active int
	saved  [lastSignal + 1]sigaction
}

// guardSignals records the process's signal handlers, and returns the function
// that puts them back. PoCL and its LLVM replace fifteen of Go's while they start
// and compile, after which a nil dereference can kill the process, signal.Notify
// loses signals, and Ctrl-C breaks a build.
func guardSignals() (restore func()) {
	guard.Lock()
	defer guard.Unlock()
	// While another call is under way, the current handlers may be the driver's.
	if guard.active == 0 {
		for signal := 1; signal <= lastSignal; signal++ {
			swapAction(signal, nil, &guard.saved[signal])
		}
	}
	guard.active++
	return restoreSignals
}

func restoreSignals() {
	guard.Lock()
	defer guard.Unlock()
	guard.active--
	// Go has one handler for all signals, and no driver touches SIGURG.
	goHandler := guard.saved[syscall.SIGURG].handler
	const ignore = 1
	for signal := 1; signal <= lastSignal; signal++ {
		var now sigaction
		swapAction(signal, nil, &now)
		switch {
		case now == guard.saved[signal], now.handler == goHandler, now.handler <= ignore:
			// Unchanged, or changed by the program through os/signal.
		case signal == int(syscall.SIGFPE):
			// PoCL's handler lets a kernel survive an integer division by zero.
			now.flags |= onAltStack
			swapAction(signal, &now, nil)
		default:
			swapAction(signal, &guard.saved[signal], nil)
		}
	}
}

func swapAction(signal int, next, previous *sigaction) {
	const maskBytes = 8
	// It fails only to change SIGKILL and SIGSTOP, which never differ.
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(previous)), maskBytes, 0, 0)
}
