//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

// blur is the work of these tests.
var blur = []string{"gaussian", "--sigma=1.5", "--device=go"}

func blurArgs(args ...string) []string { return append(slices.Clone(blur), args...) }

// noiseFolder makes a folder of stacks, and one of their results under [blur].
func noiseFolder(t *testing.T, shape volume.Shape, names ...string) (raw, want string) {
	raw, want = filepath.Join(t.TempDir(), `raw "1's"`), t.TempDir()
	for i, name := range names {
		meta := volume.Metadata{Info: volume.Info{Shape: shape, Type: volume.Uint16}, Frames: 1, Channels: 1}
		stacktest.Must(t, writeImage(filepath.Join(raw, name), meta, uint64(i), nil))
	}
	mustRun(t, blurArgs(raw, "-o", want)...)
	return raw, want
}

func expectSameImage(t *testing.T, got, want string) {
	t.Helper()
	if difference, err := compareImages(got, want); err != nil || difference.Absolute != 0 {
		t.Fatalf("%s: %v, %v", got, difference, err)
	}
}

// expectWhole checks every output that has a name, and counts those and the
// hidden leftovers.
func expectWhole(t *testing.T, got, want string) (outputs, leftovers int) {
	t.Helper()
	for _, name := range stacktest.Names(t, got) {
		if strings.HasPrefix(name, ".") {
			leftovers++
			continue
		}
		outputs++
		expectSameImage(t, filepath.Join(got, name), filepath.Join(want, name))
	}
	return outputs, leftovers
}

// stopMidway signals a run a random while after it has begun an output, and
// returns its exit code: -1 if the signal killed it.
func stopMidway(t *testing.T, random *rand.Rand, signal os.Signal, folder string, args []string) int {
	before := stacktest.Names(t, folder)
	cmd := exec.CommandContext(t.Context(), "voxcl", args...)
	stacktest.Must(t, cmd.Start())
	ended, end := context.WithCancel(t.Context())
	go func() { _ = cmd.Wait(); end() }()
	for ended.Err() == nil && !slices.ContainsFunc(stacktest.Names(t, folder), func(name string) bool { return !slices.Contains(before, name) }) {
		time.Sleep(500 * time.Microsecond)
	}
	time.Sleep(time.Duration(random.Int64N(int64(12 * time.Millisecond))))
	_ = cmd.Process.Signal(signal) // it may have ended
	<-ended.Done()
	return cmd.ProcessState.ExitCode()
}

func TestStoppedBatchLosesNothing(t *testing.T) {
	names := []string{"a.tif", "b.zarr", "c.ome.tif", "d.tif", "e.zarr", "f.tif"}
	raw, want := noiseFolder(t, volume.Shape{Z: 16, Y: 96, X: 128}, names...)
	for signal, code := range map[os.Signal]int{syscall.SIGKILL: -1, syscall.SIGINT: exitInterrupted, syscall.SIGTERM: exitInterrupted} {
		random, stopped := rand.New(rand.NewPCG(1, 2)), 0
		// A busy machine may let a run end before the signal is sent.
		for round := 0; stopped < 4; round++ {
			if round == 50 {
				t.Fatalf("%v: only %d runs were stopped midway", signal, stopped)
			}
			out := t.TempDir()
			args := blurArgs("--memory=1MiB", raw, "-o", out)
			for range 3 {
				got := stopMidway(t, random, signal, out, args)
				outputs, leftovers := expectWhole(t, out, want)
				if got == code && outputs < len(names) {
					stopped++
				}
				if got != code && outputs < len(names) || signal != syscall.SIGKILL && leftovers > 0 {
					t.Fatalf("%v: exit code %d with %d outputs and %d leftovers", signal, got, outputs, leftovers)
				}
			}
			mustRun(t, args...)
			if outputs, leftovers := expectWhole(t, out, want); outputs != len(names) || leftovers > 0 {
				t.Fatalf("%v: a rerun leaves %q", signal, stacktest.Names(t, out))
			}
		}
	}
}

func TestKilledShardsComplete(t *testing.T) {
	raw, want := noiseFolder(t, volume.Shape{Z: 260, Y: 64, X: 64}, "a.zarr")
	random, out := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	shard := func(i int) []string {
		return blurArgs(fmt.Sprintf("--shard=%d/3", i), "--memory=2MiB", filepath.Join(raw, "a.zarr"), "-o", filepath.Join(out, "a.zarr"))
	}
	for i := range 3 {
		stopMidway(t, random, syscall.SIGKILL, out, shard(i))
		expectWhole(t, out, want)
	}
	for i := range 3 {
		mustRun(t, shard(i)...)
	}
	if outputs, leftovers := expectWhole(t, out, want); outputs != 1 || leftovers > 0 {
		t.Errorf("the shards leave %q", stacktest.Names(t, out))
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	names := []string{"a.tif", "b.tif", "c.zarr", "d.ome.tif"}
	raw, want := noiseFolder(t, volume.Shape{Z: 8, Y: 64, X: 128}, names...) // 256 KiB of output each
	for _, c := range []struct {
		name, script, message string
		wrapper               []string
	}{
		{"size limit", `ulimit -f 100; "$@" -o "$OUT"`, "too large", nil},
		// The small disk exists only in a namespace of its own, so its files are copied out.
		{"small disk", `mount -t tmpfs -o size=600k none "$DISK" || exit 77; "$@" -o "$DISK"; code=$?; cp -a "$DISK/." "$OUT"; exit $code`,
			"no space left", []string{"unshare", "--map-root-user", "--mount"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.wrapper != nil && exec.Command(c.wrapper[0], append(c.wrapper[1:], "true")...).Run() != nil {
				t.Skip("mount namespaces are not allowed")
			}
			out := t.TempDir()
			words := slices.Concat(c.wrapper, []string{"sh", "-c", c.script, "sh", "voxcl"}, blurArgs(raw))
			cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
			cmd.Env = append(os.Environ(), "OUT="+out, "DISK="+t.TempDir())
			messages, _ := cmd.CombinedOutput()
			if cmd.ProcessState.ExitCode() == 77 {
				t.Skip("a small disk cannot be mounted")
			}
			outputs, leftovers := expectWhole(t, out, want)
			if cmd.ProcessState.ExitCode() != exitFailure || leftovers > 0 || !strings.Contains(string(messages), c.message) ||
				outputs+strings.Count(string(messages), "\nfailed: ") != len(names) {
				t.Fatalf("%v leaves %q:\n%s", cmd.ProcessState, stacktest.Names(t, out), messages)
			}
			mustRun(t, blurArgs(raw, "-o", out)...)
			if outputs, _ := expectWhole(t, out, want); outputs != len(names) {
				t.Errorf("a rerun leaves %q", stacktest.Names(t, out))
			}
		})
	}
}

func TestTwoCPUDevicesEqualOne(t *testing.T) {
	if !slices.ContainsFunc(compute.Devices(), func(d compute.DeviceInfo) bool { return strings.Contains(d.Platform, "Portable") }) {
		optest.Missing(t, "PoCL")
	}
	raw, _ := noiseFolder(t, volume.Shape{Z: 70, Y: 33, X: 45}, "a.tif", "b.tif", "c.tif")
	one, two := t.TempDir(), t.TempDir()
	run := func(device, input, output string) (used []string) {
		path := filepath.Join(t.TempDir(), "report.json")
		cmd := exec.CommandContext(t.Context(), "voxcl", "gaussian", "--sigma=1,2,2", "--device", device, "--report", path, input, "-o", output)
		cmd.Env = append(os.Environ(), "POCL_DEVICES=pthread pthread", "CUDA_VISIBLE_DEVICES=-1")
		if messages, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, messages)
		}
		for _, file := range readReport(t, path).Files {
			used = append(used, file.Devices...)
		}
		return slices.Compact(slices.Sorted(slices.Values(used)))
	}
	run("cpu", raw, one)
	if used := run("cpu,cpu", raw, two); len(used) != 2 {
		t.Errorf("the files ran on %q", used)
	}
	expectWhole(t, two, one)
	tiled := filepath.Join(t.TempDir(), "a.tif")
	if used := run("all", filepath.Join(raw, "a.tif"), tiled); len(used) != 2 {
		t.Errorf("the tiles ran on %q", used)
	}
	expectSameImage(t, tiled, filepath.Join(one, "a.tif"))
}

func TestLeaseDiesWithItsHolder(t *testing.T) {
	t.Setenv("VOXCL_LOCK_DIR", t.TempDir())
	holder := exec.CommandContext(t.Context(), "voxcl", "bench", "--exclusive", "--device=go", "--shape=16,256,256")
	messages, err := holder.StderrPipe()
	stacktest.Must(t, err)
	stacktest.Must(t, holder.Start())
	_, err = bufio.NewReader(messages).ReadString('\n') // it names its device
	stacktest.Must(t, errors.Join(err, holder.Process.Signal(syscall.SIGSTOP)))
	briefly, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := compute.Lease(briefly, "go", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("leasing a held device: %v", err)
	}
	stacktest.Must(t, holder.Process.Kill())
	_ = holder.Wait()
	devices, err := compute.Lease(t.Context(), "go", nil)
	stacktest.Must(t, err)
	devices[0].Close()
}
