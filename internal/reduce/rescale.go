package reduce

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/pointwise"
	"github.com/voxcl/voxcl/volume"
)

// FitsFloat32 reports whether float32 holds every sample of a real type.
func FitsFloat32(t volume.Type) bool { return t.Size() < 4 || t == volume.Float32 }

// Scaling turns a sample v into (v - Centre)·Scale.
type Scaling struct{ Centre, Scale float64 }

// Stage applies the scaling to a real stage with the accuracy of float64, and gives
// float32. The scaling is read when the stage runs, so Prepare may set it.
func (s *Scaling) Stage(name string, in *engine.Stage) *engine.Stage {
	stage := &engine.Stage{Name: name, Info: in.Info, Inputs: []*engine.Stage{in}, Run: s.run}
	stage.Info.Type = volume.Float32
	return stage
}

func (s *Scaling) run(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
	count := out.Shape().Len()
	if !x.Go {
		program, grid := pointwise.Layout(x, WideProgram(x, "rescale.cl").Type("IN", in[0].Type), count)
		return x.Launch(program, "rescale", grid, in[0], out, engine.Int(count), Wide(x, s.Centre), Wide(x, s.Scale))
	}
	dst := engine.Samples[float32](out.Buffer)
	return x.Parallel(count, func(first, end int) {
		var buffer [engine.RunLength]float64
		for at := first; at < end; at += len(buffer) {
			row := buffer[:min(len(buffer), end-at)]
			LoadRow(row, in[0], at)
			for i, v := range row {
				dst[at+i] = float32((v - s.Centre) * s.Scale)
			}
		}
	})
}
