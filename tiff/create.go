package tiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/enum"
	"github.com/voxcl/voxcl/internal/outfile"
	"github.com/voxcl/voxcl/volume"
)

// Compression is a lossless method that ImageJ and Bio-Formats both read.
type Compression uint8

// The compression methods.
const (
	Uncompressed Compression = iota + 1
	Deflate
	LZW
)

var compressionNames = enum.Names[Compression]{"none", "deflate", "lzw"}

// ParseCompression returns the method called "none", "deflate" or "lzw", in any
// letter case.
func ParseCompression(name string) (Compression, error) {
	if c := compressionNames.Find(name); c != 0 {
		return c, nil
	}
	return 0, fmt.Errorf("%w: TIFF compression %q is not one of %v", volume.ErrInvalid, name, compressionNames)
}

// String returns the name that [ParseCompression] takes.
func (c Compression) String() string { return compressionNames.Of(c) }

// CreateOptions are settings for [Create]. Nil means the defaults.
type CreateOptions struct {
	// Compression is [Uncompressed] by default.
	Compression Compression
	// Overwrite lets the output replace an existing file.
	Overwrite bool
	// Sync makes the file reach the disk before it gets its name, so that a power cut
	// leaves it whole or absent.
	Sync bool
	_    [0]func()
}

// Output is a stack being written. Its volumes may be written concurrently.
type Output struct {
	path    string
	plan    *plan
	ledger  *chunk.Ledger
	pending *outfile.Pending
	file    *os.File
	strips  *stripStore // nil unless compressed
}

// Create starts a stack, which appears at path only when [Output.Commit]
// succeeds. Unless Overwrite is set, an existing file gives an error that wraps
// [fs.ErrExist], here or in Commit.
//
// The file is an ImageJ hyperstack if the type is uint8, uint16 or float32. It
// is OME-TIFF for other types, if path ends in .ome.tif or .ome.tiff, or if it is
// compressed and still above 4 GiB. OME has no 64-bit integers: those get
// tifffile's description.
func Create(path string, meta volume.Metadata, options *CreateOptions) (*Output, error) {
	if options == nil {
		options = new(CreateOptions)
	}
	meta, err := chunk.Normalize(meta)
	if err != nil {
		return nil, err
	}
	o := &Output{path: path, ledger: chunk.NewLedger(meta)}
	compression := cmp.Or(options.Compression, Uncompressed)
	if o.plan, err = newPlan(path, meta, compression); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("create %s: %w, and is not a regular file", path, fs.ErrExist)
	}
	if o.pending, err = outfile.Begin(path, options.Overwrite); err != nil {
		return nil, err
	}
	o.pending.Sync = options.Sync
	o.file, err = os.Create(o.pending.Temp())
	if err == nil && compression == Uncompressed {
		o.plan.layOut(nil)
	} else if err == nil {
		o.strips, err = newStripStore(o.plan, o.pending)
	}
	if err != nil {
		return nil, errors.Join(o.named(err), o.Close())
	}
	return o, nil
}

func (o *Output) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("write %s: %w", o.path, outfile.Cause(err))
}

// Volume returns the Writer for one frame of one channel, both counted from 0.
// Writing a voxel twice is an error.
func (o *Output) Volume(frame, channel int) (volume.Writer, error) {
	return o.ledger.Writer(frame, channel, func(ctx context.Context, src chunk.View) error {
		if o.strips != nil {
			return o.named(o.strips.add(ctx, frame, channel, src))
		}
		return o.named(o.writeInPlace(ctx, frame, channel, src))
	})
}

func (o *Output) writeInPlace(ctx context.Context, frame, channel int, src chunk.View) error {
	p := o.plan
	for z := src.Box.Min.Z; z < src.Box.Max.Z; z++ {
		err := ctx.Err()
		start := p.dataStart + int64(p.pageIndex(frame, channel, z))*p.pageBytes()
		page := chunk.View{Box: p.pageGrid().Box(volume.Point{Z: z}), Size: src.Size}
		chunk.Runs(page, src, func(to, from, length int) {
			if err == nil {
				_, err = o.file.WriteAt(src.Data[from:from+length], start+int64(to))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Commit checks that every voxel was written, finishes the file and gives it its
// name. If it fails, or ctx ends first, the output is discarded.
func (o *Output) Commit(ctx context.Context) error {
	if !o.ledger.Close() {
		return o.named(fs.ErrClosed)
	}
	err := o.ledger.CheckAll()
	if errors.Is(err, volume.ErrInvalid) {
		err = o.named(err)
	} else if err == nil {
		err = o.named(o.finish(ctx))
	}
	if closeErr := o.closeFiles(); err == nil {
		err = o.named(closeErr)
	}
	if err != nil {
		return errors.Join(err, o.pending.Close())
	}
	return o.pending.Commit()
}

func (o *Output) finish(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if o.strips != nil {
		o.plan.layOut(o.strips.counts)
		if err := o.strips.copyTo(ctx, o.file, o.plan.dataStart); err != nil {
			return err
		}
	}
	return o.plan.writeTags(o.file)
}

func (o *Output) closeFiles() error {
	if o.strips != nil {
		o.strips.close()
	}
	return o.file.Close()
}

// Close discards the output unless it was committed. It may be called again.
func (o *Output) Close() error {
	if !o.ledger.Close() {
		return nil
	}
	_ = o.closeFiles() // the file is being thrown away
	return o.pending.Close()
}
