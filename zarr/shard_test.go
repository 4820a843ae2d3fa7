package zarr

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

// writeShare returns the number of voxels that it wrote.
func writeShare(t *testing.T, path string, s stacktest.Stack, index, count int) (voxels int) {
	out, err := CreateShard(path, s.Meta, index, count, &CreateOptions{Chunk: smallChunks})
	if err != nil {
		t.Error(err)
		return 0
	}
	defer out.Close()
	for v := range s.Meta.Frames * s.Meta.Channels {
		frame, channel := v/s.Meta.Channels, v%s.Meta.Channels
		w, _ := out.Volume(frame, channel)
		for _, box := range out.Boxes(frame, channel) {
			part := chunk.View{Box: box, Size: s.Meta.Type.Size(), Data: make([]byte, box.Shape().Len()*s.Meta.Type.Size())}
			chunk.Copy(part, s.View(frame, channel))
			if err := w.WriteBox(t.Context(), box, part.Data); err != nil {
				t.Error(err)
			}
			voxels += box.Shape().Len()
		}
	}
	if err := out.Commit(t.Context()); err != nil {
		t.Error(err)
	}
	return voxels
}

func contents(t *testing.T, folder string) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(folder, name))
			files[name] = string(data)
		}
		return err
	}))
	return files
}

func TestSharesEqualOneProcess(t *testing.T) {
	s, opts := stacktest.Random(stacktest.Meta(volume.Uint16, 1, 3, smallShape)), &CreateOptions{Chunk: smallChunks}
	s.Meta.Provenance = "" // so that shares that overlap do not skip each other's work
	want := contents(t, save(t, filepath.Join(t.TempDir(), "a.zarr"), s, opts))
	for _, count := range []int{1, 4, 7, 40} {
		folder := t.TempDir()
		path, total := filepath.Join(folder, "a.zarr"), 0
		var shares sync.WaitGroup
		voxels := make([]int, count)
		for i := range count {
			shares.Go(func() { voxels[i] = writeShare(t, path, s, i, count) })
		}
		shares.Wait()
		for _, n := range voxels {
			total += n
		}
		if exists(path) || total != 3*smallShape.Len() {
			t.Fatalf("%d shares wrote %d voxels; the image exists before Finish: %v", count, total, exists(path))
		}
		must(t, Finish(t.Context(), path, s.Meta, 2, opts))
		if !maps.Equal(contents(t, path), want) {
			t.Errorf("%d shares give other files", count)
		}
		expectNames(t, folder, "a.zarr")
		expectIs(t, Finish(t.Context(), path, s.Meta, 2, opts), fs.ErrExist)
	}
}

func TestFinishNeedsEveryChunkWhole(t *testing.T) {
	s, opts := stacktest.Random(stacktest.Meta(volume.Uint16, 2, 2, smallShape)), &CreateOptions{Chunk: smallChunks}
	folder := t.TempDir()
	path := filepath.Join(folder, "a.zarr")
	writeShare(t, path, s, 0, 2)
	expectIs(t, Finish(t.Context(), path, s.Meta, 2, opts), ErrIncomplete, "24 of its 48 chunks, from shards [1] of 2")

	other := s
	other.Meta.Provenance = "another recipe"
	writeShare(t, path, other, 1, 2)
	expectIs(t, Finish(t.Context(), path, s.Meta, 2, opts), ErrIncomplete, "24 of its 48")

	writeShare(t, path, s, 1, 2)
	chunks, err := filepath.Glob(filepath.Join(folder, ".voxcl-*", "0", "c", "0", "*", "1", "1", "1"))
	must(t, err)
	must(t, os.Truncate(chunks[0], 20))
	expectIs(t, Finish(t.Context(), path, s.Meta, 2, opts), ErrIncomplete, "1 of its 48 chunks, from shards [0]")
	if exists(path) {
		t.Fatal("the image exists")
	}
	if first, second := writeShare(t, path, s, 0, 2), writeShare(t, path, s, 1, 2); first == 0 || second != 0 {
		t.Errorf("the shares wrote %d and %d voxels again", first, second)
	}
	must(t, Finish(t.Context(), path, s.Meta, 2, opts))
	s.Expect(t, mustOpen(t, path))
}

func TestEveryShareMayFinish(t *testing.T) {
	s, opts := stacktest.Random(stacktest.Meta(volume.Uint8, 1, 2, smallShape)), &CreateOptions{Chunk: smallChunks}
	folder := t.TempDir()
	path := filepath.Join(folder, "a.zarr")
	var shares sync.WaitGroup
	for i := range 6 {
		shares.Go(func() {
			writeShare(t, path, s, i, 6)
			if err := Finish(t.Context(), path, s.Meta, 6, opts); err != nil && !errors.Is(err, ErrIncomplete) {
				t.Error(err)
			}
		})
	}
	shares.Wait()
	s.Expect(t, mustOpen(t, path))
	if again := writeShare(t, path, s, 3, 6); again != 0 {
		t.Errorf("a share of the finished image wrote %d voxels", again)
	}
	must(t, Finish(t.Context(), path, s.Meta, 6, opts))
	s.Meta.Provenance = "another recipe"
	_, err := CreateShard(path, s.Meta, 0, 6, opts)
	expectIs(t, err, fs.ErrExist)
	expectIs(t, Finish(t.Context(), path, s.Meta, 6, opts), fs.ErrExist)
	expectNames(t, folder, "a.zarr")
}

func TestShareStaysInItsBoxes(t *testing.T) {
	s := stacktest.Random(stacktest.Meta(volume.Uint8, 1, 1, smallShape))
	start := func() *Output {
		out, err := CreateShard(filepath.Join(t.TempDir(), "a.zarr"), s.Meta, 0, 2, &CreateOptions{Chunk: smallChunks})
		must(t, err)
		return out
	}
	expectIs(t, start().Commit(t.Context()), volume.ErrInvalid, "not written")
	out := start()
	expectIs(t, s.Write(out, smallShape), volume.ErrInvalid, "outside")
	expectIs(t, out.Commit(t.Context()), volume.ErrInvalid)
}
