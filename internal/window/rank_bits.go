package window

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// fitsInBits reports whether a GPU's registers hold a bit for each voxel of the window,
// as rank_bits.cl packs them.
func (w Window) fitsInBits() bool {
	const mostWords, mostRows = 128, 512
	size := engine.ShapeOf(w.Size)
	rows := size.Z * size.Y
	return rows <= mostRows && engine.CeilDiv(rows, max(32/size.X, 1))*engine.CeilDiv(size.X, 32) <= mostWords
}

// planeEntries counts the entries of one bit plane.
func planeEntries(padded volume.Shape) int { return padded.Z * padded.Y * engine.CeilDiv(padded.X, 32) }

func (f rankForm) planeBytes(padded volume.Shape) int64 {
	return 8 * int64(planeEntries(padded)) * int64(8*f.acc.Size()+count(f.floatKeys()))
}

func (f rankForm) launchBits(x *engine.Exec, place int, padded, out engine.Tile) error {
	if planeEntries(padded.Shape()) > engine.MaxTileSamples {
		return engine.ErrOutOfMemory // the runner tries smaller tiles
	}
	planes, err := x.Alloc(f.planeBytes(padded.Shape()))
	if err != nil {
		return err
	}
	program := f.program(x.Traits, "rank_bits.cl").Int("TAPS_Z", f.Size[engine.Z]).Int("TAPS_Y", f.Size[engine.Y]).Int("TAPS_X", f.Size[engine.X])
	shape, group := engine.Int4(padded.Shape()), min(x.MaxGroup, 128)
	if err := x.Launch(program, "cut_into_planes", engine.Line(planeEntries(padded.Shape()), group), padded, shape, planes); err != nil {
		return err
	}
	return x.Launch(program, "select_by_bits", engine.Line(out.Shape().Len(), group),
		planes, shape, out, engine.Int4(out.Shape()), engine.Int4(engine.ShapeOf(f.Stride)), engine.Int(place))
}
