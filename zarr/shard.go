package zarr

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/outfile"
	"github.com/voxcl/voxcl/volume"
)

// ErrIncomplete is wrapped by the error of [Finish] when shares are still to be
// written.
var ErrIncomplete = errors.New("the image is incomplete")

// CreateShard starts share index, counted from 0, of count shares of one image.
// (These are shares of the work, and have nothing to do with Zarr's sharding
// codec.) The caller writes [Output.Boxes] of every volume and commits. When all
// shares are written, in any order and by any processes, [Finish] makes the image.
//
// Until then the chunks lie in a hidden folder beside path. Its name depends on
// meta and options, so all the processes must give the same ones, and runs that
// differ in either never mix. The Provenance should therefore identify the input
// and what is done to it. If there is one, a share that is run again leaves out
// the boxes that it had finished; and if the image itself is finished, it has no
// boxes, unless Overwrite is set.
func CreateShard(path string, meta volume.Metadata, index, count int, options *CreateOptions) (*Output, error) {
	if index < 0 || index >= count {
		return nil, fmt.Errorf("%w: there is no shard %d of %d, counted from 0", volume.ErrInvalid, index, count)
	}
	b, release, err := enterRun(context.Background(), path, meta, options)
	if err != nil {
		return nil, err
	}
	defer release()
	done := !b.opts.Overwrite && b.finished()
	b.opts.Overwrite = b.opts.Overwrite || done // a share never touches path
	if err := b.begin(); err != nil {
		return nil, err
	}
	o, full := newOutput(b), b.levels[0]
	o.share, o.stored = map[int][]volume.Box{}, map[place]bool{}
	end := shareStart(full.chunkCount(), index+1, count)
	for start := shareStart(full.chunkCount(), index, count); start < end && !done; {
		box, chunks := full.largestBox(start, end)
		before := len(o.stored)
		for i := start; i < start+chunks && b.meta.Provenance != ""; i++ {
			if full.hasChunk(i) {
				o.stored[full.nthChunk(i)] = true
			}
		}
		if v := start / full.cells().Len(); len(o.stored)-before < chunks {
			o.share[v] = append(o.share[v], box)
		}
		start += chunks
	}
	return o, nil
}

func shareStart(chunks, index, count int) int {
	high, low := bits.Mul64(uint64(chunks), uint64(index))
	start, _ := bits.Div64(high, low, uint64(count))
	return int(start)
}

// largestBox returns the longest run of chunks from start, before end, that is a
// box: whole layers, whole rows, or part of a row.
func (l *level) largestBox(start, end int) (box volume.Box, chunks int) {
	cells, first := l.cells(), l.nthChunk(start).volume()
	switch left := end - start; {
	case first.Y == 0 && first.X == 0 && left >= cells.Y*cells.X:
		cells.Z = min(cells.Z-first.Z, left/(cells.Y*cells.X))
	case first.X == 0 && left >= cells.X:
		cells.Z, cells.Y = 1, min(cells.Y-first.Y, left/cells.X)
	default:
		cells = volume.Shape{Z: 1, Y: 1, X: min(cells.X-first.X, left)}
	}
	from := volume.Point(first)
	box = volume.Box{Min: l.grid().Box(from).Min, Max: l.grid().Box(from.Add(volume.Point(cells))).Min}
	return box.Intersect(l.sizes.volume().Box()), cells.Len()
}

func (l *level) hasChunk(i int) bool {
	cell := l.nthChunk(i)
	return exists(l.path(cell[:]))
}

const sharedSuffix = ".shards"

// sharedPrefix starts the names of the shared folders of all runs for one path.
func (b *builder) sharedPrefix() string {
	name := sha256.Sum256([]byte(filepath.Base(b.path)))
	return fmt.Sprintf(".voxcl-%x-", name[:8])
}

// runID stands for everything but the samples that decides what the image is.
func (b *builder) runID() string {
	m := b.meta
	sum := sha256.Sum256(fmt.Appendf(nil, "%v %v %v %d %d %v %q %q %v %v", m.Shape, m.Type, m.Spacing, m.Frames, m.Channels,
		m.FrameInterval, m.ChannelNames, m.Provenance, b.opts.Chunk, b.opts.Compression))
	return hex.EncodeToString(sum[:12])
}

// finished reports whether the image at path is from this run, and has its chunks.
func (b *builder) finished() bool {
	attrs, err := readAttributes(b.path)
	if err != nil || b.meta.Provenance == "" || attrs.Own == nil || attrs.Own.Run != b.runID() {
		return false
	}
	_, _, err = openImage(b.path, "")
	return err == nil
}

// enterRun returns a builder in the shared folder, once no other process is
// finishing it. Where the file system has no locks, several may finish at once,
// which wastes work but does no harm.
func enterRun(ctx context.Context, path string, meta volume.Metadata, opts *CreateOptions) (b *builder, release func(), err error) {
	if b, err = newBuilder(path, meta, opts); err != nil {
		return nil, nil, err
	}
	b.buildIn(filepath.Join(filepath.Dir(b.path), b.sharedPrefix()+b.runID()+sharedSuffix))
	lock := flock.New(b.root+".lock", flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if held, _ := lock.TryLockContext(ctx, 20*time.Millisecond); !held && ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	return b, func() {
		_ = lock.Unlock()
		if !exists(b.root) {
			_ = os.Remove(lock.Path())
		}
	}, nil
}

// Finish completes an image whose count shares were all written through
// [CreateShard] with the same meta and options. It checks every chunk, builds the
// pyramid, writes the metadata and gives the image its name. If meta has a
// Provenance, Finish may be called from several processes at once, and again.
//
// If chunks are missing or damaged, the error wraps [ErrIncomplete] and names
// their shares. The good chunks stay: run those shares again, and then Finish.
func Finish(ctx context.Context, path string, meta volume.Metadata, count int, options *CreateOptions) error {
	if count < 1 {
		return fmt.Errorf("%w: %d shards", volume.ErrInvalid, count)
	}
	b, release, err := enterRun(ctx, path, meta, options)
	if err != nil {
		return err
	}
	defer release()
	if !exists(b.root) && b.finished() {
		return nil
	}
	if err = b.finish(ctx, count); err != nil && (!exists(b.root) || !b.opts.Overwrite) && b.finished() {
		return os.RemoveAll(b.root) // another process got there first
	}
	return err
}

func (b *builder) finish(ctx context.Context, count int) error {
	if err := b.begin(); err != nil {
		return err
	}
	defer b.pending.Close()
	if err := b.checkShares(count); err != nil {
		return err
	}
	err := b.complete(ctx)
	if errors.Is(err, volume.ErrBadFile) {
		b.removeDamaged(ctx)
	}
	// Looking again also shows if another process has taken the folder meanwhile.
	if err := cmp.Or(b.checkShares(count), err); err != nil {
		return err
	}
	if err := b.publish(); err != nil {
		return err
	}
	b.removeAbandoned()
	return nil
}

func (b *builder) checkShares(count int) error {
	full := b.levels[0]
	var shares []int
	missing := 0
	for i := range full.chunkCount() {
		if full.hasChunk(i) {
			continue
		}
		missing++
		share := sort.Search(count, func(n int) bool { return shareStart(full.chunkCount(), n+1, count) > i })
		if len(shares) == 0 || shares[len(shares)-1] != share {
			shares = append(shares, share)
		}
	}
	if missing == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s lacks %d of its %d chunks, from shards %v of %d", ErrIncomplete, b.path, missing, full.chunkCount(), shares, count)
}

// removeDamaged removes the chunks that a crash cut off, so that their shares
// write them again.
func (b *builder) removeDamaged(ctx context.Context) {
	full := b.levels[0]
	_ = b.eachChunk(ctx, full, func(cell place, _ volume.Box) error {
		buffer := chunk.NewBuffer()
		defer buffer.Release()
		if _, err := full.decode(cell, buffer.Bytes); err != nil {
			_ = os.Remove(full.path(cell[:]))
		}
		return nil
	})
}

// removeAbandoned clears what runs with other settings left for this path.
func (b *builder) removeAbandoned() {
	parent := filepath.Dir(b.path)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, b.sharedPrefix()) && strings.Contains(name, sharedSuffix) && outfile.Idle(filepath.Join(parent, name)) {
			_ = os.RemoveAll(filepath.Join(parent, name)) // the image is whole either way
		}
	}
}
