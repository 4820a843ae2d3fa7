package compute_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
)

func TestLeasesExcludeEachOther(t *testing.T) {
	t.Setenv("VOXCL_LOCK_DIR", t.TempDir())
	var holders atomic.Int32
	var takers sync.WaitGroup
	for range 4 {
		takers.Go(func() {
			devices, err := compute.Lease(t.Context(), "go", nil)
			if err != nil {
				t.Error(err)
				return
			}
			if n := holders.Add(1); n != 1 {
				t.Errorf("%d leases hold one device", n)
			}
			time.Sleep(5 * time.Millisecond)
			holders.Add(-1)
			devices[0].Close()
		})
	}
	takers.Wait()
}

func TestALeaseOfSeveralHoldsAllOrNone(t *testing.T) {
	t.Setenv("VOXCL_LOCK_DIR", t.TempDir())
	optest.Device(t, optest.OpenCL)
	lease := func(choice string, patience time.Duration) ([]*compute.Device, error) {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		return compute.Lease(ctx, choice, nil)
	}
	held, err := lease("go", time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := lease("0,go", 100*time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("with one of two held: %v", err)
	}
	held[0].Close()
	both, err := lease("0,go", time.Minute)
	if err != nil || len(both) != 2 || both[0].Info().Index != 0 || both[1].Info().Kind != compute.Go {
		t.Fatalf("with both free: %v, %v", both, err)
	}
	both[0].Close()
	both[1].Close()
}

func TestImpossibleLeasesFailAtOnce(t *testing.T) {
	for _, choice := range []string{"99", "go,go", "go,", "no such card"} {
		if _, err := compute.Lease(t.Context(), choice, nil); !errors.Is(err, compute.ErrNoDevice) {
			t.Errorf("Lease(%q): %v", choice, err)
		}
		if _, err := compute.OpenAll(choice, nil); !errors.Is(err, compute.ErrNoDevice) {
			t.Errorf("OpenAll(%q): %v", choice, err)
		}
	}
	t.Setenv("VOXCL_LOCK_DIR", filepath.Join(t.TempDir(), "missing"))
	if _, err := compute.Lease(t.Context(), "go", nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("with no folder for the locks: %v", err)
	}
}
