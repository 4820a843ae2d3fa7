// Package expr computes with expressions that are given as text, such as
// "sqrt(max(a-100, 0))". They run on every back end, in one pass over their inputs.
//
// In an expression, a is the input's sample; z, y and x are the voxel's indexes; nz,
// ny and nx are the volume's size; and pi, inf and nan are constants. Further
// volumes and scalars have the names that the caller gives them.
//
// The operators, tightest first, are:
//
//	** ^               power, from the right; -a**2 is -(a**2)
//	- + !              sign, and not
//	* / %              the remainder has the divisor's sign
//	+ -
//	< <= == != >= >    1 if true and 0 if false; they do not chain
//	&&
//	||
//
// The functions are those of NumPy and SciPy:
//
//	abs sign floor ceil trunc round min max clip(v, least, most)
//	sqrt cbrt pow hypot exp expm1 log log2 log10 log1p
//	sin cos tan asin acos atan atan2 sinh cosh tanh erf erfc lgamma
//	isnan isinf isfinite where(condition, yes, no)
//
// All arithmetic is in float32, whatever the inputs' types, so integers are exact
// up to 2²⁴. As in NumPy, a division by zero gives an infinity or NaN, min and max
// pass NaN on, and anything but 0 is true.
//
// The text is parsed, never compiled as it stands. A new value of a scalar or of a
// number reuses the device's program.
package expr

import (
	"context"
	"fmt"
	"math"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/formula"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

// Map evaluates an expression at every voxel. The result is float32, with the
// input's shape and voxel size.
type Map struct {
	Expr string
	// Volumes are further inputs. Along each axis they have the input's length, or 1,
	// which repeats them: one plane can serve a whole stack.
	Volumes map[string]volume.Reader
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

// Reduction is the work of [Reduce]. Its names are as for a [Map].
type Reduction struct {
	// Exprs has 1 to 16 expressions.
	Exprs   []string
	Volumes map[string]volume.Reader
	Scalars map[string]float64
	_       [0]func()
}

// Reduce evaluates several expressions over src in one pass, stores none of their
// values, and summarises each. NaNs and infinities are left out, so
// where(mask, a, nan) measures a region.
func Reduce(ctx context.Context, device *compute.Device, src volume.Reader, r Reduction) ([]measure.Summary, error) {
	var results []measure.Summary
	err := (*engine.Device)(device).Do(ctx, func(job *engine.Job) error {
		in, err := engine.Source(src)
		if err != nil {
			return err
		}
		bound, err := bindWithInput(in, r.Volumes, r.Scalars, r.Exprs...)
		if err != nil {
			return err
		}
		totals, err := bound.Reduce(job)
		for _, t := range totals {
			if t.Count == 0 {
				t.Min, t.Max = math.NaN(), math.NaN()
			}
			results = append(results, measure.Summary{
				Count: t.Count, NonFinite: int64(in.Info.Shape.Len()) - t.Count,
				Min: t.Min, Max: t.Max, Sum: t.Sum, Mean: t.Sum / float64(t.Count),
			})
		}
		return err
	})
	return results, err
}
