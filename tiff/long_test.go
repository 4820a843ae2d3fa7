package tiff

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

func TestAbove4GiB(t *testing.T) {
	if os.Getenv("VOXCL_TEST_LONG") != "1" {
		t.Skip("VOXCL_TEST_LONG is not set")
	}
	for _, c := range []struct {
		name        string
		compression Compression
		planes      int
		head        string
	}{
		{"one-ifd.tif", Uncompressed, 260, "*"},
		{"big.ome.tif", Uncompressed, 260, "+"},
		{"compressed.tif", Deflate, 260, "+"},
		{"above-2GiB.tif", Uncompressed, 200, "*"},
	} {
		t.Run(c.name, func(t *testing.T) {
			meta := stacktest.Meta(volume.Uint16, 1, 2, volume.Shape{Z: c.planes, Y: 2048, X: 2048})
			meta.Provenance = provenance
			output := roundTripLarge(t, filepath.Join(t.TempDir(), c.name), meta, c.compression)
			file := mustOpen(t, output.Path).held
			head, err := file.bytesAt(0, 4, "the header")
			must(t, err)
			if !bytes.Contains(head, []byte(c.head)) || (file.size() > math.MaxUint32) != (c.planes > 256) {
				t.Errorf("%d bytes with the header %q", file.size(), head)
			}
			expectTifffileReads(t, []stacktest.Written{output})
			if c.head == "*" {
				expectImageJReads(t, []stacktest.Written{output})
			}
		})
	}
}

// roundTripLarge writes noise in half planes, all left halves first, so that
// every strip stays unfinished for as long as it can.
func roundTripLarge(t *testing.T, path string, meta volume.Metadata, compression Compression) stacktest.Written {
	half := volume.Shape{Z: 1, Y: meta.Shape.Y, X: meta.Shape.X / 2}
	noise, got := make([]byte, 4*half.Len()+4*meta.Shape.Z), make([]byte, 4*half.Len())
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	content := func(c, z, side int) []byte { return noise[2*(side*half.Len()+2*z+c):][:2*half.Len()] }

	out, err := Create(path, meta, &CreateOptions{Compression: compression})
	must(t, err)
	defer out.Close()
	for i := range 4 * meta.Shape.Z {
		side, c, z := i/meta.Shape.Z/2, i/meta.Shape.Z%2, i%meta.Shape.Z
		w, err := out.Volume(0, c)
		must(t, err)
		must(t, w.WriteBox(t.Context(), half.Box().Add(volume.Point{Z: z, X: side * half.X}), content(c, z, side)))
	}
	must(t, out.Commit(t.Context()))

	f, hash := mustOpen(t, path), sha256.New()
	for i := range 2 * meta.Shape.Z {
		c, z := i/meta.Shape.Z, i%meta.Shape.Z
		r, err := f.Volume(0, c)
		must(t, err)
		must(t, r.ReadBox(t.Context(), volume.Shape{Z: 1, Y: half.Y, X: 2 * half.X}.Box().Add(volume.Point{Z: z}), got))
		for row, n := 0, 2*half.X; row < 2*half.Y; row++ {
			if !bytes.Equal(got[row*n:][:n], content(c, z, row%2)[row/2*n:][:n]) {
				t.Fatalf("channel %d, plane %d, row %d differs", c, z, row/2)
			}
		}
		hash.Write(got)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if t.Logf("at most %d MiB of memory", memory.Sys>>20); memory.Sys > 300<<20 {
		t.Error("that is too much")
	}
	return stacktest.Written{Path: path, Meta: meta, Hash: hex.EncodeToString(hash.Sum(nil))}
}
