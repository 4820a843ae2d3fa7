package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// The exit codes.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitBadInput    = 3
	exitOutOfMemory = 4
	exitNoDevice    = 5
	exitInterrupted = 130
)

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, compute.ErrNoDevice):
		return exitNoDevice
	case errors.Is(err, compute.ErrOutOfMemory):
		return exitOutOfMemory
	case errors.Is(err, volume.ErrBadFile), errors.As(err, new(engine.NotFiniteError)):
		return exitBadInput
	case errors.Is(err, volume.ErrInvalid):
		return exitUsage
	}
	return exitFailure
}

// reported is the exit code of a failure that the user has been told about.
type reported int

func (r reported) Error() string { return fmt.Sprintf("exit code %d", int(r)) }
