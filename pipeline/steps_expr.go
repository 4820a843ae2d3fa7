package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/expr"
	"github.com/voxcl/voxcl/internal/formula"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

func exprSteps() []step.Step {
	return []step.Step{
		{
			Name: "calc", Summary: "Evaluate an expression at every voxel", Define: calcStep,
			Example: "--expr '(a-b)/(c-b)' --b dark.tif --c flat.tif",
			Help: `a is the input, and b, c and d are further images. Along each axis these have the
input's length, or 1: one plane can serve a whole stack.
` + languageHelp,
		},
		{
			Name: "combine", Summary: "Make one channel from an expression of several", DefineStack: combineStep,
			Example: "--expr 'where(c1 > 50, c0/c1, nan)'",
			Help:    "c0, c1 and so on are the input's channels.\n" + languageHelp,
		},
		{
			Name: "distort", Summary: "Resample at coordinates given by expressions", Define: distortStep,
			Example: "--x 'x + 3*sin(y/20)'",
			Help: `Each output voxel (z, y, x) is read from the input at the position that the
expressions give, in voxels. They are written as for calc, without a.
` + orderHelp,
		},
	}
}

const languageHelp = `z, y and x are the voxel's indexes, and nz, ny and nx the image's size. The
arithmetic is in float32, with + - * / % **, comparisons (1 or 0), && || !, and:
where(condition, yes, no), clip(v, least, most), min, max, abs, sign, floor, ceil,
trunc, round, sqrt, cbrt, pow, hypot, exp, expm1, log, log2, log10, log1p, sin, cos,
tan, asin, acos, atan, atan2, sinh, cosh, tanh, erf, erfc, lgamma, isnan, isinf,
isfinite, pi, inf, nan.`

// expression is text whose syntax has been checked.
type expression struct {
	text  string
	names []string
}

func declareExpression(p *step.Params, name, standard, help string) *expression {
	return step.Custom(p, name, "EXPR", standard, help, func(text string) (expression, error) {
		code, err := formula.Compile(nil, text)
		if err != nil {
			return expression{}, step.Invalidf("%s", strings.TrimPrefix(err.Error(), volume.ErrInvalid.Error()+": "))
		}
		return expression{text, code.Variables}, nil
	})
}

func calcStep(p *step.Params) step.Build {
	e := declareExpression(p, "expr", step.Required, "the expression")
	names, images := []string{"b", "c", "d"}, []*volume.Reader{}
	for _, name := range names {
		images = append(images, p.Image(name, "", "the image that the expression calls "+name))
	}
	return func(*step.Input) (compute.Op, error) {
		op := expr.Map{Expr: e.text, Volumes: map[string]volume.Reader{}}
		for i, name := range names {
			if *images[i] != nil {
				op.Volumes[name] = *images[i]
			} else if slices.Contains(e.names, name) {
				return nil, step.Invalidf("the expression uses %s, so --%s must name an image", name, name)
			}
		}
		return op, nil
	}
}

func combineStep(p *step.Params) step.BuildStack {
	e := declareExpression(p, "expr", step.Required, "the expression")
	return func(in *step.Input, stack step.Stack) (step.Stack, error) {
		if slices.Contains(e.names, "a") {
			return stack, step.Invalidf("the channels are c0, c1 and so on, not a")
		}
		combined := stack
		combined.Channels, combined.ChannelNames = 1, nil
		combined.Volume = func(frame, _ int) (_ volume.Reader, err error) {
			op := expr.Map{Expr: e.text, Volumes: map[string]volume.Reader{}}
			for channel := range stack.Channels {
				if op.Volumes[fmt.Sprint("c", channel)], err = stack.Volume(frame, channel); err != nil {
					return nil, err
				}
			}
			return in.Apply(op.Volumes["c0"], op)
		}
		return combined, nil
	}
}

func distortStep(p *step.Params) step.Build {
	z := declareExpression(p, "z", "", "the input's z for each output voxel (default z)")
	y := declareExpression(p, "y", "", "the input's y (default y)")
	x := declareExpression(p, "x", "", "the input's x (default x)")
	shape := p.Counts("shape", "", "the result's shape (default: the input's)")
	r := declareResampling(p, volume.Constant)
	return func(*step.Input) (compute.Op, error) {
		if z.text+y.text+x.text == "" {
			return nil, step.Invalidf("give at least one of --z, --y and --x")
		}
		return expr.Distort{Z: z.text, Y: y.text, X: x.text, Shape: *shape, Interpolation: r.interpolation(), Edge: *r.edge, Fill: *r.fill}, nil
	}
}
