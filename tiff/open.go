package tiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/volume"
)

// OpenOptions are settings for [Open] and [OpenSequence]. Nil means the defaults.
type OpenOptions struct {
	// Series picks one of the images in a file, counting from 0.
	Series int
	// Axes says what the pages are in a file that does not label them, or what
	// the files of a sequence are. They are planes along Z by default.
	//
	// It lists some of the letters T, C and Z, slowest first, in either case and
	// optionally followed by YX: "T" or "tyx" for a time series. All but one letter
	// need a length, as in "TZ20C2" or "t,z=20,c=2", unless the file gives the
	// lengths. A file that labels its pages keeps its labels, and is refused if they
	// contradict Axes. The slices of an ImageJ stack with no other axis count as unlabelled.
	Axes string
	// CacheBytes bounds the memory for decoded strips or tiles of which a read took
	// only a part. The default is 64 MiB.
	CacheBytes int64
	_          [0]func()
}

// File is an open stack. It is safe for concurrent use.
type File struct {
	stack *stack
	held  *source // the file that stays open, if any
	cache chunk.Cache[chunkKey]

	open   sync.RWMutex // shared by reads in progress
	closed bool
}

// Open opens the stack at path, with the other files of its set if it has any.
// It checks that the files hold every plane of the chosen series.
func Open(path string, options *OpenOptions) (*File, error) {
	req, err := newRequest(options)
	if err != nil {
		return nil, err
	}
	s, src, err := openStack(path, req)
	if err != nil {
		return nil, err
	}
	return &File{stack: s, held: src, cache: chunk.Cache[chunkKey]{Limit: req.cacheBytes}}, nil
}

// A request is checked OpenOptions.
type request struct {
	series     int
	axes       axes
	cacheBytes int
}

func newRequest(opts *OpenOptions) (request, error) {
	if opts == nil {
		return request{}, nil
	}
	if opts.Series < 0 {
		return request{}, fmt.Errorf("%w: series %d is negative", volume.ErrInvalid, opts.Series)
	}
	parsed, err := parseAxes(opts.Axes)
	return request{opts.Series, parsed, int(min(max(opts.CacheBytes, 0), math.MaxInt))}, err
}

func (r request) checkSeries(c *container, count int) error {
	if r.series >= count {
		return fmt.Errorf("%w: %s has no series %d: it has %d, counted from 0", volume.ErrInvalid, c.path, r.series, count)
	}
	return nil
}

func openStack(path string, req request) (*stack, *source, error) {
	c, err := openContainer(filepath.Clean(path))
	if err != nil {
		return nil, nil, err
	}
	s, err := interpret(c, req)
	if errors.Is(err, errStale) && req.axes != nil {
		s, err = readPlain(c, req)
	}
	if err == nil {
		err = cmp.Or(s.finish(c), req.axes.checkAgainst(s.meta, c.path))
	}
	if err != nil {
		c.park()
		return nil, nil, err
	}
	return s, c.source, nil
}

// Metadata describes the stack. Half floats are read as float32, and packed
// integers as the narrowest type that holds them.
func (f *File) Metadata() volume.Metadata {
	meta := f.stack.meta
	meta.ChannelNames = slices.Clone(meta.ChannelNames)
	if meta.Frames == 1 {
		meta.FrameInterval = 0
	}
	return meta
}

// StoredType names the type that the samples have in the file. It is the name of
// the Metadata's Type, except for "float16" and "float24".
func (f *File) StoredType() string { return f.stack.storedType }

// SeriesCount returns the number of images that [OpenOptions].Series picks from.
func (f *File) SeriesCount() int { return f.stack.seriesCount }

// Files returns the sorted paths of all the files in the set, over all its
// series, and of the one that has its metadata. Every member of a set gives the same
// list. Images that share OME-XML but no file, as stage positions may, are separate sets.
func (f *File) Files() []string { return slices.Clone(f.stack.files) }

// Volume returns one frame of one channel, both counted from 0. The Reader is
// valid until the file is closed.
func (f *File) Volume(frame, channel int) (volume.Reader, error) {
	if err := chunk.CheckVolume(f.stack.meta, frame, channel); err != nil {
		return nil, err
	}
	return &reader{f, frame, channel}, nil
}

// Close waits for reads in progress and releases the file. It may be called again.
func (f *File) Close() error {
	f.open.Lock()
	defer f.open.Unlock()
	f.closed = true
	f.cache.Clear()
	if f.held != nil {
		f.held.park()
	}
	return nil
}

type reader struct {
	file           *File
	frame, channel int
}

func (r *reader) Info() volume.Info { return r.file.stack.meta.Info }

// CompressedUnit lets batches avoid decoding a strip again for every tile.
func (r *reader) CompressedUnit() volume.Shape { return r.file.stack.unit }

// Set lets batches do a set once, and spare a file whose metadata other sets may need.
func (r *reader) Set() (members []string, partial bool) {
	return slices.Clone(r.file.stack.members), r.file.stack.partial
}

func (r *reader) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	f, info := r.file, r.Info()
	if err := info.CheckBox(box, dst); err != nil {
		return err
	}
	f.open.RLock()
	defer f.open.RUnlock()
	if f.closed {
		return &fs.PathError{Op: "read", Path: f.stack.files[0], Err: fs.ErrClosed}
	}
	chunk.ExpectFilling(dst)
	return f.stack.read(ctx, r.frame, r.channel, chunk.View{Box: box, Size: info.Type.Size(), Data: dst}, &f.cache)
}
