package tiff

import (
	"context"
	"io"
	"os"
	"sync/atomic"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/codec"
	"github.com/voxcl/voxcl/internal/outfile"
	"github.com/voxcl/voxcl/volume"
)

// A stripStore compresses strips as they become whole, and keeps them in a
// scratch file. They finish in any order, and ImageJ needs them in sequence.
type stripStore struct {
	plan            *plan
	assembler       *chunk.Assembler[int]
	scratch         *os.File
	end             atomic.Int64
	offsets, counts []int64
}

func newStripStore(p *plan, pending *outfile.Pending) (*stripStore, error) {
	scratch, err := os.Create(pending.Scratch("compressed"))
	if err != nil {
		return nil, err
	}
	n := p.pageCount() * p.down()
	return &stripStore{
		plan: p, scratch: scratch, offsets: make([]int64, n), counts: make([]int64, n),
		assembler: chunk.NewAssembler[int](pending.Scratch("unfinished"), p.chunkHeight*int(p.rowBytes())),
	}, nil
}

func (s *stripStore) add(ctx context.Context, frame, channel int, src chunk.View) error {
	p := s.plan
	grid := chunk.Grid{Z: 1, Y: p.chunkHeight, X: p.width}
	return grid.Each(ctx, src.Box, func(cell volume.Point) error {
		i := p.pageIndex(frame, channel, cell.Z)*p.down() + cell.Y
		return s.assembler.Add(i, grid.Box(cell).Intersect(p.meta.Shape.Box()), src, func(strip chunk.View) error {
			return s.store(i, strip.Data)
		})
	})
}

func (s *stripStore) store(i int, rows []byte) error {
	differences, compressed := chunk.NewBuffer(), chunk.NewBuffer()
	defer differences.Release()
	defer compressed.Release()
	if p := s.plan; p.predictor == deltaPredictor {
		out, n := differences.Bytes(len(rows)), int(p.rowBytes())
		for at := 0; at < len(rows); at += n {
			if p.bits == 8 {
				difference(out[at:at+n], rows[at:at+n])
			} else {
				difference(words[uint16](out[at:at+n]), words[uint16](rows[at:at+n]))
			}
		}
		rows = out
	}
	encode := codec.AppendZlib
	if s.plan.compression == lzwCode {
		encode = codec.AppendLZW
	}
	data := encode(compressed.Bytes(len(rows) * 3 / 2)[:0], rows)
	s.counts[i] = int64(len(data))
	s.offsets[i] = s.end.Add(s.counts[i]) - s.counts[i]
	_, err := s.scratch.WriteAt(data, s.offsets[i])
	return err
}

// copyTo writes the strips in order, starting at offset.
func (s *stripStore) copyTo(ctx context.Context, file *os.File, offset int64) error {
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return err
	}
	const longest = 64 << 20 // between looks at ctx
	for i := 0; i < len(s.offsets); {
		if err := ctx.Err(); err != nil {
			return err
		}
		start, length := s.offsets[i], int64(0)
		for ; i < len(s.offsets) && s.offsets[i] == start+length && length < longest; i++ {
			length += s.counts[i]
		}
		if _, err := s.scratch.Seek(start, io.SeekStart); err != nil {
			return err
		}
		if _, err := io.CopyN(file, s.scratch, length); err != nil {
			return err
		}
	}
	return nil
}

func (s *stripStore) close() {
	s.assembler.Close()
	_ = s.scratch.Close() // what mattered in it has been read back
}
