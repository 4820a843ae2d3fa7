package zarr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

var (
	must        = stacktest.Must
	smallShape  = volume.Shape{Z: 5, Y: 11, X: 67}
	smallChunks = volume.Shape{Z: 3, Y: 8, X: 30}
)

func save(t testing.TB, path string, s stacktest.Stack, opts *CreateOptions) string {
	t.Helper()
	out, err := Create(path, s.Meta, opts)
	must(t, err)
	defer out.Close()
	must(t, s.Write(out, volume.Shape{Z: 2, Y: 9, X: 41}))
	must(t, out.Commit(t.Context()))
	return path
}

func mustOpen(t testing.TB, path string) *File {
	t.Helper()
	f, err := Open(path, nil)
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func expectIs(t *testing.T, err, want error, mentions ...string) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q does not mention %q", err, text)
		}
	}
}

func expectNames(t *testing.T, folder string, want ...string) {
	t.Helper()
	if got := stacktest.Names(t, folder); !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestRoundTrip(t *testing.T) {
	for kind := volume.Int8; kind <= volume.Complex128; kind++ {
		for _, opts := range []*CreateOptions{nil, {Compression: Zstd + Compression(kind%3), Chunk: smallChunks}} {
			t.Run(fmt.Sprint(kind, opts != nil), func(t *testing.T) {
				s, folder := stacktest.Random(stacktest.Meta(kind, 2, 2, smallShape)), t.TempDir()
				s.Expect(t, mustOpen(t, save(t, filepath.Join(folder, "a.zarr"), s, opts)))
				expectNames(t, folder, "a.zarr")
			})
		}
	}
}

func TestMetadataRoundTrips(t *testing.T) {
	info := volume.Info{Shape: volume.Cube(1), Type: volume.Uint8}
	partly := info
	partly.Spacing.Y = 1
	for _, meta := range []volume.Metadata{
		{Info: info, Frames: 2, Channels: 2},
		{Info: partly, Frames: 1, Channels: 1, Provenance: "a\x00b\x1b NaN"},
		{Info: info, Frames: 1, Channels: 1, Provenance: "caf\xe9.tif"},
	} {
		s := stacktest.Random(meta)
		s.Expect(t, mustOpen(t, save(t, filepath.Join(t.TempDir(), "a.zarr"), s, nil)))
	}
}

func TestPyramidFactors(t *testing.T) {
	for _, c := range []struct {
		info volume.Info
		want string
	}{
		{volume.Info{Shape: volume.Cube(64)}, "[1×1×1]"},
		{volume.Info{Shape: volume.Cube(129)}, "[1×1×1 2×2×2 4×4×4]"},
		{volume.Info{Shape: volume.Shape{Z: 1, Y: 2, X: 200}}, "[1×1×1 1×2×2 1×2×4]"},
		{volume.Info{Shape: volume.Cube(512), Spacing: volume.Vec{Z: 0.3, Y: 0.1, X: 0.1}}, "[1×1×1 1×2×2 2×4×4 4×8×8]"},
	} {
		if got := fmt.Sprint(pyramidFactors(c.info)); got != c.want {
			t.Errorf("%v: got %s, want %s", c.info.Shape, got, c.want)
		}
	}
}

func TestPyramidKeepsExtremeValues(t *testing.T) {
	s := stacktest.Random(stacktest.Meta(volume.Uint64, 1, 1, smallShape))
	s.Data = bytes.Repeat([]byte{0xff}, len(s.Data))
	r, err := mustOpen(t, filepath.Join(save(t, filepath.Join(t.TempDir(), "a.zarr"), s, nil), "1")).Volume(0, 0)
	must(t, err)
	half, err := volume.Read[uint64](t.Context(), r)
	must(t, err)
	if slices.Min(half.Data) != math.MaxUint64 {
		t.Errorf("the mean of the greatest value is %d", slices.Min(half.Data))
	}
}

func TestUnfinishedOutputIsDiscarded(t *testing.T) {
	s, folder := stacktest.Random(stacktest.Meta(volume.Uint8, 1, 1, smallShape)), t.TempDir()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, end := range map[string]func(*Output){
		"closed":    func(out *Output) { must(t, s.Write(out, smallShape)) },
		"unwritten": func(out *Output) { expectIs(t, out.Commit(t.Context()), volume.ErrInvalid, "not written") },
		"cancelled": func(out *Output) {
			must(t, s.Write(out, smallShape))
			expectIs(t, out.Commit(cancelled), context.Canceled)
		},
	} {
		out, err := Create(filepath.Join(folder, name+".zarr"), s.Meta, nil)
		must(t, err)
		end(out)
		must(t, out.Close())
		expectIs(t, out.Commit(t.Context()), fs.ErrClosed)
		expectNames(t, folder)
	}
}

func TestOverwriteReplacesOnlyZarr(t *testing.T) {
	folder := t.TempDir()
	old, path := stacktest.Random(stacktest.Meta(volume.Uint8, 2, 1, smallShape)), filepath.Join(folder, "a.zarr")
	s := stacktest.Random(stacktest.Meta(volume.Uint16, 1, 1, smallShape))
	late, err := Create(path, s.Meta, nil)
	must(t, err)
	must(t, s.Write(late, smallShape))
	save(t, path, old, nil)
	expectIs(t, late.Commit(t.Context()), fs.ErrExist)
	_, err = Create(path, s.Meta, nil)
	expectIs(t, err, fs.ErrExist)
	old.Expect(t, mustOpen(t, path))

	s.Expect(t, mustOpen(t, save(t, path+string(os.PathSeparator), s, &CreateOptions{Overwrite: true})))
	expectNames(t, filepath.Join(path, "0", "c"), "0")
	expectNames(t, folder, "a.zarr")
	_, err = Create(folder, s.Meta, &CreateOptions{Overwrite: true})
	expectIs(t, err, fs.ErrExist, "not a Zarr image")
}

func TestCreateRefusesBadArguments(t *testing.T) {
	folder := t.TempDir()
	path, meta := filepath.Join(folder, "a.zarr"), stacktest.Meta(volume.Uint8, 1, 1, smallShape)
	for _, opts := range []*CreateOptions{{Compression: 9}, {Chunk: volume.Shape{X: 4}}, {Chunk: volume.Cube(4096)}} {
		_, err := Create(path, meta, opts)
		expectIs(t, err, volume.ErrInvalid)
	}
	_, err := Create(path, volume.Metadata{}, nil)
	expectIs(t, err, volume.ErrInvalid)
	_, err = CreateShard(path, meta, 2, 2, nil)
	expectIs(t, err, volume.ErrInvalid)
	expectNames(t, folder)
}
