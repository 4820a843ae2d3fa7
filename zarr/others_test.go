package zarr

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

func TestReadsZarrPython(t *testing.T) {
	folder := t.TempDir()
	stacktest.Python(t, "zarr", "testdata/make_stores.py", folder)
	for _, e := range stacktest.Manifest(t, folder) {
		t.Run(filepath.Base(e.Path), func(t *testing.T) {
			f, err := Open(e.Path, &OpenOptions{Series: e.Series, Axes: e.Axes})
			if e.Expect == "error" {
				expectIs(t, err, volume.ErrBadFile, e.Path, e.Message)
				return
			}
			must(t, err)
			defer f.Close()
			whole, err := stacktest.Read(f, volume.Shape{})
			must(t, err)
			e.Expects(t, whole, f.StoredType())
			whole.Expect(t, f)
			if f.SeriesCount() != max(e.SeriesCount, 1) {
				t.Errorf("%d series, want %d", f.SeriesCount(), e.SeriesCount)
			}
		})
	}
}

func TestZarrPythonReadsOutput(t *testing.T) {
	var outputs []stacktest.Written
	folder := t.TempDir()
	for kind := volume.Int8; kind <= volume.Complex128; kind++ {
		meta, opts := stacktest.Meta(kind, 1, 1, volume.Shape{Z: 3, Y: 7, X: 131}), &CreateOptions{Compression: Zstd + Compression(kind%3)}
		if kind == volume.Uint16 {
			meta, opts.Chunk = stacktest.Meta(kind, 2, 2, meta.Shape), volume.Shape{Z: 1, Y: 5, X: 45}
		}
		s := stacktest.Random(meta)
		path := save(t, filepath.Join(folder, fmt.Sprint(kind, ".zarr")), s, opts)
		outputs = append(outputs, stacktest.Written{Path: path, Meta: meta, Hash: s.Hash()})
	}
	stacktest.ExpectReports(t, stacktest.Python(t, "zarr", "testdata/describe.py", stacktest.Paths(outputs)...), outputs)
}
