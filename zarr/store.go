package zarr

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/voxcl/voxcl/volume"
)

// Limits on what an image may claim. docs/formats.md lists them.
const (
	maxMetadataBytes = 64 << 20
	maxChunkBytes    = 1<<31 - 1
	maxVolumes       = 1 << 22 // frames times channels
	maxSeries        = 1 << 20
)

func badFile(path, format string, args ...any) error {
	return fmt.Errorf("%w: %s: %w", volume.ErrBadFile, path, fmt.Errorf(format, args...))
}

// An object is one open file of a store.
type object struct {
	*os.File
	size int64
}

// openObject returns nil if nothing is at path.
func openObject(path string) (*object, error) {
	// Opening a pipe would block, so look first.
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if exists(path) {
			return nil, badFile(path, "it is a link to a missing file")
		}
		return nil, nil
	}
	if err == nil && !info.Mode().IsRegular() {
		return nil, badFile(path, "it is not a regular file")
	}
	var file *os.File
	if err == nil {
		file, err = os.Open(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", volume.ErrBadFile, err)
	}
	return &object{file, info.Size()}, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (o *object) read(dst []byte, offset int64) error {
	if _, err := o.ReadAt(dst, offset); err != nil {
		return badFile(o.Name(), "reading it failed: %w", err)
	}
	return nil
}

// readJSON returns nil if the file does not exist.
func readJSON[T any](folder, name string) (*T, error) {
	path := filepath.Join(folder, name)
	file, err := openObject(path)
	if file == nil {
		return nil, err
	}
	defer file.Close()
	if file.size > maxMetadataBytes {
		return nil, badFile(path, "it has %d bytes, over the limit of %d", file.size, maxMetadataBytes)
	}
	data := make([]byte, file.size)
	if err := file.read(data, 0); err != nil {
		return nil, err
	}
	value := new(T)
	if err := json.Unmarshal(quoteNonFinite(data), value); err != nil {
		return nil, badFile(path, "its JSON is damaged: %w", err)
	}
	return value, nil
}

// quoteNonFinite turns the bare NaN and Infinity that Python writes into strings.
func quoteNonFinite(data []byte) []byte {
	if json.Valid(data) {
		return data
	}
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`).ReplaceAllFunc(data, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return fmt.Appendf(nil, "%q", token)
	})
}

// child returns the path of a node that the metadata in folder names.
func child(folder, name string) (string, error) {
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return "", badFile(folder, "its metadata names %q, which is not inside it", name)
	}
	return filepath.Join(folder, filepath.FromSlash(name)), nil
}

func isNode(folder string) bool {
	return exists(filepath.Join(folder, "zarr.json")) || exists(filepath.Join(folder, ".zgroup")) || exists(filepath.Join(folder, ".zarray"))
}
