package expr

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/formula"
	"github.com/voxcl/voxcl/volume"
)

// Map evaluates an expression at every voxel. The result is float32, with the
// input's shape and voxel size.
type Map struct {
	// Expr is in the language that the package describes.
	Expr string
	// Volumes are further inputs. Along each axis they have the input's length, or 1,
	// which repeats them: one plane can serve a whole stack.
	Volumes map[string]volume.Reader
	// Scalars are numbers that Expr uses by name.
	Scalars map[string]float64
	_       [0]func()
}

// Definition implements compute.Op.
func (m Map) Definition() engine.Definition {
	return engine.Define("expression", func(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		bound, err := bindWithInput(in, m.Volumes, m.Scalars, m.Expr)
		if err != nil {
			return nil, err
		}
		return bound.Map("expression", in.Info.Spacing), nil
	})
}

func newScope(shape volume.Shape, volumes map[string]volume.Reader, scalars map[string]float64) (scope formula.Scope, err error) {
	scope = formula.Scope{Shape: shape, Volumes: map[string]*engine.Stage{}, Scalars: scalars}
	for name, reader := range volumes {
		if scope.Volumes[name], err = engine.Source(reader); err != nil {
			return scope, fmt.Errorf("%s: %w", name, err)
		}
	}
	return scope, nil
}

func bindWithInput(in *engine.Stage, volumes map[string]volume.Reader, scalars map[string]float64, texts ...string) (*formula.Bound, error) {
	scope, err := newScope(in.Info.Shape, volumes, scalars)
	if err != nil {
		return nil, err
	}
	if scope.Volumes["a"] != nil {
		return nil, engine.Invalidf(`the name "a" is taken by the input`)
	}
	scope.Volumes["a"] = in
	return scope.Bind(texts...)
}
