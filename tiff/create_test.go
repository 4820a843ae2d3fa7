package tiff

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
	"testing"

	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

var smallShape = volume.Shape{Z: 4, Y: 11, X: 13}

func save(t testing.TB, path string, s stacktest.Stack, compression Compression, tile volume.Shape) string {
	t.Helper()
	out, err := Create(path, s.Meta, &CreateOptions{Compression: compression})
	must(t, err)
	defer out.Close()
	must(t, s.Write(out, tile))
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

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// lowerClassicLimit makes small files take the forms used above 4 GiB.
func lowerClassicLimit(t testing.TB) {
	classicBytes = 100
	t.Cleanup(func() { classicBytes = math.MaxUint32 })
}

func TestRoundTrip(t *testing.T) {
	for _, large := range []bool{false, true} {
		if large {
			lowerClassicLimit(t)
		}
		for kind := volume.Int8; kind <= volume.Complex128; kind++ {
			for _, name := range []string{"a.tif", "a.OME.tiff"} {
				if _, inOME := omeTypes[kind]; !inOME && name != "a.tif" {
					continue
				}
				for _, compression := range allCompressions {
					t.Run(fmt.Sprint(large, kind, name, compression), func(t *testing.T) {
						s, folder := stacktest.Random(stacktest.Meta(kind, 2, 3, smallShape)), t.TempDir()
						s.Expect(t, mustOpen(t, save(t, filepath.Join(folder, name), s, compression, volume.Shape{Z: 3, Y: 5, X: 7})))
						if names := stacktest.Names(t, folder); !slices.Equal(names, []string{name}) {
							t.Errorf("the folder holds %q", names)
						}
					})
				}
			}
		}
	}
}

func TestBytesDoNotDependOnTheBoxes(t *testing.T) {
	s := stacktest.Random(stacktest.Meta(volume.Uint16, 1, 2, volume.Shape{Z: 2, Y: 301, X: 517}))
	for _, compression := range allCompressions {
		whole := save(t, filepath.Join(t.TempDir(), "a.tif"), s, compression, s.Meta.Shape)
		tiled := save(t, filepath.Join(t.TempDir(), "a.tif"), s, compression, volume.Shape{Z: 1, Y: 100, X: 200})
		if !bytes.Equal(readFile(t, whole), readFile(t, tiled)) {
			t.Errorf("%v: the files differ", compression)
		}
		s.Expect(t, mustOpen(t, tiled))
	}
}

func TestMetadataRoundTrips(t *testing.T) {
	for name, change := range map[string]func(*volume.Metadata){
		"nothing known": func(m *volume.Metadata) {
			*m = volume.Metadata{Info: volume.Info{Shape: m.Shape, Type: m.Type}, Frames: 1, Channels: 1}
		},
		"one voxel":          func(m *volume.Metadata) { m.Shape = volume.Cube(1) },
		"only Z known":       func(m *volume.Metadata) { m.Spacing = volume.Vec{Z: 2} },
		"only X known":       func(m *volume.Metadata) { m.Spacing = volume.Vec{X: 0.1} },
		"Z unknown":          func(m *volume.Metadata) { m.Spacing.Z = 0 },
		"all 1":              func(m *volume.Metadata) { m.Spacing = volume.Iso(1) },
		"72 dpi":             func(m *volume.Metadata) { m.Spacing = volume.Iso(25400.0 / 72) },
		"extreme sizes":      func(m *volume.Metadata) { m.Spacing = volume.Vec{Z: 1e-300, Y: 1e12, X: 1e-12} },
		"control characters": func(m *volume.Metadata) { m.Provenance = "a\x00b\x1b\uffff" },
		"not UTF-8":          func(m *volume.Metadata) { m.Provenance = "caf\xe9.tif" },
	} {
		for _, kind := range []volume.Type{volume.Uint16, volume.Int16, volume.Int64} {
			t.Run(fmt.Sprint(name, " ", kind), func(t *testing.T) {
				meta := stacktest.Meta(kind, 2, 2, smallShape)
				change(&meta)
				s := stacktest.Random(meta)
				s.Expect(t, mustOpen(t, save(t, filepath.Join(t.TempDir(), "a.tif"), s, Uncompressed, meta.Shape)))
			})
		}
	}
}

func TestFloatResultOfAnOMEFileSaysFloat(t *testing.T) {
	folder := t.TempDir()
	input := stacktest.Random(stacktest.Meta(volume.Uint16, 2, 2, smallShape))
	meta := mustOpen(t, save(t, filepath.Join(folder, "in.ome.tif"), input, Uncompressed, smallShape)).Metadata()
	meta.Type = volume.Float32
	written := readFile(t, save(t, filepath.Join(folder, "out.ome.tif"), stacktest.Random(meta), Uncompressed, smallShape))
	for _, text := range []string{`Type="float"`, `PhysicalSizeZ="0.3"`, `PhysicalSizeX="0.065"`, `TimeIncrement="1.5"`} {
		if !bytes.Contains(written, []byte(text)) {
			t.Errorf("the XML lacks %s", text)
		}
	}
}

func TestIncompleteOutputIsDiscarded(t *testing.T) {
	meta := stacktest.Meta(volume.Uint8, 1, 1, volume.Shape{Z: 1, Y: 2, X: 4})
	row := volume.Shape{Z: 1, Y: 1, X: 4}.Box()
	for _, compression := range allCompressions {
		for _, commit := range []bool{false, true} {
			folder := t.TempDir()
			out, err := Create(filepath.Join(folder, "a.tif"), meta, &CreateOptions{Compression: compression})
			must(t, err)
			w, err := out.Volume(0, 0)
			must(t, err)
			must(t, w.WriteBox(t.Context(), row, make([]byte, 4)))
			// Writing one row twice must not count as writing both.
			expectIs(t, w.WriteBox(t.Context(), row, make([]byte, 4)), volume.ErrInvalid)
			if commit {
				expectIs(t, out.Commit(t.Context()), volume.ErrInvalid)
			}
			must(t, out.Close())
			must(t, out.Close())
			expectIs(t, out.Commit(t.Context()), fs.ErrClosed)
			expectIs(t, w.WriteBox(t.Context(), row.Add(volume.Point{Y: 1}), make([]byte, 4)), fs.ErrClosed)
			if names := stacktest.Names(t, folder); names != nil {
				t.Errorf("left %q", names)
			}
		}
	}
}

func TestFailedWriteCannotBeCommitted(t *testing.T) {
	s, folder := stacktest.Random(stacktest.Meta(volume.Uint8, 1, 1, smallShape)), t.TempDir()
	out, err := Create(filepath.Join(folder, "a.tif"), s.Meta, nil)
	must(t, err)
	working := out.file
	out.file, err = os.Open(working.Name()) // read-only, so writes fail
	must(t, err)
	if s.Write(out, smallShape) == nil {
		t.Fatal("the write did not fail")
	}
	must(t, out.file.Close())
	out.file = working
	if err := out.Commit(t.Context()); err == nil || stacktest.Names(t, folder) != nil {
		t.Errorf("Commit gave %v and left %q", err, stacktest.Names(t, folder))
	}
}

func TestExistingFileIsKept(t *testing.T) {
	s, path := stacktest.Random(stacktest.Meta(volume.Uint8, 1, 1, smallShape)), filepath.Join(t.TempDir(), "a.tif")
	out, err := Create(path, s.Meta, nil)
	must(t, err)
	must(t, s.Write(out, smallShape))
	must(t, os.WriteFile(path, []byte("precious"), 0o666))
	expectIs(t, out.Commit(t.Context()), fs.ErrExist)
	_, err = Create(path, s.Meta, nil)
	expectIs(t, err, fs.ErrExist)
	_, err = Create(filepath.Dir(path), s.Meta, &CreateOptions{Overwrite: true})
	expectIs(t, err, fs.ErrExist)

	out, err = Create(path, s.Meta, &CreateOptions{Overwrite: true})
	must(t, err)
	must(t, s.Write(out, smallShape))
	if string(readFile(t, path)) != "precious" {
		t.Fatal("the file was replaced before Commit")
	}
	must(t, out.Commit(t.Context()))
	s.Expect(t, mustOpen(t, path))
}

func TestCreateRefusesBadArguments(t *testing.T) {
	folder := t.TempDir()
	for name, change := range map[string]func(*volume.Metadata, *CreateOptions){
		"no shape":       func(m *volume.Metadata, _ *CreateOptions) { m.Shape.Y = 0 },
		"frames":         func(m *volume.Metadata, _ *CreateOptions) { m.Frames = -1 },
		"too many pages": func(m *volume.Metadata, _ *CreateOptions) { m.Frames = maxPages },
		"interval":       func(m *volume.Metadata, _ *CreateOptions) { m.FrameInterval = math.NaN() },
		"names":          func(m *volume.Metadata, _ *CreateOptions) { m.Channels = 3 },
		"int64 in OME":   func(m *volume.Metadata, _ *CreateOptions) { m.Type = volume.Int64 },
		"compression":    func(_ *volume.Metadata, o *CreateOptions) { o.Compression = 9 },
	} {
		meta, opts := stacktest.Meta(volume.Uint8, 1, 2, smallShape), new(CreateOptions)
		change(&meta, opts)
		if _, err := Create(filepath.Join(folder, "a.ome.tif"), meta, opts); !errors.Is(err, volume.ErrInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if names := stacktest.Names(t, folder); names != nil {
		t.Errorf("left %q", names)
	}
}

func TestReaderRefusesBadCalls(t *testing.T) {
	s := stacktest.Random(stacktest.Meta(volume.Uint8, 1, 2, smallShape))
	f := mustOpen(t, save(t, filepath.Join(t.TempDir(), "a.tif"), s, Uncompressed, smallShape))
	_, err := f.Volume(0, 2)
	expectIs(t, err, volume.ErrInvalid)
	r, err := f.Volume(0, 1)
	must(t, err)
	dst := make([]byte, smallShape.Len())
	expectIs(t, r.ReadBox(t.Context(), smallShape.Box().Add(volume.Point{X: 1}), dst), volume.ErrInvalid)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	expectIs(t, r.ReadBox(cancelled, smallShape.Box(), dst), context.Canceled)
	must(t, f.Close())
	expectIs(t, r.ReadBox(t.Context(), smallShape.Box(), dst), fs.ErrClosed)
}

func expectIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestCancelledCommitLeavesNothing(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	meta := stacktest.Meta(volume.Uint8, 1, 1, volume.Cube(2))
	for _, compression := range allCompressions {
		folder := t.TempDir()
		out, err := Create(filepath.Join(folder, "a.tif"), meta, &CreateOptions{Compression: compression})
		must(t, err)
		w, err := out.Volume(0, 0)
		must(t, err)
		must(t, w.WriteBox(t.Context(), meta.Shape.Box(), make([]byte, meta.Bytes())))
		expectIs(t, out.Commit(cancelled), context.Canceled)
		if left := stacktest.Names(t, folder); left != nil {
			t.Errorf("%v left %q", compression, left)
		}
	}
}
