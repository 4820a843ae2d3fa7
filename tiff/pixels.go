package tiff

import (
	"errors"
	"math/bits"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/codec"
	"github.com/voxcl/voxcl/volume"
)

// taskBytes is the work that one core takes at a time.
const taskBytes = 512 << 10

// A plane is one sample of one page.
type plane struct {
	*page
	sample int
	// shift is added to the page's offsets, in files whose one IFD stands for
	// many pages.
	shift int64
}

type chunkKey struct {
	page  *page
	index int
}

// taskGrid cuts the plane, along the borders of its chunks, into tasks.
func (p plane) taskGrid() chunk.Grid {
	rows := max(1, int(taskBytes/p.rowBytes()))
	if p.compression != uncompressed || p.tiled {
		rows = max(1, rows/p.chunkHeight/4) * p.chunkHeight
	}
	return chunk.Grid{Z: 1, Y: rows, X: p.chunkWidth}
}

// read fills part of dst. The part lies in one cell of taskGrid.
func (p plane) read(dst chunk.View, part volume.Box, cache *chunk.Cache[chunkKey]) error {
	h, err := p.src.acquire()
	if err != nil {
		return err
	}
	defer h.release()
	for y := part.Min.Y; y < part.Max.Y; {
		row, column := y/p.chunkHeight, part.Min.X/p.chunkWidth
		i := (p.sample/p.interleaved()*p.down()+row)*p.across() + column
		box := volume.Shape{Z: 1, Y: p.chunkRows(i), X: p.chunkWidth}.Box().
			Add(volume.Point{Z: part.Min.Z, Y: row * p.chunkHeight, X: column * p.chunkWidth})
		if p.compression == uncompressed {
			offset := p.offsets[i] + p.shift + int64(y-box.Min.Y)*p.rowBytes()
			// Strips that follow each other in the file are read as one.
			for !p.tiled && box.Max.Y < part.Max.Y && p.offsets[i+1] == p.offsets[i]+p.counts[i] {
				i++
				box.Max.Y += p.chunkRows(i)
			}
			box.Min.Y, box.Max.Y = y, min(box.Max.Y, part.Max.Y)
			err = p.readRows(h, dst, box, offset)
		} else {
			err = p.readChunk(h, dst, box, i, cache)
		}
		if err != nil {
			return err
		}
		y = box.Max.Y
	}
	return nil
}

// readRows reads the uncompressed rows of box, which start at offset.
func (p plane) readRows(h handle, dst chunk.View, box volume.Box, offset int64) error {
	// Skipping this much of a row saves more than a system call costs.
	const worthSkipping = 8 << 10
	part := box.Intersect(dst.Box)
	if p.interleaved() > 1 || p.packed() || (box.Shape().X-part.Shape().X)*dst.Size < worthSkipping {
		return p.deliver(dst, box, func(samples []byte) error {
			return p.produce(samples, box.Shape().Y, func(rows []byte) error { return p.readStored(h, rows, offset) })
		})
	}
	offset += int64((part.Min.X - box.Min.X) * dst.Size)
	for at := part.Min; at.Y < part.Max.Y; at.Y++ {
		run := dst.Data[dst.Offset(at):][:part.Shape().X*dst.Size]
		if err := p.readStored(h, run, offset+int64(at.Y-part.Min.Y)*p.rowBytes()); err != nil {
			return err
		}
		p.restore(run, run)
	}
	return nil
}

// readChunk decodes chunk i, which covers box. A chunk of which dst takes only a
// part is cached, since other boxes will want the rest.
func (p plane) readChunk(h handle, dst chunk.View, box volume.Box, i int, cache *chunk.Cache[chunkKey]) error {
	decode := func(samples []byte) error {
		return p.produce(samples, box.Shape().Y, func(rows []byte) error { return p.decompress(h, rows, i) })
	}
	inImage := box
	inImage.Max.Y, inImage.Max.X = min(box.Max.Y, p.height), min(box.Max.X, p.width)
	if inImage.In(dst.Box) {
		return p.deliver(dst, box, decode)
	}
	size := box.Shape().Len() * p.interleaved() * dst.Size
	samples, err := cache.Get(chunkKey{p.page, i}, size, func() ([]byte, error) {
		samples := make([]byte, size)
		return samples, decode(samples)
	})
	if err == nil {
		p.copyOut(dst, box, samples)
	}
	return err
}

// deliver has fill make the samples of box, straight in dst if it can.
func (p plane) deliver(dst chunk.View, box volume.Box, fill func(samples []byte) error) error {
	if direct := dst.Contiguous(box); direct != nil && p.interleaved() == 1 {
		return fill(direct)
	}
	buffer := chunk.NewBuffer()
	defer buffer.Release()
	samples := buffer.Bytes(box.Shape().Len() * p.interleaved() * dst.Size)
	err := fill(samples)
	if err == nil {
		p.copyOut(dst, box, samples)
	}
	return err
}

// produce has load give the stored rows, and turns them into samples.
func (p plane) produce(samples []byte, height int, load func(rows []byte) error) error {
	rows := samples
	if p.packed() {
		buffer := chunk.NewBuffer()
		defer buffer.Release()
		rows = buffer.Bytes(height * int(p.rowBytes()))
	}
	err := load(rows)
	if err == nil {
		p.restore(samples, rows)
	}
	return err
}

func (p plane) copyOut(dst chunk.View, box volume.Box, samples []byte) {
	src, stride := chunk.View{Box: box, Size: dst.Size, Data: samples}, p.interleaved()
	if stride == 1 {
		chunk.Copy(dst, src)
		return
	}
	chunk.Runs(dst, src, func(to, from, length int) {
		chunk.Gather(dst.Data[to:to+length], samples[from*stride+p.sample*dst.Size:], stride, dst.Size)
	})
}

func (p plane) readStored(h handle, dst []byte, offset int64) error {
	err := h.readAt(dst, offset)
	if p.reversedBits {
		for i, b := range dst {
			dst[i] = bits.Reverse8(b)
		}
	}
	return err
}

func (p plane) decompress(h handle, rows []byte, i int) error {
	buffer := chunk.NewBuffer()
	defer buffer.Release()
	stored := buffer.Bytes(int(p.counts[i]))
	if err := p.readStored(h, stored, p.offsets[i]); err != nil {
		return err
	}
	err := compressions[p.compression].decode(rows, stored)
	// Some writers pad the last strip to full height.
	if err == nil || errors.Is(err, codec.ErrLong) && !p.tiled && i%p.down() == p.down()-1 {
		return nil
	}
	return p.errorf("strip or tile %d: %w", i, err)
}
