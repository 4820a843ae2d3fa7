package window

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// PadFloats returns a scratch tile with a box of a real tile, extended by the edge rule, as
// float32. The box's width is a multiple of 16.
func PadFloats(x *engine.Exec, in engine.Tile, box volume.Box, edge volume.Edge, fill float64) (engine.Tile, error) {
	w := Window{Edge: edge, Fill: fill}
	if !x.Go {
		return w.pad(x, newArithmetic(x.Traits, Weigh, in.Type, volume.Float32), in, box)
	}
	padded, err := x.NewTile(box, volume.Float32)
	if err != nil {
		return padded, err
	}
	return padded, padInto(x, w, in, padded, func(row []float32, at int) { engine.LoadRow(row, in, at) })
}
