package stackfile

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

type counting struct {
	volume.Reader
	voxels *atomic.Int64
}

func (c counting) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	c.voxels.Add(int64(box.Shape().Len()))
	return c.Reader.ReadBox(ctx, box, dst)
}

type spoolSource struct {
	*Spool
	meta volume.Metadata
}

func (s spoolSource) Metadata() volume.Metadata { return s.meta }

func TestSpoolDecodesEachPlaneOnce(t *testing.T) {
	shape, tile := volume.Shape{Z: 5, Y: 23, X: 31}, volume.Shape{Z: 2, Y: 7, X: 12}
	want := stacktest.Random(stacktest.Meta(volume.Uint16, 1, 2, shape))
	for compression, thrashes := range map[string]bool{"none": false, "lzw": true} {
		path := filepath.Join(t.TempDir(), "in.tif")
		out, err := Create(path, want.Meta, Writing{Compression: compression})
		stacktest.Must(t, err)
		stacktest.Must(t, errors.Join(want.Write(out, shape), out.Commit(t.Context())))
		in, err := Open(path, Reading{CacheBytes: 100})
		stacktest.Must(t, err)
		defer in.Close()
		if in.Thrashes(tile) != thrashes || in.Thrashes(shape) {
			t.Errorf("%s: small tiles thrash: %v; whole planes: %v", compression, in.Thrashes(tile), in.Thrashes(shape))
		}
		var voxels atomic.Int64
		read := in.Volume
		in.Volume = func(frame, channel int) (volume.Reader, error) {
			r, err := read(frame, channel)
			return counting{r, &voxels}, err
		}
		folder := t.TempDir()
		for _, beside := range []string{"out.tif", "no\x00folder/out.tif"} {
			voxels.Store(0)
			spool := NewSpool(in, filepath.Join(folder, beside))
			var counts [3]int64
			for pass := range counts {
				if pass == 2 {
					spool.Drop(0, 1)
				}
				got, err := stacktest.Read(spoolSource{spool, want.Meta}, tile)
				if counts[pass] = voxels.Load() / int64(shape.Len()); err != nil || !bytes.Equal(got.Data, want.Data) {
					t.Fatalf("the samples differ: %v", err)
				}
			}
			if spool.Close(); beside == "out.tif" && counts != [3]int64{2, 2, 3} || stacktest.Names(t, folder) != nil {
				t.Errorf("volumes decoded after each pass: %v; left: %q", counts, stacktest.Names(t, folder))
			}
		}
	}
}
