package tiff

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

// readAll does what tifffile's imread does: it opens a file and reads it into new
// memory.
func readAll(b *testing.B, path string) {
	for b.Loop() {
		b.StopTimer()
		debug.FreeOSMemory()
		b.StartTimer()
		f, err := Open(path, nil)
		must(b, err)
		r, err := f.Volume(0, 0)
		must(b, err)
		b.SetBytes(r.Info().Bytes())
		must(b, r.ReadBox(b.Context(), r.Info().Shape.Box(), make([]byte, r.Info().Bytes())))
		must(b, f.Close())
	}
}

// BenchmarkReadFile is the Go half of bench/tiff_read.py.
func BenchmarkReadFile(b *testing.B) {
	path := os.Getenv("VOXCL_BENCH_TIFF")
	if path == "" {
		b.Skip("VOXCL_BENCH_TIFF is not set")
	}
	readAll(b, path)
}

// BenchmarkPages shows whether time is linear in the number of pages.
func BenchmarkPages(b *testing.B) {
	for _, name := range []string{"imagej.tif", "stack.ome.tif"} {
		for _, pages := range []int{5000, 15000, 50000} {
			s := stacktest.Random(stacktest.Meta(volume.Uint16, 1, 1, volume.Shape{Z: pages, Y: 32, X: 32}))
			path := filepath.Join(b.TempDir(), name)
			b.Run(fmt.Sprint("write/", name, "/", pages), func(b *testing.B) {
				for b.Loop() {
					_ = os.Remove(path)
					save(b, path, s, Uncompressed, volume.Shape{Z: 1000, Y: 32, X: 32})
				}
			})
			b.Run(fmt.Sprint("read/", name, "/", pages), func(b *testing.B) {
				_ = os.Remove(path)
				readAll(b, save(b, path, s, Uncompressed, s.Meta.Shape))
			})
		}
	}
}
