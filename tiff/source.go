package tiff

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/voxcl/voxcl/volume"
)

// Limits on what a file may claim. docs/formats.md lists them.
const (
	maxPages         = 1 << 22
	maxTags          = 4096
	maxChunks        = 1 << 26 // strips and tiles in one file
	maxChunkBytes    = 1<<31 - 1
	maxSide          = 1 << 24
	maxSamples       = 1<<16 - 1
	maxMetadataBytes = 256 << 20
)

// A source is one file on disk.
type source struct {
	path string
	info os.FileInfo
	// file is nil once the source is parked. A set can have more members than a
	// process may hold open, so each read opens a parked source anew.
	file *os.File
}

func openSource(path string) (*source, error) {
	s := &source{path: path}
	// Opening a pipe would block, so look first.
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, s.errorf("it is not a regular file")
	}
	if err == nil {
		s.file, err = os.Open(path)
	}
	if err == nil {
		s.info, err = s.file.Stat()
	}
	if err != nil {
		s.park()
		return nil, fmt.Errorf("%w: %w", volume.ErrBadFile, err)
	}
	return s, nil
}

func (s *source) size() int64 { return s.info.Size() }

func (s *source) errorf(format string, args ...any) error {
	return fmt.Errorf("%w: %s: %w", volume.ErrBadFile, s.path, fmt.Errorf(format, args...))
}

// holds reports whether the file has length bytes at offset.
func (s *source) holds(offset, length int64) bool {
	return offset >= 0 && length >= 0 && length <= s.size() && offset <= s.size()-length
}

func (s *source) errCutOff(what string) error {
	return s.errorf("the file is cut off or damaged: its %d bytes end before the end of %s", s.size(), what)
}

func (s *source) park() {
	if s.file != nil {
		_ = s.file.Close() // it was only read
		s.file = nil
	}
}

// A handle is a source that is open for as long as one task needs it.
type handle struct {
	*source
	open *os.File
}

func (s *source) acquire() (handle, error) {
	if s.file != nil {
		return handle{s, s.file}, nil
	}
	again, err := openSource(s.path)
	if err != nil {
		return handle{}, err
	}
	if again.size() != s.size() || !again.info.ModTime().Equal(s.info.ModTime()) {
		again.park()
		return handle{}, s.errorf("the file changed while it was being read")
	}
	return handle{s, again.file}, nil
}

func (h handle) release() {
	if h.open != h.file {
		_ = h.open.Close() // it was only read
	}
}

func (h handle) readAt(dst []byte, offset int64) error {
	switch _, err := h.open.ReadAt(dst, offset); {
	case errors.Is(err, io.EOF):
		return h.errorf("the file was cut off while it was being read")
	case err != nil:
		return fmt.Errorf("%w: %w", volume.ErrBadFile, err)
	}
	return nil
}

// bytesAt returns metadata, which what names in errors.
func (s *source) bytesAt(offset, length int64, what string) ([]byte, error) {
	if !s.holds(offset, length) {
		return nil, s.errCutOff(what)
	}
	if length > maxMetadataBytes {
		return nil, s.errorf("%s takes %d bytes, over the limit of %d", what, length, maxMetadataBytes)
	}
	h, err := s.acquire()
	if err != nil {
		return nil, err
	}
	defer h.release()
	data := make([]byte, length)
	return data, h.readAt(data, offset)
}
