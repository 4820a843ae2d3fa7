package compute

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Program is a user's own OpenCL C. It holds nothing that needs closing, is safe
// for concurrent use, and runs on any OpenCL device, which builds it when it first
// needs it.
//
// Arguments are checked against each kernel's signature, but nothing checks what a
// kernel does: on a CPU device, a stray write can end the process.
type Program struct {
	source     engine.Program
	signatures map[string][]cl.Parameter
}

// Build compiles OpenCL C 1.2. If the compiler rejects it, the error wraps a
// [DriverError] with the log. The Go back end gives [ErrUnsupported].
func (d *Device) Build(ctx context.Context, source string) (*Program, error) {
	if strings.ContainsRune(source, 0) {
		return nil, engine.Invalidf("the source contains a zero byte")
	}
	p := &Program{source: engine.UserProgram(source)}
	err := d.engine().Do(ctx, func(job *engine.Job) (err error) {
		p.signatures, err = job.Signatures(p.source)
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Program) signature(d *engine.Device, name string) ([]cl.Parameter, error) {
	if p == nil {
		return nil, engine.Invalidf("the program is nil")
	}
	parameters, ok := p.signatures[name]
	if !ok {
		return nil, engine.Invalidf("the program has no kernel %q, only %q", name, slices.Sorted(maps.Keys(p.signatures)))
	}
	return parameters, d.RequireOpenCL()
}

// Grid is the size of a launch. X is OpenCL's dimension 0, Y is 1 and Z is 2, and
// an axis left at 0 counts as 1.
type Grid struct {
	// Items is the exact number of work-items, so a kernel needs no guard.
	Items volume.Shape
	// Group is the size of a work-group, and must divide Items. The default is a
	// large one that does, which is slow only if Items has no small factors.
	Group volume.Shape
	_     [0]func()
}

func (g Grid) resolve(traits engine.Traits) (grid engine.Grid, err error) {
	if g.Items == (volume.Shape{}) {
		return grid, engine.Invalidf("the grid has no items")
	}
	room := min(traits.MaxGroup, 256)
	for dimension := range 3 {
		items, group := engine.Axes(g.Items)[engine.X-dimension], engine.Axes(g.Group)[engine.X-dimension]
		if items < 0 || group < 0 || max(items, 1)%max(group, 1) != 0 {
			return grid, engine.Invalidf("groups of %v do not divide %v items", g.Group, g.Items)
		}
		if g.Group == (volume.Shape{}) {
			for group = min(room, traits.MaxGroupAlong[dimension]); max(items, 1)%group != 0; {
				group--
			}
			room /= group
		}
		grid.Items[dimension], grid.Group[dimension] = items, group
	}
	return grid, nil
}

// Launch runs the named kernel of a program, and waits for it. Arrays must be on d,
// and no larger than its [DeviceInfo.MaxAllocation].
func (d *Device) Launch(ctx context.Context, p *Program, name string, grid Grid, args ...Arg) error {
	return d.engine().Do(ctx, func(job *engine.Job) error {
		parameters, err := p.signature(job.Device(), name)
		if err != nil {
			return err
		}
		bound, err := bind(job.Device(), parameters, args)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		resolved, err := grid.resolve(job.Device().Traits())
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return job.Scan(&engine.Stage{
			Name: name, Info: volume.Info{Shape: volume.Cube(1)}, Inputs: bound.arrays,
			Need: func(_ volume.Box, i int) volume.Box { return bound.arrays[i].Info.Shape.Box() },
			Run: func(x *engine.Exec, arrays []engine.Tile, _ engine.Tile) error {
				return x.Launch(p.source, name, resolved, bound.with(arrays)...)
			},
		})
	})
}
