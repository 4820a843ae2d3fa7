// Package step is how an entry of the table of steps is written. One entry gives
// a subcommand, a recipe key, their help and a section of the reference.
//
// An entry declares its parameters in the manner of package flag, and returns the
// function that makes its operation. The pointers are filled in before that
// function is called, with the values for one channel, converted to voxels:
//
//	step.Step{Name: "gaussian", Summary: "Blur with a Gaussian", Define: func(p *step.Params) step.Build {
//		sigma := p.Voxels("sigma", step.Required, "standard deviation")
//		edge, fill := p.Edge(volume.Reflect)
//		return func(*step.Input) (compute.Op, error) {
//			return filter.Gaussian{Sigma: *sigma, Edge: *edge, Fill: *fill}, nil
//		}
//	}}
package step

import (
	"context"
	"fmt"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Step is an entry of the table. It has either Define or DefineStack, which are
// called many times and do nothing but declare parameters.
type Step struct {
	Name string
	// Summary is one line, in the imperative and with no full stop.
	Summary string
	// Help is further paragraphs of plain text, wrapped at 80 columns.
	Help string
	// Example is a typical set of flags, such as "--sigma 0.2um".
	Example string
	// Define serves a step that treats each channel and time point alone.
	Define func(p *Params) Build
	// DefineStack serves one that looks across them. Its parameters cannot differ
	// between channels.
	DefineStack func(p *Params) BuildStack
}

// Build makes the operation for volumes like in.Info. The operation is kept, and
// used for all later volumes of a batch with the same Info and parameter values.
type Build func(in *Input) (compute.Op, error)

// BuildStack is called for each file with the result of the earlier steps, and
// returns its own, which may have other numbers of channels and frames. It may
// measure the stack at once, unless in.Planning is set; its result's volumes come
// from [Input.Apply]. The result's Info is taken from its first volume.
type BuildStack func(in *Input, stack Stack) (Stack, error)

// Stack is a hyperstack whose volumes are read or computed on demand.
type Stack struct {
	volume.Metadata
	// Volume may be called concurrently, and more than once for the same volume.
	Volume func(frame, channel int) (volume.Reader, error)
	// Joint, if set, is a cheaper way to several volumes. It is not passed on to the
	// next step.
	Joint *Joint
}

// Joint describes runs of channels that are computed together.
type Joint struct {
	Channels int
	// Volume gives the run that starts at first, a multiple of Channels. Its plane
	// z*Channels + c is plane z of channel first + c.
	Volume func(frame, first int) (volume.Reader, error)
}

// Params returns the step's parameters, in the order of their declaration.
func (s Step) Params() []*Param {
	p := new(Params)
	if s.Define != nil {
		s.Define(p)
	} else {
		s.DefineStack(p)
	}
	return p.List
}

// Env is what the steps of one file work with.
type Env struct {
	Context context.Context
	Device  *compute.Device
	// Planning says that only shapes and types are wanted, so samples of the input
	// are not to be read.
	Planning bool
	// Open opens the image that a parameter names. The caller closes it.
	Open func(path string) (Stack, error)
	// Note passes a message on to the user, and Warn one that puts the result in doubt.
	// They may be called concurrently.
	Note, Warn func(text string)
}

// Input is what a step is about to be applied to.
type Input struct {
	Env
	Info volume.Info
	memo *memo
}

// Notef tells the user something about each file that the result is used for.
func (in *Input) Notef(format string, args ...any) { in.Note(fmt.Sprintf(format, args...)) }

// Apply returns the result of op on src, which is computed only when a run on
// in.Device reads it, and then without leaving the device. It can stand wherever a
// Reader can: as the source of a measurement, or as an operation's second input.
func (in *Input) Apply(src volume.Reader, op compute.Op) (volume.Reader, error) {
	return engine.Lazy((*engine.Device)(in.Device), src, op)
}

// Spacing returns the voxel size, or an error that names --spacing if it is
// unknown along an axis longer than one voxel. what is the thing that needs it.
func (in *Input) Spacing(what string) (volume.Vec, error) {
	for axis, size := range engine.VecAxes(in.Info.Spacing) {
		if size == 0 && engine.Axes(in.Info.Shape)[axis] > 1 {
			return volume.Vec{}, engine.Invalidf("%s %v", what, errNoSpacing(axis))
		}
	}
	return in.Info.Spacing, nil
}

func errNoSpacing(axis int) error {
	return fmt.Errorf("needs the voxel size along %s, which the image does not record: give it with --spacing z,y,x", engine.AxisNames[axis])
}

// Once returns what load gave the first time that this step asked for key, so that
// a batch reads a file once whatever the shapes of its images.
func Once[T any](in *Input, key string, load func() (T, error)) (T, error) {
	return remember(in.memo, "once "+key, load)
}

// invalid is an error that wraps [volume.ErrInvalid] without saying so.
type invalid struct{ error }

func (e invalid) Unwrap() []error { return []error{e.error, volume.ErrInvalid} }

// Invalidf returns a usage error whose text is exactly as formatted.
func Invalidf(format string, args ...any) error { return invalid{fmt.Errorf(format, args...)} }
