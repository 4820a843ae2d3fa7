package resample

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Matrix maps an output voxel to a position in the input. Rows and columns are
// z, y, x, and the last column is the offset.
type Matrix [3][4]float64

// Affine returns the stage of the given shape whose voxel p is in at matrix·p. Its
// voxel size is left unknown.
func Affine(d *engine.Device, in *engine.Stage, matrix Matrix, shape volume.Shape, m Method) (*engine.Stage, error) {
	matrix = matrix.on(shape)
	if matrix.isDiagonal() {
		var axes [3]Axis
		for axis, n := range engine.Axes(shape) {
			axes[axis] = Axis{Length: n, Step: matrix[axis][axis], Offset: matrix[axis][3]}
		}
		return Separable(d, in, axes, m)
	}
	return (&affine{matrix: matrix}).stage(d, in, shape, m)
}

// Skewed is [Affine] for planes that are displaced against each other. The matrix
// gives positions in a straightened volume, where plane k is moved by k·skew along
// y and x. The method applies within planes; between them it is at most linear.
func Skewed(d *engine.Device, in *engine.Stage, matrix Matrix, skew volume.Vec, shape volume.Shape, m Method) (*engine.Stage, error) {
	return (&affine{matrix: matrix.on(shape), skewed: true, skew: engine.VecAxes(skew)}).stage(d, in, shape, m)
}

// on drops the columns that no voxel of shape uses.
func (m Matrix) on(shape volume.Shape) Matrix {
	for column, n := range engine.Axes(shape) {
		if n == 1 {
			m[0][column], m[1][column], m[2][column] = 0, 0, 0
		}
	}
	return m
}

func (m Matrix) isDiagonal() bool {
	return m[0][1] == 0 && m[0][2] == 0 && m[1][0] == 0 && m[1][2] == 0 && m[2][0] == 0 && m[2][1] == 0
}

func (m Matrix) isWhole(axis int) bool {
	for _, v := range m[axis] {
		if v != math.Floor(v) {
			return false
		}
	}
	return true
}

// bounds returns the range of positions that the voxels of a box map to.
func (m Matrix) bounds(box volume.Box) (b bounds) {
	lo, hi := engine.Axes(box.Min), engine.Axes(box.Max)
	for axis, row := range m {
		b.least[axis], b.most[axis] = row[3], row[3]
		for column := range lo {
			first, last := row[column]*float64(lo[column]), row[column]*float64(hi[column]-1)
			b.least[axis] += min(first, last)
			b.most[axis] += max(first, last)
		}
	}
	return b
}

type affine struct {
	source
	matrix Matrix
	skewed bool
	skew   [3]float64
	fixed  fixedMap
}

func (a *affine) stage(d *engine.Device, in *engine.Stage, shape volume.Shape, m Method) (_ *engine.Stage, err error) {
	// Only z is worth a case of its own: it serves 2-D images and stacks of them.
	if a.source, err = newSource(d, in, m, [3]bool{engine.Z: a.skewed || a.matrix.isWhole(engine.Z)}); err != nil {
		return nil, err
	}
	out, err := a.output(shape)
	if err != nil {
		return nil, err
	}
	for axis, margin := range a.margin {
		a.matrix[axis][3] += float64(margin)
	}
	reach := a.bounds(shape.Box())
	if err := reach.check(); err != nil {
		return nil, err
	}
	if a.fixed, err = newFixedMap(a.matrix, a.skew, shape, reach, m.Order); err != nil {
		return nil, err
	}
	out.Need = func(out volume.Box, _ int) volume.Box { return a.need(a.bounds(out)) }
	out.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		if x.Go {
			return a.runGo(x, a.view(in[0]), out)
		}
		return a.launch(x, a.view(in[0]), out)
	}
	return out, nil
}

// bounds returns the range of positions at which the input is read for a box.
func (a *affine) bounds(box volume.Box) bounds {
	if !a.skewed {
		return a.matrix.bounds(box)
	}
	raw := a.matrix
	for axis, skew := range a.skew {
		for column := range raw[axis] {
			raw[axis][column] -= skew * a.matrix[engine.Z][column]
		}
	}
	b := raw.bounds(box)
	for axis, skew := range a.skew {
		b.include(axis, b.least[axis]-math.Abs(skew)*(1+slack), b.most[axis]+math.Abs(skew)*(1+slack))
	}
	b.include(engine.Z, math.Floor(b.least[engine.Z]-slack), math.Floor(b.most[engine.Z]+slack)+1)
	return b
}

// stretch is the number of voxels along z that share affine_linear's edge logic.
const stretch = 8

func (a *affine) launch(x *engine.Exec, w *view, out engine.Tile) error {
	program := a.program("affine.cl", w.tile.Type, out.Type)
	if x.GPU {
		program = program.Int("GROUP", groupSize)
	}
	args, fixed := w.args(x, out), a.fixed.value(out.Box.Min)
	run, group := itemRuns(x.Traits)
	grid := gridOf(out.Shape(), run, group)
	switch {
	case a.skewed:
		return x.Launch(program, "affine_skewed", grid, append(args, fixed, engine.Int4(run), long4(a.fixed.skew))...)
	case a.Order == 0 && x.Doubles && !a.matrix.isExact():
		return x.Launch(program, "affine_nearest", grid, append(args, a.matrix.value(), engine.Int4(run), engine.Int4(out.Box.Min))...)
	}
	if x.GPU && a.Order == 1 && out.Shape().Z >= stretch {
		program = program.Int("STRETCH", stretch).Flag("FLAT", a.onGrid[engine.Z]).Registers(48)
		return x.Launch(program, "affine_linear", grid, append(args, fixed, engine.Int4(run))...)
	}
	if b, ok := a.brick(x.Traits); ok {
		return x.Launch(program, "affine_brick", gridOf(out.Shape(), b.run, b.group),
			append(args, fixed, engine.Int4(b.run), b.sizeValue(), long4(b.low), engine.Local(b.bytes()))...)
	}
	return x.Launch(program, "affine", grid, append(args, fixed, engine.Int4(run), flag(a.onGrid[engine.Z]))...)
}

// isExact reports whether fixed point holds the matrix as it is.
func (m Matrix) isExact() bool {
	return m.isWhole(engine.Z) && m.isWhole(engine.Y) && m.isWhole(engine.X)
}

// value packs the offset and the columns x, y and z as four double4.
func (m Matrix) value() engine.Value {
	var columns []float64
	for column := 3; column >= 0; column-- {
		columns = append(columns, m[engine.X][column], m[engine.Y][column], m[engine.Z][column], 0)
	}
	return engine.Values(columns...)
}

func (a *affine) runGo(x *engine.Exec, w *view, out engine.Tile) error {
	switch {
	case a.skewed:
		return w.eachRun(x, out, skewedPlanes, a.fixed.skewedPoints)
	case a.Order == 0:
		return w.eachRun(x, out, onePlane, a.matrix.nearestPoints)
	}
	return w.eachRun(x, out, a.planes(), a.fixed.points)
}

// nearestPoints adds in SciPy's order. The conversions rule out fused multiply-adds.
func (m Matrix) nearestPoints(points []point, run engine.Run) {
	first := run.Start
	for axis, row := range m {
		start := row[3] + float64(row[0]*float64(first.Z)) + float64(row[1]*float64(first.Y))
		for i := range points {
			points[i].cell[axis] = int(math.Floor(start + float64(row[2]*float64(first.X+i)) + 0.5))
		}
	}
}
