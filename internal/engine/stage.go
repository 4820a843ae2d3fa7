package engine

import (
	"fmt"

	"github.com/voxcl/voxcl/volume"
)

// Stage is a volume that is computed on demand, box by box, from other stages.
// A graph of stages serves one job, whose tiles call it concurrently.
type Stage struct {
	// Name labels the stage in errors and progress.
	Name string
	// Info describes the output. The last stage of a [Job.Scan] needs only a shape.
	Info   volume.Info
	Inputs []*Stage

	// Need returns the non-empty box of an input that out is computed from. Parts
	// outside the input are filled periodically; [Reach] serves all edge rules. Nil
	// means out itself.
	Need func(out volume.Box, input int) volume.Box
	// Expand, if set, widens a box to one that the stage can compute, such as whole
	// lines for an FFT. It must leave its own results as they are.
	Expand func(out volume.Box) volume.Box
	// Scratch lists the sizes of the buffers and constants that Run holds at its
	// peak. Tables of up to 64 KiB in all need no mention.
	Scratch func(in []volume.Box, out volume.Box) []int64
	// Run writes every voxel of out, and nothing to in. Each input tile is exactly
	// what Need asked for.
	Run func(x *Exec, in []Tile, out Tile) error
	// Prepare, if set, runs once before any tile, to estimate something from the
	// whole input or to check it. Need and Scratch may be called before it.
	Prepare func(job *Job) error

	// Converts says that Run stores its float32 results as any real out.Type, with
	// to_out or [Exec.StoreRow], which saves a pass.
	Converts bool
	// Approximate says that results depend on the tiling, so the stage is cut up
	// only when memory demands it.
	Approximate bool

	source volume.Reader
}

// Source returns the stage that reads r.
func Source(r volume.Reader) (*Stage, error) {
	if l, ok := r.(*lazy); ok {
		return l.stage()
	}
	info, err := Describe(r)
	if err != nil {
		return nil, err
	}
	return &Stage{Name: "read", Info: info, source: r}, nil
}

// Definition is how an operation adds its stages to a graph. It has no methods or
// fields that users could come to depend on.
type Definition struct {
	name  string
	build func(d *Device, in *Stage) (*Stage, error)
}

// Define returns the definition of an operation. build checks the operation and
// its input, and must not touch the samples or the device's memory. A name, if
// given, starts its errors.
func Define(name string, build func(d *Device, in *Stage) (*Stage, error)) Definition {
	return Definition{name, build}
}

// Op is what package compute calls an operation.
type Op interface{ Definition() Definition }

// Apply returns the stage that op makes of in.
func Apply(d *Device, op Op, in *Stage) (*Stage, error) {
	var def Definition
	// A nil pointer to an op panics in its value method.
	if op == nil || Guarded(func() error { def = op.Definition(); return nil }) != nil || def.build == nil {
		return nil, Invalidf("the operation is nil")
	}
	out, err := def.build(d, in)
	if err == nil {
		err = out.Info.Validate()
	}
	if err != nil && def.name != "" {
		return nil, fmt.Errorf("%s: %w", def.name, err)
	}
	return out, err
}

// RequireReal refuses an input of complex samples.
func RequireReal(in *Stage) error {
	if in.Info.Type.IsComplex() {
		return Invalidf("the input is %v, and real samples are needed", in.Info.Type)
	}
	return nil
}

// walk visits s and all that it depends on, each once, inputs first. It does not
// look behind the stages for which stop is true.
func (s *Stage) walk(stop func(*Stage) bool, visit func(*Stage)) {
	seen := map[*Stage]bool{}
	var descend func(*Stage)
	descend = func(s *Stage) {
		if seen[s] {
			return
		}
		seen[s] = true
		if stop == nil || !stop(s) {
			for _, in := range s.Inputs {
				descend(in)
			}
		}
		visit(s)
	}
	descend(s)
}
