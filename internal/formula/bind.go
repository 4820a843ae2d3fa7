package formula

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Scope is what the names in expressions stand for. It also has the coordinates
// z, y and x, and the result's size, nz, ny and nx.
type Scope struct {
	Shape volume.Shape
	// Volumes have the result's length along each axis, or 1, which repeats them.
	Volumes map[string]*engine.Stage
	Scalars map[string]float64
	// NoGeometry leaves out the coordinates and the size, and frees their names.
	NoGeometry bool
}

// Bound is code whose variables all have a source.
type Bound struct {
	*Code
	shape   volume.Shape
	inputs  []*engine.Stage
	sources []source
}

// source is one of the inputs, or if input is -1 the coordinate along an axis.
type source struct{ input, axis int }

// Bind compiles expressions in a scope.
func (s Scope) Bind(texts ...string) (*Bound, error) {
	scalars, axes := map[string]float64{}, []string(nil)
	if !s.NoGeometry {
		scalars = map[string]float64{"nz": float64(s.Shape.Z), "ny": float64(s.Shape.Y), "nx": float64(s.Shape.X)}
		axes = engine.AxisNames[:]
	}
	names := slices.Concat(slices.Sorted(maps.Keys(s.Volumes)), slices.Sorted(maps.Keys(s.Scalars)), axes, slices.Sorted(maps.Keys(scalars)))
	for i, name := range names {
		if err := CheckName(name); err != nil {
			return nil, err
		}
		if slices.Contains(names[:i], name) {
			return nil, engine.Invalidf("the name %q is taken", name)
		}
	}
	maps.Copy(scalars, s.Scalars)
	code, err := Compile(scalars, texts...)
	if err != nil {
		return nil, err
	}
	b := &Bound{Code: code, shape: s.Shape}
	for _, name := range code.Variables {
		if axis := slices.Index(axes, name); axis >= 0 {
			b.sources = append(b.sources, source{-1, axis})
			continue
		}
		in, ok := s.Volumes[name]
		if !ok {
			return nil, engine.Invalidf("the expression uses %q, and the names are %s", name, strings.Join(names, ", "))
		}
		if err := b.addInput(in); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return b, nil
}

func (b *Bound) addInput(in *engine.Stage) error {
	for axis, n := range engine.Axes(in.Info.Shape) {
		if n != 1 && n != engine.Axes(b.shape)[axis] {
			return engine.Invalidf("shape %v does not fit %v: each axis must have the same length, or 1", in.Info.Shape, b.shape)
		}
	}
	if len(b.inputs) == mostVolumes {
		return engine.Invalidf("expressions can read at most %d volumes", mostVolumes)
	}
	b.sources = append(b.sources, source{input: len(b.inputs)})
	b.inputs = append(b.inputs, in)
	return engine.RequireReal(in)
}

// stage has all but a Run.
func (b *Bound) stage(name string) *engine.Stage {
	return &engine.Stage{
		Name: name, Info: volume.Info{Shape: b.shape, Type: volume.Float32}, Inputs: b.inputs,
		Need: func(out volume.Box, i int) volume.Box {
			lo, hi := engine.Axes(out.Min), engine.Axes(out.Max)
			for axis, n := range engine.Axes(b.inputs[i].Info.Shape) {
				if n == 1 {
					lo[axis], hi[axis] = 0, 1
				}
			}
			return engine.BoxOf(lo, hi)
		},
	}
}

// steps returns a tile's strides, with 0 along the axes where it repeats.
func steps(s volume.Shape) volume.Point {
	return volume.Point{Z: s.Y * s.X * min(s.Z-1, 1), Y: s.X * min(s.Y-1, 1), X: min(s.X-1, 1)}
}

// program returns formula.cl and the given files, with the code in their macros.
func (b *Bound) program(files ...string) engine.Program {
	p := engine.NewProgram("formula.cl").With(files...).Exact()
	var list strings.Builder
	for i, s := range b.sources {
		if s.input < 0 {
			fmt.Fprintf(&list, "AXIS(%d, %s) ", i, engine.AxisNames[s.axis])
			continue
		}
		info, kind := b.inputs[s.input].Info, "REPEATED"
		if info.Shape == b.shape {
			kind = "WHOLE"
		}
		p = p.Type(fmt.Sprintf("IN%d", i), info.Type)
		fmt.Fprintf(&list, "%s(%d, IN%d_T) ", kind, i, i)
	}
	return p.Define("VARIABLES(WHOLE, REPEATED, AXIS)", list.String()).Define("STATEMENTS", b.statements()).
		Int("VARIABLE_COUNT", max(len(b.sources), 1)).Int("NUMBERS", max(len(b.numbers), 1)).Int("RESULTS", len(b.results))
}

// args returns the arguments for formula.cl's PARAMETERS, followed by more.
func (b *Bound) args(in []engine.Tile, box volume.Box, more ...engine.Arg) (args []engine.Arg) {
	for _, tile := range in {
		args = append(args, tile, engine.Int4(steps(tile.Shape())))
	}
	values := make([]float32, max(len(b.numbers), 1))
	copy(values, b.numbers)
	return append(append(args, engine.Int4(box.Shape()), engine.Int4(box.Min), engine.Values(values...)), more...)
}

// batch returns how many chunks an item loads at once, up to most. Only a short
// expression on a GPU needs several loads in flight to keep the memory busy.
func (b *Bound) batch(x *engine.Exec, most int) int {
	const short = 24
	if !x.GPU || len(b.instructions)+4*len(b.results) > short {
		return 1
	}
	return max(most/max(len(b.inputs), 1), 1)
}

// Map returns the stage whose voxels are the first expression's values.
func (b *Bound) Map(name string, spacing volume.Vec) *engine.Stage {
	stage, program := b.stage(name), b.program("formula_map.cl")
	stage.Info.Spacing, stage.Converts = spacing, true
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		if x.Go {
			return x.ParallelRuns(out.Box, func(runs iter.Seq[engine.Run]) {
				m := b.newMachine()
				for run := range runs {
					m.evaluate(in, run)
					x.StoreRow(out, run.At, m.result(0, run))
				}
			})
		}
		group, run, batch := 1, 1024, b.batch(x, 2)
		if x.GPU {
			group, run = min(x.MaxGroup, 256), batch
		}
		groups := engine.CeilDiv(out.Shape().Len(), group*run*x.VectorWidth)
		return x.Launch(program.Type("OUT", out.Type).Int("GROUP", group).Int("RUN", run).Int("BATCH", batch), "evaluate",
			engine.Line(groups*group, group), b.args(in, out.Box, out, x.ClipCounter(out))...)
	}
	return stage
}
