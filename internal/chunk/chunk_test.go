package chunk

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxcl/voxcl/internal/property"
	"github.com/voxcl/voxcl/volume"
)

func TestAssemblerSpillsWhatDoesNotFit(t *testing.T) {
	whole := View{volume.Shape{Z: 5, Y: 13, X: 17}.Box(), 2, make([]byte, 5*13*17*2)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(whole.Data)
	chunks, tiles := Grid{Z: 2, Y: 4, X: 9}, Grid{Z: 3, Y: 3, X: 5}
	for _, room := range []int{0, 300, assemblyBytes} {
		path := filepath.Join(t.TempDir(), "scratch")
		a, got := NewAssembler[volume.Point](path, 2*4*9*2), View{whole.Box, 2, make([]byte, len(whole.Data))}
		a.room = room
		var finished atomic.Int64
		err := tiles.Each(t.Context(), whole.Box, func(at volume.Point) error {
			box := tiles.Box(at).Intersect(whole.Box)
			tile := View{box, 2, make([]byte, box.Shape().Len()*2)}
			Copy(tile, whole)
			return chunks.Each(t.Context(), box, func(cell volume.Point) error {
				return a.Add(cell, chunks.Box(cell).Intersect(whole.Box), tile, func(chunk View) error {
					finished.Add(1)
					Copy(got, chunk)
					return nil
				})
			})
		})
		a.Close()
		_, noScratch := os.Stat(path)
		if err != nil || finished.Load() != 3*4*2 || !bytes.Equal(got.Data, whole.Data) || a.room != room || (noScratch != nil) != (room > 300) {
			t.Errorf("room %d: error %v, %d chunks, room %d after, scratch file %v", room, err, finished.Load(), a.room, noScratch)
		}
	}
}

func TestLedgerAgreesWithAMask(t *testing.T) {
	shape := volume.Shape{Z: 2, Y: 3, X: 3}
	property.Check(t, func(t *rapid.T) {
		ledger := NewLedger(volume.Metadata{Info: volume.Info{Shape: shape, Type: volume.Uint8}, Frames: 1, Channels: 1})
		mask := View{shape.Box(), 1, make([]byte, shape.Len())}
		w, _ := ledger.Writer(0, 0, func(_ context.Context, src View) error { Copy(mask, src); return nil })
		for range 60 {
			draw := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "") }
			box := volume.Shape{Z: draw(1, 2), Y: draw(1, 3), X: draw(1, 3)}.Box().
				Add(volume.Point{Z: draw(0, 1), Y: draw(0, 2), X: draw(0, 2)}).Intersect(shape.Box())
			before := View{box, 1, make([]byte, box.Shape().Len())}
			Copy(before, mask)
			if err := w.WriteBox(t.Context(), box, bytes.Repeat([]byte{1}, len(before.Data))); (err != nil) != bytes.Contains(before.Data, []byte{1}) {
				t.Fatalf("writing %v over %v gave %v", box, before.Data, err)
			}
			if err := ledger.CheckAll(); (err != nil) != bytes.Contains(mask.Data, []byte{0}) {
				t.Fatalf("checking %v gave %v", mask.Data, err)
			}
		}
	})
}

func TestCacheKeepsTheRecentAndNoFailures(t *testing.T) {
	cache, loads := Cache[int]{Limit: 6 * (1000 + entryOverhead)}, 0
	for _, key := range []int{0, 1, 2, 3, 4, 5, 0, 6, 0, 1, -1, -1} {
		data, err := cache.Get(key, 1000, func() ([]byte, error) {
			if loads++; key < 0 {
				return nil, errors.New("unreadable")
			}
			return []byte{byte(key)}, nil
		})
		if (err != nil) != (key < 0) || err == nil && int(data[0]) != key {
			t.Errorf("key %d gave %v, %v", key, data, err)
		}
	}
	if loads != 10 {
		t.Errorf("%d loads, want 10", loads)
	}
}
