package stackfile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/outfile"
	"github.com/voxcl/voxcl/volume"
)

// Thrashes reports whether reading in tiles of about this shape would decode each
// compressed strip many times, since those of a tile's planes outgrow the cache.
func (in *Input) Thrashes(tile volume.Shape) bool {
	first, err := in.file.Volume(0, 0)
	striped, ok := first.(interface{ CompressedUnit() volume.Shape })
	if err != nil || !ok || striped.CompressedUnit() == (volume.Shape{}) {
		return false
	}
	const halo = 32 // planes, as a guess
	unit := striped.CompressedUnit()
	decodes := engine.CeilDiv(unit.Y, tile.Y) * engine.CeilDiv(unit.X, tile.X)
	inUse := volume.Shape{Z: min(tile.Z+halo, in.Shape.Z), Y: max(unit.Y, tile.Y), X: max(unit.X, tile.X)}
	return decodes > 2 && int64(inUse.Len()*in.Type.Size()) > in.cacheBytes
}

// Spool keeps decoded planes in scratch files, from which any box is cheap to read.
type Spool struct {
	source func(frame, channel int) (volume.Reader, error)
	beside string

	mu      sync.Mutex
	volumes map[[2]int]*spooled
}

// NewSpool returns a spool of in, whose hidden files lie beside the given path.
func NewSpool(in *Input, beside string) *Spool {
	return &Spool{source: in.Volume, beside: beside, volumes: map[[2]int]*spooled{}}
}

// Volume stands in for that of the input.
func (s *Spool) Volume(frame, channel int) (volume.Reader, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]int{frame, channel}
	if s.volumes[key] == nil {
		r, err := s.source(frame, channel)
		if err != nil {
			return nil, err
		}
		s.volumes[key] = &spooled{Reader: r, beside: s.beside}
		s.volumes[key].reset()
	}
	return s.volumes[key], nil
}

// Drop frees the disk space of a volume, which can still be read.
func (s *Spool) Drop(frame, channel int) {
	s.mu.Lock()
	v := s.volumes[[2]int{frame, channel}]
	s.mu.Unlock()
	if v != nil {
		v.reset()
	}
}

// Close frees all disk space.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.volumes {
		v.reset()
	}
}

type spooled struct {
	volume.Reader
	beside string

	inUse  sync.RWMutex // shared by reads
	open   func() (*os.File, error)
	remove func()
	planes sync.Map // of a func() error for each z, which stores it once
}

func (s *spooled) reset() {
	s.inUse.Lock()
	defer s.inUse.Unlock()
	if s.remove != nil {
		s.remove()
	}
	s.planes.Clear()
	s.remove, s.open = nil, sync.OnceValues(func() (*os.File, error) {
		_ = os.MkdirAll(filepath.Dir(s.beside), 0o777) // Begin reports a failure
		pending, err := outfile.Begin(s.beside, true)
		if err != nil {
			return nil, err
		}
		file, err := os.Create(pending.Scratch("planes"))
		s.remove = func() { _ = errors.Join(file.Close(), pending.Close()) } // a later run sweeps up
		return file, err
	})
}

// ReadBox falls back on the input itself, which is only slower, and reports its
// own errors.
func (s *spooled) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	info := s.Info()
	if err := info.CheckBox(box, dst); err != nil {
		return err
	}
	if wholePlanes := box.Shape().Y == info.Shape.Y && box.Shape().X == info.Shape.X; wholePlanes || s.readScratch(ctx, box, dst) != nil {
		return s.Reader.ReadBox(ctx, box, dst)
	}
	return nil
}

func (s *spooled) readScratch(ctx context.Context, box volume.Box, dst []byte) error {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	file, err := s.open()
	if err != nil {
		return err
	}
	info := s.Info()
	return chunk.Parallel(ctx, box.Shape().Z, func(i int) error {
		z := box.Min.Z + i
		plane := chunk.View{Box: chunk.Grid{Z: 1, Y: info.Shape.Y, X: info.Shape.X}.Box(volume.Point{Z: z}), Size: info.Type.Size()}
		bytes := engine.SizeOf(plane.Box, info.Type)
		store, _ := s.planes.LoadOrStore(z, sync.OnceValue(func() error { return s.store(ctx, io.NewOffsetWriter(file, int64(z)*bytes), plane.Box) }))
		if err := store.(func() error)(); err != nil {
			return err
		}
		buffer, rows := chunk.NewBuffer(), plane
		defer buffer.Release()
		rows.Box.Min.Y, rows.Box.Max.Y = box.Min.Y, box.Max.Y
		rows.Data = buffer.Bytes(int(engine.SizeOf(rows.Box, info.Type)))
		_, err := file.ReadAt(rows.Data, int64(z)*bytes+int64(plane.Offset(rows.Box.Min)))
		chunk.Copy(chunk.View{Box: box, Size: rows.Size, Data: dst}, rows)
		return err
	})
}

// store copies a plane in bands, so that a huge one takes little memory.
func (s *spooled) store(ctx context.Context, to io.Writer, plane volume.Box) error {
	const bandBytes = 16 << 20
	buffer, band, t := chunk.NewBuffer(), plane.Shape(), s.Info().Type
	defer buffer.Release()
	band.Y = max(bandBytes/(band.X*t.Size()), 1)
	for _, box := range engine.Cut(plane, band) {
		samples := buffer.Bytes(int(engine.SizeOf(box, t)))
		if err := s.Reader.ReadBox(ctx, box, samples); err != nil {
			return err
		}
		if _, err := to.Write(samples); err != nil {
			return err
		}
	}
	return nil
}
