package zarr

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/volume"
)

// OpenOptions are settings for [Open]. Nil means the defaults.
type OpenOptions struct {
	// Series picks one image of a plate, a well or a bioformats2raw collection,
	// counting from 0.
	Series int
	// Axes names the dimensions of an array whose metadata does not: a letter of
	// T, C, Z, Y and X for each, in either case. A final YX may be left out.
	Axes string
	// CacheBytes bounds the memory for decoded chunks of which a read took only a
	// part. The default holds one layer of chunks across Y and X, so that reading
	// plane by plane decodes each chunk once, but is 64 MiB to 1 GiB.
	CacheBytes int64
	_          [0]func()
}

// File is an open image. It is safe for concurrent use.
type File struct {
	path        string
	level       *level
	meta        volume.Metadata
	seriesCount int

	open   sync.RWMutex // shared by reads in progress
	closed bool
}

// Open opens the OME-Zarr image, or the bare Zarr array, in the folder at path.
func Open(path string, options *OpenOptions) (*File, error) {
	if options == nil {
		options = new(OpenOptions)
	}
	if options.CacheBytes < 0 {
		return nil, fmt.Errorf("%w: a cache of %d bytes", volume.ErrInvalid, options.CacheBytes)
	}
	f := &File{path: filepath.Clean(path)}
	if info, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%w: %w", volume.ErrBadFile, err)
	} else if !info.IsDir() {
		return nil, badFile(path, "it is a file, and a Zarr image is a folder; zipped ones are not supported")
	}
	series, err := listSeries(f.path)
	if err != nil {
		return nil, err
	}
	if f.seriesCount = len(series); options.Series < 0 || options.Series >= len(series) {
		return nil, fmt.Errorf("%w: %s has no series %d: it has %d, counted from 0", volume.ErrInvalid, path, options.Series, len(series))
	}
	if f.level, f.meta, err = openImage(series[options.Series], options.Axes); err != nil {
		return nil, err
	}
	if f.level.cache.Limit = int(min(options.CacheBytes, math.MaxInt)); options.CacheBytes == 0 {
		// The margin is for reads that straddle two layers.
		cells := f.level.grid().Cells(f.meta.Shape.Box()).Shape()
		layer := 1.25 * float64(cells.Y) * float64(cells.X) * float64(f.level.chunkBytes())
		if f.level.chunkSizes[2] > 1 {
			f.level.cache.Limit = int(min(max(layer, chunk.CacheBytes), 1<<30))
		}
	}
	return f, nil
}

// Metadata describes the image. Half floats are read as float32, and booleans as
// uint8.
func (f *File) Metadata() volume.Metadata {
	meta := f.meta
	meta.ChannelNames = slices.Clone(meta.ChannelNames)
	return meta
}

// StoredType names the type that the samples have in the image. It is the name of
// the Metadata's Type, except for "float16" and "bool".
func (f *File) StoredType() string { return f.level.sample.name }

// SeriesCount returns the number of images that [OpenOptions].Series picks from.
func (f *File) SeriesCount() int { return f.seriesCount }

// Files returns the one folder that holds the whole image.
func (f *File) Files() []string { return []string{f.path} }

// Volume returns one frame of one channel, both counted from 0. The Reader is
// valid until the image is closed.
func (f *File) Volume(frame, channel int) (volume.Reader, error) {
	if err := chunk.CheckVolume(f.meta, frame, channel); err != nil {
		return nil, err
	}
	return &reader{f, frame, channel}, nil
}

// Close waits for reads in progress and frees the cache. It may be called again.
func (f *File) Close() error {
	f.open.Lock()
	defer f.open.Unlock()
	f.closed = true
	f.level.cache.Clear()
	f.level.indexes.Clear()
	return nil
}

type reader struct {
	file           *File
	frame, channel int
}

func (r *reader) Info() volume.Info { return r.file.meta.Info }

func (r *reader) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	f := r.file
	if err := f.meta.CheckBox(box, dst); err != nil {
		return err
	}
	f.open.RLock()
	defer f.open.RUnlock()
	if f.closed {
		return &fs.PathError{Op: "read", Path: f.path, Err: fs.ErrClosed}
	}
	chunk.ExpectFilling(dst)
	return f.level.read(ctx, r.frame, r.channel, chunk.View{Box: box, Size: f.meta.Type.Size(), Data: dst})
}
