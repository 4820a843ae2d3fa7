package compute_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// recorder is a test that keeps its failures.
type recorder struct {
	cleanUp  func()
	failures []string
}

func (r *recorder) Helper()          {}
func (r *recorder) Cleanup(f func()) { r.cleanUp = f }
func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func TestPlantedLeakIsReportedWithItsLine(t *testing.T) {
	for _, closeDevice := range []bool{false, true} {
		device, err := compute.Open("go", nil)
		if err != nil {
			t.Fatal(err)
		}
		defer device.Close()
		onDevice(t, device, optest.Line[uint8](1)) // older than the check
		var test recorder
		compute.CheckLeaks(&test, device)
		onDevice(t, device, optest.Line[uint8](1)).Close()
		_, file, line, _ := runtime.Caller(0)
		if _, err := compute.Upload[float32](t.Context(), device, optest.Line[uint8](1, 2, 3)); err != nil {
			t.Fatal(err)
		}
		if closeDevice {
			device.Close()
		}
		test.cleanUp()
		want := fmt.Sprintf("leaked an array made at %s:%d: 1×1×3 of float32 (12 B)", file, line+1)
		if !slices.Equal(test.failures, []string{want}) || len(device.LiveArrays()) != 2 {
			t.Errorf("got %q of the arrays %v, want %q", test.failures, device.LiveArrays(), want)
		}
	}
}

func TestMemoryFollowsArrays(t *testing.T) {
	optest.EachFresh(t, nil, func(t *testing.T, device *compute.Device) {
		const size = 4 * 32 * 32 * 32
		src := optest.Filled[float32](volume.Cube(32), 1)
		first, second := onDevice(t, device, src), onDevice(t, device, src)
		defer second.Close()
		first.Close()
		if m := device.Memory(); m.Live != size || m.Pooled != size || m.Peak != 2*size || m.Budget < m.Peak {
			t.Errorf("got %v", m)
		}
	})
}

func TestProfileCountsKernelsAndTransfers(t *testing.T) {
	src := optest.Random[uint16](t, 1, volume.Shape{Z: 10, Y: 50, X: 50})
	voxels := int64(src.Shape.Len())
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		want := optest.Run[float32](t, device, src, compute.Chain())
		ctx, profile := compute.WithProfile(t.Context())
		got, err := compute.Run[float32](optest.Tiled(ctx, src.Shape), device, src, compute.Chain())
		if err != nil {
			t.Fatal(err)
		}
		optest.Equal(t, "profiled", got, want, 0)
		optest.Run[float32](t, device, src, compute.Chain()) // not profiled
		bytes := map[string]int64{}
		for _, timing := range profile.Timings() {
			if bytes[timing.Name] = timing.Bytes; timing.Kind == "kernel" {
				bytes["kernel"] = timing.Bytes
				if timing.Calls != 27 || timing.Time <= 0 {
					t.Errorf("got %+v", timing)
				}
			}
		}
		if bytes["kernel"] != 6*voxels || bytes["read"] != 2*voxels || bytes["write"] != 4*voxels || !strings.Contains(profile.String(), "GB/s") {
			t.Errorf("got\n%v", profile)
		}
		// Strict devices upload junk into new buffers too.
		if (device.Info().Kind == compute.GPU || strings.HasSuffix(t.Name(), optest.AsGPU)) && (bytes["upload"] < 2*voxels || bytes["download"] != 4*voxels) {
			t.Errorf("got\n%v", profile)
		}
	})
}
