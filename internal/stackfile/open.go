// Package stackfile opens and creates image files of any format, by their names.
package stackfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/volume"
	"github.com/voxcl/voxcl/zarr"
)

// Reading says how a file is to be understood.
type Reading struct {
	Series   int
	Axes     string
	Sequence bool
	// Spacing replaces the file's voxel size along the axes where it is not 0.
	Spacing volume.Vec
	// CacheBytes bounds the decoded chunks that are kept; 0 is the format's default.
	CacheBytes int64
}

// Input is an open file.
type Input struct {
	step.Stack
	// StoredType names the samples' type in the file, which may be narrower than Type.
	StoredType  string
	SeriesCount int
	// Files lists the files that hold the image, or the one folder of an OME-Zarr.
	Files []string
	// Members are those of Files that open as this image.
	Members []string
	// Besides says what Files hold that is not part of the image, or is "".
	Besides string
	// Unread warns of the images in Files that are not read, or is "".
	Unread string

	file       file
	cacheBytes int64
}

// Close releases the file. It may be called again.
func (in *Input) Close() error { return in.file.Close() }

// Open opens a TIFF, an OME-Zarr or a folder of planes.
func Open(path string, how Reading) (*Input, error) {
	in, err := open(path, how)
	if err != nil {
		return nil, err
	}
	if in.SeriesCount > 1 {
		in.Unread = fmt.Sprintf("only series %d of its %d is read, counted from 0; --series picks another", how.Series, in.SeriesCount)
	}
	in.cacheBytes = cmp.Or(how.CacheBytes, chunk.CacheBytes)
	in.Spacing = Respace(in.Spacing, how.Spacing)
	read := in.Volume
	in.Volume = func(frame, channel int) (volume.Reader, error) {
		r, err := read(frame, channel)
		return calibrated{r, in.Info}, err
	}
	return in, nil
}

// Respace replaces a file's own voxel size along the axes where given is not 0.
func Respace(own, given volume.Vec) volume.Vec {
	return volume.Vec{Z: cmp.Or(given.Z, own.Z), Y: cmp.Or(given.Y, own.Y), X: cmp.Or(given.X, own.X)}
}

type calibrated struct {
	volume.Reader
	info volume.Info
}

func (c calibrated) Info() volume.Info { return c.info }

func open(path string, how Reading) (*Input, error) {
	openTIFF := tiff.Open
	switch info, err := os.Stat(path); {
	case err != nil: // package tiff reports it
	case info.IsDir() && IsZarr(path):
		f, err := zarr.Open(path, &zarr.OpenOptions{Series: how.Series, Axes: how.Axes, CacheBytes: how.CacheBytes})
		if err != nil {
			return nil, err
		}
		in := inputOf(f)
		if _, err := os.Stat(filepath.Join(path, "labels")); err == nil {
			in.Besides, in.Unread = "its labels", "its labels are left out"
		}
		return in, nil
	case IsForeign(path):
		return nil, fmt.Errorf("%w: %s: %s files cannot be read: convert it to OME-TIFF or OME-Zarr, for example with Bio-Formats",
			volume.ErrBadFile, path, extension(path))
	case info.IsDir() && how.Sequence:
		openTIFF = tiff.OpenSequence
	case info.IsDir():
		return nil, step.Invalidf("%s is a folder: --sequence reads a folder of planes as one stack", path)
	case how.Sequence:
		return nil, step.Invalidf("--sequence reads a folder of planes, and %s is a file", path)
	}
	f, err := openTIFF(path, &tiff.OpenOptions{Series: how.Series, Axes: how.Axes, CacheBytes: how.CacheBytes})
	if err != nil {
		return nil, err
	}
	in := inputOf(f)
	first, err := f.Volume(0, 0)
	if set, ok := first.(interface{ Set() ([]string, bool) }); ok && err == nil {
		var partial bool
		if in.Members, partial = set.Set(); partial {
			in.Besides = "its metadata for the images in other files"
		}
	}
	return in, nil
}

// file is what the formats have in common.
type file interface {
	Metadata() volume.Metadata
	Volume(frame, channel int) (volume.Reader, error)
	StoredType() string
	SeriesCount() int
	Files() []string
	Close() error
}

func inputOf(f file) *Input {
	in := &Input{
		Stack:      step.Stack{Metadata: f.Metadata(), Volume: f.Volume},
		StoredType: f.StoredType(), SeriesCount: f.SeriesCount(), Files: f.Files(), Members: f.Files(), file: f,
	}
	if in.SeriesCount > 1 {
		in.Besides = fmt.Sprintf("all but one of its %d series", in.SeriesCount)
	}
	return in
}
