package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

func saveNoise(t *testing.T, path string, frames, channels int, shape volume.Shape) string {
	stack := stacktest.Random(stacktest.Meta(volume.Uint16, frames, channels, shape))
	out, err := stackfile.Create(path, stack.Meta, stackfile.Writing{})
	stacktest.Must(t, err)
	defer out.Close()
	stacktest.Must(t, errors.Join(stack.Write(out, shape), out.Commit(t.Context())))
	return path
}

type openStack struct{ in *stackfile.Input }

func (s openStack) Metadata() volume.Metadata { return s.in.Metadata }

func (s openStack) Volume(frame, channel int) (volume.Reader, error) {
	return s.in.Volume(frame, channel)
}

func loadStack(t *testing.T, path string) stacktest.Stack {
	t.Helper()
	in, err := stackfile.Open(path, stackfile.Reading{})
	stacktest.Must(t, err)
	defer in.Close()
	stack, err := stacktest.Read(openStack{in}, volume.Shape{})
	stacktest.Must(t, err)
	return stack
}

func mustParse(t *testing.T, text string) *Recipe {
	recipe, err := ParseRecipe("recipe.yaml", []byte(text))
	stacktest.Must(t, err)
	return recipe
}

func goDevices(t *testing.T, count int, memory int64) (devices []*compute.Device) {
	for i := range count {
		device, err := engine.Open(engine.Config{Index: i, Budget: memory})
		stacktest.Must(t, err)
		t.Cleanup(device.Close)
		devices = append(devices, (*compute.Device)(device))
	}
	return devices
}

// runToFile runs a batch of one input into a new file.
func runToFile(t *testing.T, b Batch) (stacktest.Stack, Result) {
	t.Helper()
	b.Output = filepath.Join(t.TempDir(), "out.tif")
	results, err := b.Run(t.Context())
	stacktest.Must(t, err)
	return loadStack(t, b.Output), results[0]
}

func TestMetadataIsKept(t *testing.T) {
	input := saveNoise(t, filepath.Join(t.TempDir(), "in.ome.tif"), 2, 3, volume.Cube(4))
	for _, name := range []string{"out.tif", "out.ome.tif", "out.zarr"} {
		b := Batch{Recipe: mustParse(t, "- mean: {size: 1}"), Inputs: []string{input}, Output: filepath.Join(t.TempDir(), name), Devices: goDevices(t, 1, 0)}
		for _, want := range []Status{Done, Skipped} {
			if results, err := b.Run(t.Context()); err != nil || results[0].Status != want {
				t.Fatalf("%s: %+v, %v; want %s", name, results, err, want)
			}
		}
		in, out := loadStack(t, input), loadStack(t, b.Output)
		made, _ := parseRecord(out.Meta.Provenance)
		if !stacktest.Summarize(out.Meta, out.Meta.Type.String()).Matches(stacktest.Summarize(in.Meta, "float32")) || out.FloatHash() != in.FloatHash() ||
			!slices.Equal(out.Meta.ChannelNames, in.Meta.ChannelNames) || made.Earlier != in.Meta.Provenance {
			t.Errorf("%s: got %+v from %+v", name, out.Meta, in.Meta)
		}
	}
}

func TestEachAllocationFailsInTurn(t *testing.T) {
	input := saveNoise(t, filepath.Join(t.TempDir(), "in.tif"), 1, 2, volume.Shape{Z: 4, Y: 9, X: 20})
	var count, from, to atomic.Int64
	refuse := func(c *engine.Config) {
		c.Testing.FailAllocation = func() bool { n := count.Add(1); return n >= from.Load() && n <= to.Load() }
	}
	optest.EachFresh(t, refuse, func(t *testing.T, device *compute.Device) {
		b := Batch{Recipe: mustParse(t, "[max: {size: [1, 1, 3]}]"), Type: "int32", Inputs: []string{input}, Devices: []*compute.Device{device}}
		fail := func(first, last int64) { count.Store(0); from.Store(first); to.Store(last) }
		fail(0, 0)
		want, _ := runToFile(t, b)
		allocations := count.Load()
		if allocations < 4 {
			t.Fatalf("only %d allocations were seen", allocations)
		}
		for n := int64(1); n <= allocations; n++ {
			fail(n, n)
			if got, _ := runToFile(t, b); !bytes.Equal(got.Data, want.Data) {
				t.Fatalf("refusing allocation %d changes the result", n)
			}
			fail(n, 1<<60)
			b.Output = t.TempDir()
			if _, err := b.Run(t.Context()); !errors.Is(err, compute.ErrOutOfMemory) || stacktest.Names(t, b.Output) != nil {
				t.Fatalf("refusing all from allocation %d: %v, leaving %q", n, err, stacktest.Names(t, b.Output))
			}
		}
	})
}

// tileOrigins stands for an iterative step: its result shows the tiling.
type tileOrigins struct{}

func (tileOrigins) Definition() engine.Definition {
	return engine.Define("origins", func(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		return &engine.Stage{Name: "origins", Info: in.Info, Inputs: []*engine.Stage{in}, Approximate: true, Run: func(_ *engine.Exec, _ []engine.Tile, out engine.Tile) error {
			samples, at := engine.Samples[uint16](out.Buffer), out.Box.Min
			for i := range samples {
				samples[i] = uint16(at.Z*1000 + at.Y*30 + at.X)
			}
			return nil
		}}, nil
	})
}

func recipeOf(build step.Build) *Recipe {
	return &Recipe{[]entry{{step: step.Step{Name: "test", Define: func(*step.Params) step.Build { return build }}}}}
}

func TestSeveralDevicesEqualOne(t *testing.T) {
	iterative := recipeOf(func(*step.Input) (compute.Op, error) { return tileOrigins{}, nil })
	for _, channels := range []int{1, 2, 5} {
		input := saveNoise(t, filepath.Join(t.TempDir(), "in.tif"), 1, channels, volume.Shape{Z: 20, Y: 30, X: 40})
		for _, recipe := range []*Recipe{mustParse(t, "[mean: {size: 3, edge: wrap}, max: {size: 2}]"), iterative} {
			for _, memory := range []int64{0, 90 << 10} {
				b := Batch{Recipe: recipe, Inputs: []string{input}, Devices: goDevices(t, 1, memory)}
				want, _ := runToFile(t, b)
				var fractions []float64
				b.Devices, b.Progress = goDevices(t, 3, memory), func(p Progress) { fractions = append(fractions, p.Fraction) }
				got, result := runToFile(t, b)
				if !bytes.Equal(got.Data, want.Data) || len(result.Devices) != 3 && (recipe != iterative || memory != 0) {
					t.Errorf("%d channels of %s in %d bytes differ, or used only %d devices", channels, recipe.entries[0].step.Name, memory, len(result.Devices))
				}
				if !slices.IsSorted(fractions) || fractions[len(fractions)-1] < 0.999999 {
					t.Errorf("progress was %v", fractions)
				}
			}
		}
	}
}

func TestMemoryIsFlatOver500Files(t *testing.T) {
	raw, builds := t.TempDir(), 0
	first, err := os.ReadFile(saveNoise(t, filepath.Join(raw, "0.tif"), 1, 1, volume.Shape{Z: 2, Y: 32, X: 64}))
	for i := 1; i < 500 && err == nil; i++ {
		err = os.WriteFile(filepath.Join(raw, fmt.Sprint(i, ".tif")), first, 0o666)
	}
	stacktest.Must(t, err)
	type usage struct{ heap, descriptors, goroutines int }
	var seen []usage
	done := 0
	b := Batch{Inputs: []string{raw}, Output: t.TempDir(), Type: "float32", Devices: goDevices(t, 1, 0)}
	b.Recipe = recipeOf(func(*step.Input) (compute.Op, error) { builds++; return compute.Chain(), nil })
	b.Finished = func(Result) {
		if done++; done == 50 || done == 490 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			open, _ := os.ReadDir("/dev/fd")
			seen = append(seen, usage{int(stats.HeapAlloc), len(open), runtime.NumGoroutine()})
		}
	}
	_, err = b.Run(t.Context())
	stacktest.Must(t, err)
	// Each file's result is kept, which is far less than its 8 KiB of samples.
	if early, late := seen[0], seen[1]; late.heap-early.heap > 440*2048 || late.descriptors > early.descriptors+10 || late.goroutines > early.goroutines+20 || builds != 1 {
		t.Errorf("after 50 files %+v, after 490 %+v; the operation was built %d times", early, late, builds)
	}
}

func TestMemoryIsFlatOver256Tiles(t *testing.T) {
	const budget = 96 << 10
	input := saveNoise(t, filepath.Join(t.TempDir(), "in.tif"), 1, 1, volume.Shape{Z: 64, Y: 128, X: 128})
	optest.EachFresh(t, func(c *engine.Config) { c.Budget = budget }, func(t *testing.T, device *compute.Device) {
		got, result := runToFile(t, Batch{Inputs: []string{input}, Type: "float64", Devices: []*compute.Device{device}})
		usage := optest.Engine(device).Usage()
		if result.Plan.Tiles < 256 || usage.Peak > budget || usage.Idle > budget || got.FloatHash() != loadStack(t, input).FloatHash() {
			t.Errorf("%d tiles took %+v, or changed the samples", result.Plan.Tiles, usage)
		}
	})
}

func TestTroubleWithOneFileSparesTheOthers(t *testing.T) {
	raw := t.TempDir()
	for i, name := range []string{"changes.tif", "good.tif", "panics.tif"} {
		saveNoise(t, filepath.Join(raw, name), 1, 1, volume.Cube(i+1))
	}
	b := Batch{Inputs: []string{raw}, Output: t.TempDir(), Devices: goDevices(t, 1, 0)}
	b.Recipe = recipeOf(func(in *step.Input) (compute.Op, error) {
		switch in.Info.Shape.X {
		case 1:
			return compute.Chain(), os.Chtimes(filepath.Join(raw, "changes.tif"), time.Time{}, time.Now().Add(time.Hour))
		case 3:
			panic("a bug")
		}
		return compute.Chain(), nil
	})
	results, err := b.Run(t.Context())
	if !errors.Is(results[0].Err, volume.ErrBadFile) || results[1].Status != Done || !strings.Contains(err.Error(), "panics.tif: internal error: a bug") ||
		!slices.Equal(stacktest.Names(t, b.Output), []string{"good.tif"}) {
		t.Errorf("%v, leaving %q", err, stacktest.Names(t, b.Output))
	}
}

func TestAStepsFileMustNotChangeDuringTheRun(t *testing.T) {
	raw := t.TempDir()
	dark := saveNoise(t, filepath.Join(raw, "dark.tif"), 1, 1, volume.Cube(2))
	b := Batch{Recipe: new(Recipe), Output: t.TempDir(), Devices: goDevices(t, 1, 0)}
	b.Inputs = []string{saveNoise(t, filepath.Join(raw, "a.tif"), 1, 1, volume.Cube(2))}
	if err := b.Recipe.Add("calc", map[string][]string{"expr": {"a-b"}, "b": {dark}}); err != nil {
		t.Fatal(err)
	}
	b.Progress = func(Progress) {
		if err := os.Chtimes(dark, time.Time{}, time.Now().Add(time.Hour)); err != nil {
			t.Error(err)
		}
	}
	_, err := b.Run(t.Context())
	if !errors.Is(err, volume.ErrBadFile) || !strings.Contains(err.Error(), "dark.tif changed") || stacktest.Names(t, b.Output) != nil {
		t.Errorf("%v, leaving %q", err, stacktest.Names(t, b.Output))
	}
}

func TestCancellingLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b := Batch{Output: t.TempDir(), Devices: goDevices(t, 1, 0), Progress: func(Progress) { cancel() }}
	for _, name := range []string{"a.tif", "b.zarr", "c.tif"} {
		b.Inputs = append(b.Inputs, saveNoise(t, filepath.Join(t.TempDir(), name), 2, 2, volume.Cube(3)))
	}
	results, err := b.Run(ctx)
	if !errors.Is(err, context.Canceled) || slices.ContainsFunc(results, func(r Result) bool { return r.Status != Interrupted }) || stacktest.Names(t, b.Output) != nil {
		t.Errorf("%+v, %v, leaving %q", results, err, stacktest.Names(t, b.Output))
	}
}

func TestASetOfFilesIsOneImage(t *testing.T) {
	found := false
	for _, entry := range stacktest.Corpus(t) {
		in, err := stackfile.Open(entry.Path, stackfile.Reading{})
		if err != nil {
			continue
		}
		if in.Close(); len(in.Files) == 1 {
			continue
		}
		found = true
		b := Batch{Inputs: slices.DeleteFunc(in.Files, func(path string) bool { return !stackfile.IsImage(path) }), Output: t.TempDir(), Devices: goDevices(t, 1, 0)}
		if _, err := b.Run(t.Context()); err != nil || len(stacktest.Names(t, b.Output)) != 1 {
			t.Errorf("%q give %q, %v", b.Inputs, stacktest.Names(t, b.Output), err)
		}
	}
	if !found {
		t.Error("the corpus has no set")
	}
}

func TestShardsAndReplacedInputsAreSynced(t *testing.T) {
	folder := t.TempDir()
	input := saveNoise(t, filepath.Join(folder, "in.tif"), 1, 1, volume.Cube(2))
	for name, c := range map[string]struct {
		Batch
		want bool
	}{
		"by default":      {Batch{Output: filepath.Join(folder, "out.tif")}, false},
		"on request":      {Batch{Output: filepath.Join(folder, "out.tif"), Sync: true}, true},
		"a shard's files": {Batch{Output: filepath.Join(folder, "done"), Shards: 2}, true},
		"a shared image":  {Batch{Output: filepath.Join(folder, "out.zarr"), Shards: 2}, true},
		"in place":        {Batch{Output: folder, Overwrite: true}, true},
	} {
		c.Inputs, c.Devices = []string{input}, goDevices(t, 1, 0)
		got := !c.want
		_, err := c.do(t.Context(), (*run).share, func(f *file) error {
			_, err := f.wanted()
			got = f.writing().Sync
			return err
		})
		if err != nil || got != c.want {
			t.Errorf("%s: syncing is %v, with error %v", name, got, err)
		}
	}
}

func TestAStepsImageIsMatchedByChannelName(t *testing.T) {
	folder := t.TempDir()
	save := func(name string, channels ...string) string {
		stack := stacktest.Random(stacktest.Meta(volume.Uint16, 1, 2, volume.Cube(2)))
		stack.Meta.ChannelNames = channels
		path := filepath.Join(folder, name)
		out, err := stackfile.Create(path, stack.Meta, stackfile.Writing{})
		stacktest.Must(t, err)
		defer out.Close()
		stacktest.Must(t, errors.Join(stack.Write(out, volume.Cube(2)), out.Commit(t.Context())))
		return path
	}
	input := save("in.ome.tif", "dapi", "gfp")
	firstChannel := func(b string) []byte {
		recipe, output := new(Recipe), filepath.Join(t.TempDir(), "out.tif")
		stacktest.Must(t, recipe.Add("calc", map[string][]string{"expr": {"a == b"}, "b": {b}}))
		_, err := Batch{Recipe: recipe, Inputs: []string{input}, Output: output, Type: "uint8", Devices: goDevices(t, 1, 0)}.Run(t.Context())
		stacktest.Must(t, err)
		in, err := stackfile.Open(output, stackfile.Reading{})
		stacktest.Must(t, err)
		defer in.Close()
		src, err := in.Volume(0, 0)
		samples := make([]byte, 8)
		stacktest.Must(t, errors.Join(err, src.ReadBox(t.Context(), in.Shape.Box(), samples)))
		return samples
	}
	// The files hold the same samples, so a equals b where channels go by position.
	if equal := firstChannel(save("other.ome.tif", "gfp", "rfp")); slices.Contains(equal, 0) {
		t.Errorf("with other names, a == b is %v", equal)
	}
	if equal := firstChannel(save("swapped.ome.tif", "GFP", "dapi")); slices.Contains(equal, 1) {
		t.Errorf("with swapped names, a == b is %v", equal)
	}
}
