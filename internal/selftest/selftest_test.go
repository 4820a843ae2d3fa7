package selftest

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

func TestEveryCasePasses(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		// On PoCL this builds every kernel once more, which each package's own tests have done.
		if kind := device.Info().Kind; kind != compute.Go && kind != compute.GPU {
			optest.Long(t)
		}
		for _, c := range Cases() {
			if _, err := c.Run(t.Context(), device); err != nil {
				t.Errorf("%s: %v", c.Name, err)
			}
		}
	})
}

func TestAWrongResultFails(t *testing.T) {
	var calls uint64
	c := Case{Shape: odd, In: volume.Uint8, Tolerance: 1e-5}
	c.Compute = func(_ context.Context, _ *compute.Device, src volume.Reader) (check.Image, error) {
		calls++
		return check.Random(calls, src.Info())
	}
	if _, err := c.Run(t.Context(), optest.Device(t, optest.Go)); err == nil || !strings.Contains(err.Error(), "wrong result") {
		t.Errorf("got %v", err)
	}
}

// TestSoak runs 10,000 mixed operations from 16 goroutines. Every result must equal the
// first of its kind, and memory must not grow after the first fifth.
func TestSoak(t *testing.T) {
	optest.Long(t)
	const goroutines, warmUp, operations, slack = 16, 2000, 10000, 64 << 20
	cases := Cases()
	optest.EachFresh(t, func(c *engine.Config) { c.Testing.Strict = false }, func(t *testing.T, device *compute.Device) {
		inputs, results := make([]check.Image, len(cases)), make([]check.Image, len(cases))
		run := func(count int, work func(i int, got check.Image)) {
			var next atomic.Int64
			var group errgroup.Group
			for range goroutines {
				group.Go(func() error {
					for n := int(next.Add(1) - 1); n < count; n = int(next.Add(1) - 1) {
						i := n % len(cases)
						got, err := cases[i].result(t.Context(), device, inputs[i])
						if err != nil {
							return err
						}
						work(i, got)
					}
					return nil
				})
			}
			if err := group.Wait(); err != nil {
				t.Fatal(err)
			}
		}
		compare := func(i int, got check.Image) {
			if d := check.Compare(got.Info().Type, got.Bytes(), results[i].Bytes()); !(d.Relative() <= cases[i].Tolerance) {
				t.Errorf("%s: %v", cases[i].Name, d)
			}
		}
		for i, c := range cases {
			inputs[i] = optest.RandomImage(t, 1, c.Shape, c.In)
		}
		run(len(cases), func(i int, got check.Image) { results[i] = got })
		run(warmUp, compare)
		before := footprintOf(t, device)
		run(operations-warmUp, compare)
		after := footprintOf(t, device)
		t.Logf("%v: %+v before, %+v after", device.Info(), before, after)
		if after.heap > before.heap+slack || after.resident > before.resident+slack || after.device > before.device+slack ||
			after.goroutines > before.goroutines {
			t.Error("memory grew")
		}
	})
}

type footprint struct {
	heap, resident, device int64
	goroutines             int
}

func footprintOf(t *testing.T, device *compute.Device) footprint {
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	usage := optest.Engine(device).Usage()
	return footprint{int64(stats.HeapAlloc), residentBytes(t), usage.Live + usage.Idle, runtime.NumGoroutine()}
}

// residentBytes includes what the driver holds on the host. It is 0 where there is no /proc.
func residentBytes(t *testing.T) int64 {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0
	}
	var size, pages int64
	if _, err := fmt.Sscan(string(text), &size, &pages); err != nil {
		t.Fatal(err)
	}
	return pages * int64(os.Getpagesize())
}
