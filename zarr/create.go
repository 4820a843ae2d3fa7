package zarr

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/enum"
	"github.com/voxcl/voxcl/internal/outfile"
	"github.com/voxcl/voxcl/volume"
)

// Compression is a lossless method for the chunks.
type Compression uint8

// The compression methods.
const (
	Zstd Compression = iota + 1
	Gzip
	Uncompressed
)

var compressionNames = enum.Names[Compression]{"zstd", "gzip", "none"}

// ParseCompression returns the method called "zstd", "gzip" or "none", in any
// letter case. "deflate" is another name for "gzip".
func ParseCompression(name string) (Compression, error) {
	if c := compressionNames.Find(name); c != 0 {
		return c, nil
	}
	if strings.EqualFold(name, "deflate") {
		return Gzip, nil
	}
	return 0, fmt.Errorf("%w: Zarr compression %q is not one of %v", volume.ErrInvalid, name, compressionNames)
}

// String returns the name that [ParseCompression] takes.
func (c Compression) String() string { return compressionNames.Of(c) }

// CreateOptions are settings for [Create], [CreateShard] and [Finish]. Nil means the
// defaults.
type CreateOptions struct {
	// Compression is [Zstd] by default.
	Compression Compression
	// Chunk is the shape of the chunks. By default they have up to 4 MiB, and are
	// shallow enough that a layer of them is written from memory.
	Chunk volume.Shape
	// Overwrite lets the output replace an existing Zarr image, or an empty folder.
	Overwrite bool
	// Sync makes the image reach the disk before it gets its name, so that a power cut
	// leaves it whole or absent.
	Sync bool
	_    [0]func()
}

// Output is an image, or one shard of one, being written. Its volumes may be
// written concurrently.
type Output struct {
	*builder
	ledger    *chunk.Ledger
	assembler *chunk.Assembler[place]
	// share is nil if this process writes the whole image.
	share map[int][]volume.Box
	// stored has the chunks of the share that an earlier attempt wrote.
	stored map[place]bool
}

// Create starts an OME-Zarr 0.5 image, which appears at path only when
// [Output.Commit] succeeds. Unless Overwrite is set, anything already there gives
// an error that wraps [fs.ErrExist], here or in Commit.
func Create(path string, meta volume.Metadata, options *CreateOptions) (*Output, error) {
	b, err := newBuilder(path, meta, options)
	if err == nil {
		err = b.begin()
	}
	if err != nil {
		return nil, err
	}
	b.buildIn(b.pending.Temp())
	return newOutput(b), nil
}

func newOutput(b *builder) *Output {
	return &Output{
		builder: b, ledger: chunk.NewLedger(b.meta),
		assembler: chunk.NewAssembler[place](b.pending.Scratch("unfinished"), b.levels[0].chunkBytes()),
	}
}

// Boxes returns the parts of one volume that are to be written: all of it after
// [Create], and a few boxes or none after [CreateShard].
func (o *Output) Boxes(frame, channel int) []volume.Box {
	switch {
	case chunk.CheckVolume(o.meta, frame, channel) != nil:
		return nil
	case o.share == nil:
		return []volume.Box{o.meta.Shape.Box()}
	}
	return append([]volume.Box(nil), o.share[frame*o.meta.Channels+channel]...)
}

// Volume returns the Writer for one frame of one channel, both counted from 0.
// Writing a voxel twice, or outside [Output.Boxes], is an error.
func (o *Output) Volume(frame, channel int) (volume.Writer, error) {
	full, boxes := o.levels[0], o.Boxes(frame, channel)
	return o.ledger.Writer(frame, channel, func(ctx context.Context, src chunk.View) error {
		outside := src.Box.Shape().Len()
		for _, box := range boxes {
			outside -= box.Intersect(src.Box).Shape().Len()
		}
		if outside > 0 {
			return fmt.Errorf("%w: box %v is outside this shard's share %v", volume.ErrInvalid, src.Box, boxes)
		}
		return o.named(full.grid().Each(ctx, src.Box, func(at volume.Point) error {
			cell, box := place{frame, channel, at.Z, at.Y, at.X}, full.grid().Box(at).Intersect(o.meta.Shape.Box())
			if o.stored[cell] {
				return nil
			}
			return o.assembler.Add(cell, box, src, func(whole chunk.View) error { return o.store(full, cell, whole) })
		}))
	})
}

// Commit checks that all of [Output.Boxes] was written. After [Create] it then
// builds the pyramid and gives the image its name; if it fails, or ctx ends first,
// the output is discarded. After [CreateShard] the rest is left to [Finish].
func (o *Output) Commit(ctx context.Context) error {
	if !o.ledger.Close() {
		return o.named(fs.ErrClosed)
	}
	o.assembler.Close()
	var err error
	for i := 0; i < o.meta.Frames*o.meta.Channels && err == nil; i++ {
		frame, channel := i/o.meta.Channels, i%o.meta.Channels
		// The empty box finds a failed write also where there is no share.
		for _, box := range append(o.Boxes(frame, channel), volume.Box{}) {
			if err == nil {
				err = o.ledger.Check(frame, channel, box)
			}
		}
	}
	if errors.Is(err, volume.ErrInvalid) {
		err = o.named(err)
	}
	if err == nil && o.share == nil {
		if err = o.complete(ctx); err == nil {
			err = o.publish()
		}
	}
	return errors.Join(err, o.pending.Close())
}

// Close discards the output unless it was committed. A shard's whole chunks stay,
// for the next attempt. Close may be called again.
func (o *Output) Close() error {
	if !o.ledger.Close() {
		return nil
	}
	o.assembler.Close()
	return o.pending.Close()
}

func (b *builder) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("write %s: %w", b.path, outfile.Cause(err))
}
