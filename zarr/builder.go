package zarr

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/codec"
	"github.com/voxcl/voxcl/internal/outfile"
	"github.com/voxcl/voxcl/volume"
)

// A builder puts an image together in a hidden folder.
type builder struct {
	path    string
	meta    volume.Metadata
	opts    CreateOptions // with Chunk filled in
	pending *outfile.Pending

	root   string
	levels []*level
	// factors says how many voxels of the full resolution each level's voxels span.
	factors []volume.Shape
	written atomic.Int64
}

func newBuilder(path string, meta volume.Metadata, opts *CreateOptions) (*builder, error) {
	meta, err := chunk.Normalize(meta)
	if err != nil {
		return nil, err
	}
	b := &builder{path: filepath.Clean(path), meta: meta}
	if opts != nil {
		b.opts = *opts
	}
	b.opts.Compression = cmp.Or(b.opts.Compression, Zstd)
	if b.opts.Chunk == (volume.Shape{}) {
		b.opts.Chunk = defaultChunk(meta.Info)
	}
	text := len(meta.Provenance)
	for _, name := range meta.ChannelNames {
		text += len(name)
	}
	const maxChannels, maxText = 1 << 16, maxMetadataBytes / 16 // so that the metadata can be read back
	switch one := (volume.Info{Shape: b.opts.Chunk, Type: meta.Type}); {
	case b.opts.Compression > Uncompressed:
		return nil, fmt.Errorf("%w: unknown compression %v", volume.ErrInvalid, b.opts.Compression)
	case one.Validate() != nil || one.Bytes() > maxChunkBytes/2:
		return nil, fmt.Errorf("%w: chunks of %v are empty or above 1 GiB", volume.ErrInvalid, b.opts.Chunk)
	case meta.Channels > maxChannels || meta.Frames > maxVolumes/meta.Channels || meta.Shape.Len() > 1<<50/meta.Frames/meta.Channels:
		return nil, fmt.Errorf("%w: %d frames of %d channels are over the limits", volume.ErrInvalid, meta.Frames, meta.Channels)
	case text > maxText:
		return nil, fmt.Errorf("%w: the provenance and channel names take %d bytes, over the limit of %d", volume.ErrInvalid, text, maxText)
	}
	return b, nil
}

// begin claims the path.
func (b *builder) begin() (err error) {
	if err = b.checkReplaceable(); err != nil {
		return err
	}
	if b.pending, err = outfile.Begin(b.path, b.opts.Overwrite); err == nil {
		b.pending.Sync = b.opts.Sync
	}
	return err
}

// checkReplaceable keeps Overwrite from deleting a folder of other things.
func (b *builder) checkReplaceable() error {
	if !exists(b.path) || isNode(b.path) {
		return nil
	}
	if entries, err := os.ReadDir(b.path); err == nil && len(entries) == 0 {
		return nil
	}
	return fmt.Errorf("create %s: %w, and is not a Zarr image", b.path, fs.ErrExist)
}

func defaultChunk(info volume.Info) volume.Shape {
	const layerBytes, chunkBytes = 32 << 20, 4 << 20
	shape := volume.Shape{Z: 32, Y: 1024, X: 1024}
	for shape.Z > 1 && shape.Z*info.Shape.Y*info.Shape.X > layerBytes/info.Type.Size() {
		shape.Z /= 2
	}
	for clip(shape, info.Shape).Len()*info.Type.Size() > chunkBytes {
		shape.Y, shape.X = shape.Y/2, shape.X/2
	}
	return shape
}

func clip(a, b volume.Shape) volume.Shape { return a.Box().Intersect(b.Box()).Shape() }

// buildIn plans the levels, under root.
func (b *builder) buildIn(root string) {
	b.root, b.factors = root, pyramidFactors(b.meta.Info)
	decode := map[Compression]codec.Decoder{Zstd: codec.DecodeZstd, Gzip: codec.DecodeGzip}[b.opts.Compression]
	for i, factor := range b.factors {
		shape := chunk.Grid(factor).Cells(b.meta.Shape.Box()).Shape()
		cell, t := clip(b.opts.Chunk, shape), b.meta.Type
		b.levels = append(b.levels, newLevel(&array{
			folder: filepath.Join(root, strconv.Itoa(i)), sample: sampleType{t.String(), t, t.Size()},
			shape:  []int{b.meta.Frames, b.meta.Channels, shape.Z, shape.Y, shape.X},
			chunks: []int{1, 1, cell.Z, cell.Y, cell.X}, order: identity(len(roles)),
			encoding:  encoding{bigEndian: chunk.BigEndianHost(), decode: decode},
			keyPrefix: "c/", separator: "/", complete: true,
		}, roles))
	}
}

// store writes one chunk, given the part of it that is inside the image.
func (b *builder) store(l *level, cell place, samples chunk.View) error {
	padded, compressed := chunk.NewBuffer(), chunk.NewBuffer()
	defer padded.Release()
	defer compressed.Release()
	data := samples.Data
	if len(data) < l.chunkBytes() {
		data = padded.Bytes(l.chunkBytes())
		clear(data)
		chunk.Copy(chunk.View{Box: l.chunkSizes.volume().Box().Add(samples.Box.Min), Size: samples.Size, Data: data}, samples)
	}
	switch room := len(data) + len(data)/64 + 64; b.opts.Compression {
	case Zstd:
		data = codec.AppendZstd(compressed.Bytes(room)[:0], data)
	case Gzip:
		data = codec.AppendGzip(compressed.Bytes(room)[:0], data)
	}
	return b.writeFile(l.path(cell[:]), data)
}

// writeFile writes by renaming, so that a file under root is whole if it exists.
func (b *builder) writeFile(path string, data []byte) error {
	scratch := b.pending.Scratch(strconv.FormatInt(b.written.Add(1), 10))
	err := os.WriteFile(scratch, data, 0o666)
	if err == nil && b.opts.Sync { // the commit may be on another machine
		err = outfile.SyncFile(scratch)
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.Rename(scratch, path)
}

// eachChunk calls work, on all cores, for every chunk of a level.
func (b *builder) eachChunk(ctx context.Context, l *level, work func(cell place, box volume.Box) error) error {
	return chunk.Parallel(ctx, l.chunkCount(), func(i int) error {
		cell := l.nthChunk(i)
		return work(cell, l.grid().Box(volume.Point(cell.volume())).Intersect(l.sizes.volume().Box()))
	})
}

func (l *level) cells() volume.Shape { return l.grid().Cells(l.sizes.volume().Box()).Shape() }

// chunkCount and nthChunk number the chunks of a written level, X fastest.
func (l *level) chunkCount() int { return l.sizes[0] * l.sizes[1] * l.cells().Len() }

func (l *level) nthChunk(i int) place {
	cells := l.cells()
	v := i / cells.Len()
	return place{v / l.sizes[1], v % l.sizes[1], i / cells.X / cells.Y % cells.Z, i / cells.X % cells.Y, i % cells.X}
}

// complete builds the pyramid from the full resolution and writes the metadata.
// On the way it decodes every chunk.
func (b *builder) complete(ctx context.Context) error {
	for i := 1; i < len(b.levels); i++ {
		if err := b.buildLevel(ctx, i); err != nil {
			return b.named(err)
		}
	}
	ranges, err := b.channelRanges(ctx)
	if err == nil {
		err = b.writeMetadata(ranges)
	}
	return b.named(err)
}

// publish gives the image its name.
func (b *builder) publish() error {
	if err := b.checkReplaceable(); err != nil {
		return err
	}
	return b.pending.CommitFrom(b.root)
}
