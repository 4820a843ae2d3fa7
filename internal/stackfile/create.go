package stackfile

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/volume"
	"github.com/voxcl/voxcl/zarr"
)

// Writing says how a file is to be stored.
type Writing struct {
	// Compression is a method's name, or "" for the format's default.
	Compression     string
	Overwrite, Sync bool
	// If Shards is above 1, only share number Shard of an OME-Zarr is written, and
	// [Finish] completes it.
	Shard, Shards int
}

// Output is a file that gets its name when it is committed.
type Output interface {
	Volume(frame, channel int) (volume.Writer, error)
	// Boxes returns what is to be written of a volume.
	Boxes(frame, channel int) []volume.Box
	Commit(ctx context.Context) error
	Close() error
}

func (w Writing) forTIFF() (*tiff.CreateOptions, error) {
	compression, err := tiff.ParseCompression(cmp.Or(w.Compression, tiff.Uncompressed.String()))
	return &tiff.CreateOptions{Compression: compression, Overwrite: w.Overwrite, Sync: w.Sync}, err
}

func (w Writing) forZarr() (*zarr.CreateOptions, error) {
	compression, err := zarr.ParseCompression(cmp.Or(w.Compression, zarr.Zstd.String()))
	return &zarr.CreateOptions{Compression: compression, Overwrite: w.Overwrite, Sync: w.Sync}, err
}

// Check returns an error if path cannot be written in this way.
func (w Writing) Check(path string) (err error) {
	switch FormatOf(path) {
	case "":
		err = step.Invalidf("the output's name, %s, does not end in .tif, .ome.tif or .zarr", path)
	case Zarr:
		_, err = w.forZarr()
	default:
		_, err = w.forTIFF()
	}
	return err
}

// prepare checks the options, and makes the output's folder.
func (w Writing) prepare(path string) error {
	if err := w.Check(path); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Dir(filepath.Clean(path)), 0o777)
}

// Create starts a file in the format that its name asks for.
func Create(path string, meta volume.Metadata, how Writing) (Output, error) {
	if err := how.prepare(path); err != nil {
		return nil, err
	}
	if FormatOf(path) != Zarr {
		options, _ := how.forTIFF()
		out, err := tiff.Create(path, meta, options)
		return tiffOutput{out, meta.Shape}, err
	}
	options, _ := how.forZarr()
	if how.Shards > 1 {
		return zarr.CreateShard(path, meta, how.Shard, how.Shards, options)
	}
	return zarr.Create(path, meta, options)
}

// Finish is [zarr.Finish].
func Finish(ctx context.Context, path string, meta volume.Metadata, how Writing) error {
	if err := how.prepare(path); err != nil {
		return err
	}
	options, _ := how.forZarr()
	return zarr.Finish(ctx, path, meta, how.Shards, options)
}

type tiffOutput struct {
	*tiff.Output
	shape volume.Shape
}

func (o tiffOutput) Boxes(_, _ int) []volume.Box { return []volume.Box{o.shape.Box()} }
