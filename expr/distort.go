package expr

import (
	"cmp"
	"fmt"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

// Distort is a geometric transform: it reads each output voxel from the input at the
// position that three expressions give. They are written in the output's z, y, x and
// nz, ny, nx, cannot use a, and must be finite everywhere.
//
// Positions are float32, which near 4096 is good to 1/4000 of a voxel. The voxel
// size stays if the shape does, and is otherwise unknown.
type Distort struct {
	// Z, Y and X are in the input's voxels. An empty one is the voxel's own index.
	Z, Y, X string
	// Shape is the result's, and by default the input's.
	Shape volume.Shape
	// Volumes and Scalars are as for a [Map] of the result's shape.
	Volumes       map[string]volume.Reader
	Scalars       map[string]float64
	Interpolation transforms.Interpolation
	// Edge is Constant by default.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (t Distort) Definition() engine.Definition { return engine.Define("", t.build) }

func (t Distort) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	canvas := compute.Blank{Shape: cmp.Or(t.Shape, in.Info.Shape)}
	if canvas.Shape == in.Info.Shape {
		canvas.Spacing = in.Info.Spacing
	}
	var axes [3]volume.Reader
	for axis, text := range []string{t.Z, t.Y, cmp.Or(t.X, "x")} {
		if text == "" {
			continue
		}
		var err error
		if axes[axis], err = engine.Lazy(d, canvas, coordinate{t, text}); err != nil {
			return nil, fmt.Errorf("distort: %s: %w", engine.AxisNames[axis], err)
		}
	}
	return engine.Apply(d, transforms.MapCoordinates{
		Z: axes[engine.Z], Y: axes[engine.Y], X: axes[engine.X], Interpolation: t.Interpolation, Edge: t.Edge, Fill: t.Fill,
	}, in)
}

// coordinate is the operation that gives one of a Distort's expressions on a canvas.
type coordinate struct {
	distort Distort
	text    string
}

func (c coordinate) Definition() engine.Definition {
	return engine.Define("", func(_ *engine.Device, canvas *engine.Stage) (*engine.Stage, error) {
		scope, err := newScope(canvas.Info.Shape, c.distort.Volumes, c.distort.Scalars)
		if err != nil {
			return nil, err
		}
		bound, err := scope.Bind(c.text)
		if err != nil {
			return nil, err
		}
		return bound.Map("coordinates", canvas.Info.Spacing), nil
	})
}
