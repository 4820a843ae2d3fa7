package stats

import (
	"maps"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/formula"
	"github.com/voxcl/voxcl/volume"
)

// Formula is a distribution whose log density is an expression, in the language of
// package expr. The formulas of one [Density] differ only in their parameters' values.
type Formula struct {
	// LogDensity is written in the variables and parameters, 16 at most in all.
	LogDensity string
	// Variables names a point's coordinates. The default is one, x.
	Variables []string
	// Parameters are numbers that LogDensity uses by name.
	Parameters map[string]float64
	_          [0]func()
}

// formulaLike is a Formula or a pointer to one.
type formulaLike interface{ formula() Formula }

func (f Formula) formula() Formula {
	if len(f.Variables) == 0 {
		f.Variables = []string{"x"}
	}
	return f
}

func (f Formula) check() error {
	_, err := formula.Compile(f.Parameters, f.LogDensity)
	return err
}

// formulaStage maps an expression over planes of points, which repeat along Z, and
// columns of parameters, which repeat along Y and X.
func (d Density) formulaStage(in *engine.Stage) (*engine.Stage, error) {
	formulas, err := all[formulaLike](d.Of)
	if err != nil {
		return nil, err
	}
	first := formulas[0].formula()
	info, pointwise, err := d.result(in.Info, len(first.Variables))
	if err != nil {
		return nil, err
	}
	parameters := slices.Sorted(maps.Keys(first.Parameters))
	for k, like := range formulas {
		f := like.formula()
		if f.LogDensity != first.LogDensity || !slices.Equal(f.Variables, first.Variables) || !slices.Equal(slices.Sorted(maps.Keys(f.Parameters)), parameters) {
			return nil, engine.Invalidf("formula %d differs from the first in its text, its variables or its parameters' names", k)
		}
	}
	scope := formula.Scope{Shape: info.Shape, Volumes: map[string]*engine.Stage{}, NoGeometry: true}
	for z, name := range first.Variables {
		if scope.Volumes[name] = in; !pointwise && in.Info.Shape.Z > 1 {
			scope.Volumes[name] = plane(in, z)
		}
	}
	for _, name := range parameters {
		column := &volume.Volume[float32]{Shape: volume.Shape{Z: len(formulas), Y: 1, X: 1}}
		for _, like := range formulas {
			column.Data = append(column.Data, float32(like.formula().Parameters[name]))
		}
		if scope.Volumes[name], err = engine.Source(column); err != nil {
			return nil, err
		}
	}
	if len(scope.Volumes) != len(first.Variables)+len(parameters) {
		return nil, engine.Invalidf("a name comes twice in the variables %q and the parameters %q", first.Variables, parameters)
	}
	text := first.LogDensity
	if !d.Log {
		text = "exp(" + text + ")"
	}
	bound, err := scope.Bind(text)
	if err != nil {
		return nil, err
	}
	return bound.Map("density", info.Spacing), nil
}

// plane returns one plane of a stage.
func plane(in *engine.Stage, z int) *engine.Stage {
	stage := &engine.Stage{Name: "density", Info: in.Info, Inputs: []*engine.Stage{in}}
	stage.Info.Shape.Z = 1
	stage.Need = func(out volume.Box, _ int) volume.Box { return engine.Along(out, engine.Z, z, z+1) }
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		return x.CopyBox(out, out.Box.Min, in[0], in[0].Box)
	}
	return stage
}
