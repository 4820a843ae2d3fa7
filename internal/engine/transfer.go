package engine

import (
	"cmp"
	"runtime"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/volume"
)

const (
	// chunkBytes is the most that one ReadBox or WriteBox call moves.
	chunkBytes = 8 << 20
	// Up to smallBytes, threads cost more than they save.
	smallBytes = 1 << 20
)

func copyWorkers() int { return min(max(runtime.GOMAXPROCS(0), 2), 16) }

// Upload fills a tile with the same box of r, whose type it must have.
func (x *Exec) Upload(tile Tile, r volume.Reader) error {
	if array := x.device.ownArray(r); array != nil {
		return array.eachPart(tile.Box, func(part Tile, both volume.Box) error { return x.CopyBox(tile, both.Min, part, both) })
	}
	return x.transfer(tile, true, func(box volume.Box, samples []byte) error { return r.ReadBox(x.job.ctx, box, samples) })
}

func (x *Exec) download(w volume.Writer, tile Tile) error {
	if array := x.device.ownArray(w); array != nil {
		if !x.Go {
			array.writing.Lock()
			defer array.writing.Unlock()
		}
		err := array.eachPart(tile.Box, func(part Tile, both volume.Box) error { return x.CopyBox(part, both.Min, tile, both) })
		return cmp.Or(err, x.Sync())
	}
	return x.transfer(tile, false, func(box volume.Box, samples []byte) error { return w.WriteBox(x.job.ctx, box, samples) })
}

// transfer moves a tile in chunks, several at once, so that decoding or copying
// one overlaps with the bus transfer of another. move fills or drains a chunk.
func (x *Exec) transfer(tile Tile, up bool, move func(box volume.Box, samples []byte) error) error {
	move = x.job.profile.timeMoves(up, move)
	chunks, total := chunksOf(tile), SizeOf(tile.Box, tile.Type)
	eachChunk := func(work func(box volume.Box, offset, bytes int64) error) error {
		return each(x.job.ctx, chunks.count(), copyWorkers(), func(i int) error {
			box := chunks.box(i)
			return work(box, int64(offsetOf(tile.rect(box.Min), 0, 0)), SizeOf(box, tile.Type))
		})
	}
	inPlace := func(memory []byte) error {
		return eachChunk(func(box volume.Box, offset, bytes int64) error { return move(box, memory[offset:][:bytes:bytes]) })
	}
	if x.Go {
		return inPlace(tile.host)
	}
	queue := x.lane.queue
	if !x.device.hasBus() {
		access := cl.ReadOnly
		if up {
			access = cl.Overwrite
		}
		mapped, err := queue.Map(tile.device, total, access)
		if err != nil {
			return err
		}
		err = inPlace(mapped)
		return cmp.Or(err, queue.Unmap(tile.device, mapped))
	}
	through := func(memory []byte, box volume.Box, offset int64) error {
		if up {
			if err := move(box, memory); err != nil {
				return err
			}
			return queue.Write(tile.device, offset, memory)
		}
		if err := queue.Read(memory, tile.device, offset); err != nil {
			return err
		}
		return move(box, memory)
	}
	if tray := x.lane.tray(x.device, total); tray != nil {
		return through(tray, tile.Box, 0)
	}
	return eachChunk(func(box volume.Box, offset, bytes int64) error {
		return x.staged(bytes, func(memory []byte) error { return through(memory, box, offset) })
	})
}

// hasBus reports whether samples must be copied to reach an OpenCL device.
func (d *Device) hasBus() bool { return !d.config.OpenCL.SharesHostMemory || d.config.Testing.AsGPU }

// chunksOf cuts a tile into contiguous boxes: whole planes if one fits a chunk,
// else whole rows if one does.
func chunksOf(tile Tile) tiling {
	shape, sample := tile.Shape(), tile.Type.Size()
	share := min(max(int(SizeOf(tile.Box, tile.Type))/copyWorkers(), smallBytes), chunkBytes)
	row := shape.X * sample
	size := [3]int{1, 1, chunkBytes / sample}
	if plane := shape.Y * row; plane <= chunkBytes {
		size = [3]int{max(share/plane, 1), shape.Y, shape.X}
	} else if row <= chunkBytes {
		size = [3]int{1, max(share/row, 1), shape.X}
	}
	return tiling{region: tile.Box, size: size}
}
