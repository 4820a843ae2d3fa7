// Package pointwise makes the stages that end or begin other operations with a fixed
// formula of each voxel, in float32.
package pointwise

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Constants are a formula's parameters.
type Constants [4]float32

// Formula is a function of up to three inputs, for each kind of back end.
type Formula struct {
	// OpenCL is an expression in the floats a, b and c and the float4 k. It is never a user's text.
	OpenCL string
	// Go replaces each sample of a by the result. The three rows are of one length.
	Go func(a, b, c []float32, k Constants)
}

// Stage applies the formula to real stages of one shape. Inputs that are left out repeat
// the first. k is read when the stage runs, so Prepare may set it.
func (f Formula) Stage(name string, k *Constants, inputs ...*engine.Stage) *engine.Stage {
	stage := &engine.Stage{Name: name, Info: inputs[0].Info, Inputs: inputs, Converts: true}
	stage.Info.Type = volume.Float32
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		if x.Go {
			return f.inGo(x, in, out, *k)
		}
		tiles := [3]engine.Tile{in[0], in[0], in[0]}
		copy(tiles[:], in)
		count := out.Shape().Len()
		program, grid := Layout(x, engine.NewProgram("pointwise.cl"), count)
		program = program.Define("FORMULA", f.OpenCL).Type("A", tiles[0].Type).Type("B", tiles[1].Type).Type("C", tiles[2].Type).Type("OUT", out.Type)
		return x.Launch(program, "pointwise", grid, tiles[0], tiles[1], tiles[2], out, engine.Int(count), engine.Values(k[:]...), x.ClipCounter(out))
	}
	return stage
}

// Layout adds GROUP and RUN to a program whose items take samples as pointwise.cl's do,
// and returns its grid for count samples.
func Layout(x *engine.Exec, program engine.Program, count int) (engine.Program, engine.Grid) {
	group, run := 1, 1<<14
	if x.GPU {
		group, run = min(x.MaxGroup, 256), 8
	}
	return program.Int("GROUP", group).Int("RUN", run), engine.Line(engine.CeilDiv(count, group*run)*group, group)
}

func (f Formula) inGo(x *engine.Exec, in []engine.Tile, out engine.Tile, k Constants) error {
	return x.Parallel(out.Shape().Len(), func(first, end int) {
		var buffers [3][engine.RunLength]float32
		for at := first; at < end; at += engine.RunLength {
			n := min(engine.RunLength, end-at)
			rows := [3][]float32{buffers[0][:n], buffers[0][:n], buffers[0][:n]}
			for i, tile := range in {
				rows[i] = buffers[i][:n]
				engine.LoadRow(rows[i], tile, at)
			}
			f.Go(rows[0], rows[1], rows[2], k)
			x.StoreRow(out, at, rows[0])
		}
	})
}
