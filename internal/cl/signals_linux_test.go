//go:build (amd64 || arm64) && !noopencl

package cl

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

// withPoCL runs a test in a new process, in which PoCL has just started and built a
// program. A process that the driver's handlers kill fails the test.
func withPoCL(t *testing.T, test func(build func() error)) {
	devices, err := Devices()
	i := slices.IndexFunc(devices, func(d *Device) bool { return d.CPU })
	if i < 0 {
		needs(t, fmt.Errorf("no OpenCL CPU device: %w", err))
	}
	if os.Getenv("VOXCL_TEST_CHILD") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "VOXCL_TEST_CHILD=1", "POCL_CACHE_DIR="+t.TempDir())
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	context, err := devices[i].Open()
	if err != nil {
		t.Fatal(err)
	}
	builds := 0
	build := func() error {
		builds++
		_, err := context.Build(fmt.Sprintf("__kernel void k(__global float *p) { *p = sin(*p) + %d; }", builds), "")
		return err
	}
	if err := build(); err != nil {
		t.Fatal(err)
	}
	test(build)
}

func TestNilDereferencesStayRecoverable(t *testing.T) {
	withPoCL(t, func(func() error) {
		// Whether a foreign handler kills the process is a matter of luck, so look too.
		var goes, segv sigaction
		swapAction(int(syscall.SIGURG), nil, &goes)
		swapAction(int(syscall.SIGSEGV), nil, &segv)
		if segv.handler != goes.handler {
			t.Error("SIGSEGV has a foreign handler")
		}
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				defer func() {
					if recover() == nil {
						t.Error("no panic")
					}
				}()
				t.Log(*make([]*int, 1)[0])
			})
		}
		group.Wait()
	})
}

func TestNotifyStillGetsSignals(t *testing.T) {
	withPoCL(t, func(func() error) {
		for _, sent := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGQUIT} {
			got := make(chan os.Signal, 1)
			signal.Notify(got, sent)
			if err := syscall.Kill(os.Getpid(), sent); err != nil {
				t.Fatal(err)
			}
			select {
			case <-got:
			case <-time.After(time.Minute):
				t.Errorf("%v was lost", sent)
			}
		}
	})
}

func TestAHandledInterruptDoesNotBreakABuild(t *testing.T) {
	withPoCL(t, func(build func() error) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGHUP)
		for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP} {
			built := make(chan error)
			go func() { built <- build() }()
			for waiting := true; waiting; {
				select {
				case err := <-built:
					if waiting = false; err != nil {
						t.Errorf("under %v: %v", sent, err)
					}
				case <-time.After(5 * time.Millisecond):
					if err := syscall.Kill(os.Getpid(), sent); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
	})
}
