package engine

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/kernels"
	"github.com/voxcl/voxcl/volume"
)

// userFiles stands for the files of a program whose text is all in its defines.
const userFiles = "the program"

// UserProgram returns the program made of user.cl and a user's own OpenCL C. It
// takes no macros.
func UserProgram(source string) Program { return Program{files: userFiles, defines: source} }

func userSource(source string) (string, error) {
	prelude, err := kernels.Source("user.cl")
	return prelude + "#line 1 \"source\"\n" + source + "\n", err
}

// Signatures builds a [UserProgram], and returns the parameters of its kernels.
func (j *Job) Signatures(p Program) (signatures map[string][]cl.Parameter, err error) {
	if err := j.device.RequireOpenCL(); err != nil {
		return nil, err
	}
	err = j.device.withProgram(p, func(built *cl.Program) (err error) {
		signatures, err = built.Signatures()
		return err
	})
	return signatures, err
}

// RequireOpenCL refuses the Go back end, for work that has no twin.
func (d *Device) RequireOpenCL() error {
	if d.traits.Go {
		return fmt.Errorf("%w: the Go back end cannot run OpenCL C", ErrUnsupported)
	}
	return nil
}

// CName returns OpenCL C's name for a sample type, or for a complex one's parts.
func CName(t volume.Type) string { return cTypes[t].name }
