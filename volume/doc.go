// Package volume defines the images that voxcl works on. It touches no device
// and no file.
//
// Axes are always ordered Z, Y, X, with X fastest in memory, as in NumPy: voxel
// (z, y, x) of a [Volume] is Data[(z*Shape.Y+y)*Shape.X+x]. A 2-D image has
// Z = 1, and a line has Z = Y = 1. A [Box] is half-open. Lengths are in
// micrometres and times in seconds, and 0 means unknown.
//
// [Reader] and [Writer] move boxes of samples in the samples' own type. Host
// volumes, device arrays and files all implement them, so any of these can be
// either end of a computation.
package volume

import "errors"

// ErrInvalid is wrapped by every error that a bad argument causes, in all of
// voxcl's packages.
var ErrInvalid = errors.New("invalid argument")

// ErrBadFile is wrapped by every error that reports a damaged, incomplete or
// unsupported input file.
var ErrBadFile = errors.New("bad input file")
