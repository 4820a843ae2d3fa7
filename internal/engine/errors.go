package engine

import (
	"errors"
	"fmt"

	"github.com/voxcl/voxcl/volume"
)

// The errors that package compute documents.
var (
	ErrOutOfMemory = errors.New("out of memory")
	ErrNoDevice    = errors.New("no such device")
	ErrUnsupported = errors.New("not supported by the device")
	ErrClosed      = errors.New("use after Close")
)

// Invalidf returns an error that wraps [volume.ErrInvalid].
func Invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", volume.ErrInvalid, fmt.Sprintf(format, args...))
}

// NotFiniteError refuses an image for its NaN or infinite samples. It wraps
// [volume.ErrInvalid], but the fault is in the data and not in a parameter.
type NotFiniteError string

func (e NotFiniteError) Error() string { return string(e) }

func (NotFiniteError) Unwrap() error { return volume.ErrInvalid }

// Guarded turns a panic in work into an error: on one of our goroutines, the
// caller could not recover it.
func Guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}

// FormatBytes writes a size in binary units, as the memory budget is given.
func FormatBytes(bytes int64) string {
	value, unit := float64(bytes), "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB", "PiB"} {
		if value < 1024 {
			break
		}
		value, unit = value/1024, larger
	}
	return fmt.Sprintf("%.4g %s", value, unit)
}
