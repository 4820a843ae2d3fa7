package filter

import (
	"cmp"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/pointwise"
	"github.com/voxcl/voxcl/volume"
)

// wideType returns the 64-bit type that holds samples of type t, or 0 if float32 does.
func wideType(t volume.Type) volume.Type {
	switch t {
	case volume.Int32, volume.Uint32:
		return volume.Int64
	case volume.Int64, volume.Uint64, volume.Float64:
		return t
	}
	return 0
}

var reversedDifference = pointwise.Formula{OpenCL: "b - a", Go: func(a, b, _ []float32, _ pointwise.Constants) {
	for i := range a {
		a[i] = b[i] - a[i]
	}
}}

// exactDifference returns in minus a stage made from it, or the reverse, in their own type.
func exactDifference(name string, in, made *engine.Stage, reverse bool) (*engine.Stage, error) {
	own, wide := in.Info.Type, wideType(in.Info.Type)
	if wide == 0 {
		formula := difference
		if reverse {
			formula = reversedDifference
		}
		return engine.Convert(formula.Stage(name, &pointwise.Constants{}, in, made), own)
	}
	in, inErr := engine.Convert(in, wide)
	made, madeErr := engine.Convert(made, wide)
	if err := cmp.Or(inErr, madeErr); err != nil {
		return nil, err
	}
	stage := &engine.Stage{Name: name, Info: in.Info, Inputs: []*engine.Stage{in, made}}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		a, b, count := in[0], in[1], out.Shape().Len()
		if reverse {
			a, b = b, a
		}
		switch {
		case !x.Go:
			program, grid := pointwise.Layout(x, engine.NewProgram("exact.cl").Type("IN", wide), count)
			return x.Launch(program, "subtract", grid, a, b, out, engine.Int(count))
		case wide == volume.Int64:
			return mapSamples(x, out, a, b, subtractSaturating[int64])
		case wide == volume.Uint64:
			return mapSamples(x, out, a, b, subtractSaturating[uint64])
		}
		return mapSamples(x, out, a, b, func(a, b float64) float64 { return a - b })
	}
	return engine.Convert(stage, own)
}

func subtractSaturating[T int64 | uint64](a, b T) T {
	least, most := engine.Limits[T]()
	switch {
	case b > 0 && a < least+b:
		return least
	case b < 0 && a > most+b:
		return most
	}
	return a - b
}

func mapSamples[In, Out volume.Sample](x *engine.Exec, out, a, b engine.Tile, f func(a, b In) Out) error {
	dst, left, right := engine.Samples[Out](out.Buffer), engine.Samples[In](a.Buffer), engine.Samples[In](b.Buffer)
	return x.Parallel(out.Shape().Len(), func(first, end int) {
		for i := first; i < end; i++ {
			dst[i] = f(left[i], right[i])
		}
	})
}
