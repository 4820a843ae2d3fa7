package resample

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// source is the volume that a stage interpolates.
type source struct {
	Method
	stage *engine.Stage
	// margin is the position in stage of the input's first voxel.
	margin [3]int
	// onGrid marks the axes along which every position is a whole number.
	onGrid [3]bool
	// resident says that stage is an array on the device, which costs nothing to
	// take whole and a copy to take in part.
	resident bool
}

func newSource(d *engine.Device, in *engine.Stage, m Method, onGrid [3]bool) (s source, err error) {
	if err := m.check(in); err != nil {
		return s, err
	}
	if m.Edge != volume.Constant {
		m.Fill = 0
	}
	s = source{Method: m, stage: in, onGrid: onGrid}
	switch {
	case m.Order == 3:
		s.stage, s.margin, err = splineCoefficients(d, in, m, onGrid)
	case m.Order == 1 && d.Traits().Go:
		s.stage, err = engine.Convert(in, volume.Float32)
	}
	if err != nil {
		return s, err
	}
	s.resident = d.IsResident(s.stage)
	return s, nil
}

// output returns a stage that reads the source, less its Need and Run.
func (s source) output(shape volume.Shape) (*engine.Stage, error) {
	out := &engine.Stage{Name: "resample", Inputs: []*engine.Stage{s.stage}, Converts: s.Order > 0}
	out.Info.Shape, out.Info.Type = shape, volume.Float32
	if s.Order == 0 {
		out.Info.Type = s.stage.Info.Type
	}
	return out, out.Info.Validate()
}

// bounds holds the least and the greatest of some positions along each axis.
type bounds struct{ least, most [3]float64 }

func (b *bounds) include(axis int, least, most float64) {
	b.least[axis], b.most[axis] = min(b.least[axis], least), max(b.most[axis], most)
}

func (b bounds) check() error {
	for axis, name := range engine.AxisNames {
		for _, position := range []float64{b.least[axis], b.most[axis]} {
			if !(math.Abs(position) <= MaxCoordinate) {
				return engine.Invalidf("the input would be read at %s = %g, and positions must be within ±2³⁰", name, position)
			}
		}
	}
	return nil
}

// slack covers the rounding of positions, in voxels.
const slack = 1.0 / (1 << 10)

// need returns the box that holds every tap of the positions within b.
func (s source) need(b bounds) volume.Box {
	shape := s.stage.Info.Shape
	if s.resident {
		return shape.Box()
	}
	var lo, hi [3]int
	for axis, n := range engine.Axes(shape) {
		first, _ := s.split(b.least[axis] - slack)
		last, _ := s.split(b.most[axis] + slack)
		first, last = first-s.tapsBefore(), last-s.tapsBefore()+s.Order
		if s.onGrid[axis] {
			first, last = int(math.Round(b.least[axis])), int(math.Round(b.most[axis]))
		}
		if lo[axis], hi[axis] = fold(first, last, n, s.Edge); lo[axis] >= hi[axis] {
			return volume.Cube(1).Box() // only the fill value is read
		}
	}
	return engine.BoxOf(lo, hi)
}

// fold returns the range of an axis that an edge rule maps first to last into. For
// [volume.Wrap] it may pass the end, which the engine fills periodically.
func fold(first, last, n int, edge volume.Edge) (lo, hi int) {
	switch {
	case edge == volume.Constant:
		return max(first, 0), min(last+1, n)
	case edge == volume.Wrap && last-first+1 < n:
		lo = engine.Mod(first, n)
		return lo, lo + last - first + 1
	case edge == volume.Wrap || n == 1:
		return 0, n
	}
	a, b := engine.EdgeIndex(first, n, edge), engine.EdgeIndex(last, n, edge)
	lo, hi = min(a, b), max(a, b)+1
	if edge == volume.Nearest {
		return lo, hi
	}
	// The pattern turns at the first voxel and, half a period on, at the last.
	half := n
	if edge == volume.Mirror {
		half--
	}
	if first+engine.Mod(-first, 2*half) <= last {
		lo = 0
	}
	if first+engine.Mod(half-first, 2*half) <= last {
		hi = n
	}
	return lo, hi
}

// view is a tile of a source.
type view struct {
	Method
	tile                engine.Tile
	shape, origin, size [3]int
	pitch               [3]int
	// fill is the fill value as the kernels' value_t.
	fill engine.Value
}

func (s source) view(tile engine.Tile) *view {
	size, valueType := tile.Shape(), volume.Float32
	if s.Order == 0 {
		valueType = tile.Type
	}
	return &view{
		Method: s.Method, tile: tile, fill: engine.ConvertValue(s.Fill, valueType),
		shape: engine.Axes(s.stage.Info.Shape), origin: engine.Axes(tile.Box.Min), size: engine.Axes(size),
		pitch: [3]int{size.Y * size.X, size.X, 1},
	}
}

// offset returns what voxel i of an axis adds to an index into the tile, or -1
// where the fill value applies.
func (w *view) offset(axis, i int) int {
	if w.Edge == volume.Wrap {
		i = engine.EdgeIndex(i-w.origin[axis], w.shape[axis], w.Edge)
	} else {
		i = engine.EdgeIndex(i, w.shape[axis], w.Edge) - w.origin[axis]
	}
	if i < 0 || i >= w.size[axis] {
		return -1
	}
	return i * w.pitch[axis]
}

// args returns the arguments that the kernels which call sample start with.
func (w *view) args(x *engine.Exec, out engine.Tile) []engine.Arg {
	var packed engine.Value
	for _, axes := range [][3]int{w.shape, w.origin, w.size, {engine.X: int(w.Edge)}} {
		packed = append(packed, engine.Int4(engine.ShapeOf(axes))...)
	}
	return []engine.Arg{w.tile, packed, w.fill, out, engine.Int4(out.Shape()), w.clipCounter(x, out)}
}

func (w *view) clipCounter(x *engine.Exec, out engine.Tile) *engine.Buffer {
	if w.Order == 0 {
		return nil
	}
	return x.ClipCounter(out)
}
