package stats

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// Density evaluates distributions at every point, and gives float32.
//
// With one distribution of one variable, the result has the input's shape.
// Otherwise the input has a plane for each variable, and the result a plane for
// each distribution; [volume.Of] turns a stack into one long plane without a copy.
//
// Logarithms are computed directly, and so stay accurate far out in the tails, to a
// relative 1e-5; on a device without float64, to 1e-5 of the larger of 1 and the
// result. A [Formula] is as accurate as float32 makes it.
type Density struct {
	// Of may mix distributions of one variable. If one is a [MultiNormal] or a
	// [Formula], all must be.
	Of []Distribution
	// Log asks for the natural logarithm of the density.
	Log bool
	_   [0]func()
}

// Definition implements compute.Op.
func (d Density) Definition() engine.Definition { return engine.Define("density", d.build) }

// family is a list of distributions, as the back ends need it.
type family struct {
	variables   int
	multiNormal bool
	// table holds each distribution's Terms for density.cl.
	table []float64
	// logs is the Go twin. It fills out for distribution k, given a row for each variable.
	logs func(out []float64, k int, points [][]float64)
}

func (d Density) build(device *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	if len(d.Of) == 0 {
		return nil, engine.Invalidf("there is no distribution")
	}
	for i, distribution := range d.Of {
		if err := checked(distribution); err != nil {
			return nil, fmt.Errorf("distribution %d: %w", i, err)
		}
	}
	if err := engine.RequireReal(in); err != nil {
		return nil, err
	}
	newFamily := scalarFamily
	switch d.Of[0].(type) {
	case formulaLike:
		return d.formulaStage(in)
	case multiNormalLike:
		newFamily = multiNormalFamily
	}
	f, err := newFamily(d.Of, device.Traits().Doubles)
	if err != nil {
		return nil, err
	}
	return d.stage(f, in, device.Traits().Doubles)
}

// all returns the distributions as T, if they all are one.
func all[T any](distributions []Distribution) ([]T, error) {
	list := make([]T, len(distributions))
	for i, d := range distributions {
		var ok bool
		if list[i], ok = d.(T); !ok {
			return nil, engine.Invalidf("distribution %d is a %T, which does not go with a %T", i, d, distributions[0])
		}
	}
	return list, nil
}

// rest is what a device's rounding takes from v.
func rest(v float64, doubles bool) float64 {
	if doubles {
		return 0
	}
	return v - float64(float32(v))
}

func scalarFamily(distributions []Distribution, doubles bool) (family, error) {
	scalars, err := all[scalar](distributions)
	if err != nil {
		return family{}, err
	}
	f, list := family{variables: 1}, make([]terms, len(scalars))
	for k, s := range scalars {
		t := s.terms()
		list[k], f.table = t, append(f.table, float64(t.form), t.base, t.centre, rest(t.centre, doubles), t.a, t.b, t.c, t.d)
	}
	f.logs = func(out []float64, k int, points [][]float64) {
		for i := range out {
			out[i] = list[k].logDensity(points[0][i])
		}
	}
	return f, nil
}

// result describes the output. It is pointwise if the input's planes are not variables.
func (d Density) result(in volume.Info, variables int) (out volume.Info, pointwise bool, err error) {
	out, pointwise = in, variables == 1 && len(d.Of) == 1
	out.Type = volume.Float32
	if pointwise {
		return out, true, nil
	}
	if in.Shape.Z != variables {
		return out, false, engine.Invalidf("the input, %v, must have one plane for each variable, which is %d", in.Shape, variables)
	}
	out.Shape.Z, out.Spacing.Z = len(d.Of), 0
	return out, false, nil
}

func (d Density) stage(f family, in *engine.Stage, doubles bool) (*engine.Stage, error) {
	info, pointwise, err := d.result(in.Info, f.variables)
	if err != nil {
		return nil, err
	}
	table := engine.AsBytes(f.table)
	if !doubles {
		narrow := make([]float32, len(f.table))
		for i, v := range f.table {
			narrow[i] = float32(v)
		}
		table = engine.AsBytes(narrow)
	}
	stage := &engine.Stage{Name: "density", Info: info, Inputs: []*engine.Stage{in}}
	if !pointwise {
		stage.Need = func(out volume.Box, _ int) volume.Box { return engine.Along(out, engine.Z, 0, f.variables) }
	}
	stage.Scratch = func([]volume.Box, volume.Box) []int64 { return []int64{int64(len(table))} }
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		first, sets := out.Box.Min.Z, out.Shape().Z
		if pointwise {
			first, sets = 0, 1
		}
		if x.Go {
			return d.inGo(x, f, in[0], out, first, sets)
		}
		terms, err := engine.Table(x, table)
		if err != nil {
			return err
		}
		program := engine.NewProgram("density.cl").Type("IN", in[0].Type).Flag("DOUBLES", x.Doubles).Flag("LOG", d.Log)
		group, run, points := min(x.MaxGroup, 256), 1, out.Shape().Len()/sets
		if f.multiNormal {
			if run = min(engine.CeilDiv(12, f.variables), 4); !x.GPU {
				group, run = 1, 64
			}
			program = program.Int("DIMENSIONS", f.variables).Int("GROUP", group).Int("RUN", run)
		}
		return x.Launch(program, "density", engine.Line(engine.CeilDiv(points, group*run)*group, group),
			in[0], out, engine.Int(points), terms, engine.Int(first), engine.Int(sets))
	}
	return stage, nil
}

func (d Density) inGo(x *engine.Exec, f family, in, out engine.Tile, first, sets int) error {
	points := out.Shape().Len() / sets
	return x.ParallelRuns(volume.Shape{Z: 1, Y: 1, X: points}.Box(), func(runs iter.Seq[engine.Run]) {
		rows := slices.Collect(slices.Chunk(make([]float64, f.variables*engine.RunLength), engine.RunLength))
		logs := make([]float64, engine.RunLength)
		for run := range runs {
			for v, row := range rows {
				reduce.LoadRow(row[:run.Len], in, v*points+run.At)
			}
			for k := range sets {
				f.logs(logs[:run.Len], first+k, rows)
				results := engine.Samples[float32](out.Buffer)[k*points+run.At:]
				for i, v := range logs[:run.Len] {
					if !d.Log {
						v = math.Exp(v)
					}
					results[i] = float32(v)
				}
			}
		}
	})
}
