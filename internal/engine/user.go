package engine

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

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

var nvidiaLine = regexp.MustCompile(`<kernel>:\d+`)

// renumber makes a build log count the lines of the user's source, where the
// compiler ignores #line, as NVIDIA's does.
func renumber(err error) {
	failure, ok := errors.AsType[*cl.Error](err)
	if !ok {
		return
	}
	prelude, _ := userSource("") // the build has just read it
	failure.Log = nvidiaLine.ReplaceAllStringFunc(failure.Log, func(place string) string {
		line, _ := strconv.Atoi(strings.TrimPrefix(place, "<kernel>:"))
		if own := line - (strings.Count(prelude, "\n") - 1); own > 0 {
			return "source:" + strconv.Itoa(own)
		}
		return "user.cl:" + strconv.Itoa(line)
	})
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
