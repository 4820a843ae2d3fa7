package stackfile

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/volume"
)

// Writing says how a file is to be stored.
type Writing struct {
	// Compression is a method's name, or "" for the format's default.
	Compression string
	Overwrite   bool
}

// Output is a file that gets its name when it is committed.
type Output interface {
	Volume(frame, channel int) (volume.Writer, error)
	Commit() error
	Close() error
}

// Check returns an error if path cannot be written in this way.
func (w Writing) Check(path string) error {
	if FormatOf(path) == "" {
		return step.Invalidf("the output's name, %s, does not end in .tif, .ome.tif or .zarr", path)
	}
	_, err := tiff.ParseCompression(cmp.Or(w.Compression, "none"))
	return err
}

// Create starts a file in the format that its name asks for, and makes its folder.
func Create(path string, meta volume.Metadata, how Writing) (Output, error) {
	if err := how.Check(path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(path)), 0o777); err != nil {
		return nil, err
	}
	compression, _ := tiff.ParseCompression(cmp.Or(how.Compression, "none"))
	return tiff.Create(path, meta, &tiff.CreateOptions{Compression: compression, Overwrite: how.Overwrite})
}
