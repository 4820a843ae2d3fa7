package resample

import (
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// fractionBits is how much of a position's fraction is used.
const fractionBits = 23

// fixedMap is a [Matrix] in fixed point, with as many bits after the point as its
// positions leave room for. Sums may overflow on the way to a position.
type fixedMap struct {
	origin, skew [3]int64
	columns      [3][3]int64
	bits         uint
}

func newFixedMap(m Matrix, skew [3]float64, shape volume.Shape, reach bounds, order int) (fixedMap, error) {
	// The last block of a tile looks a little past its last voxel.
	largest := 256.0
	for axis := range m {
		largest = max(largest, math.Abs(reach.least[axis]), math.Abs(reach.most[axis]))
		for _, v := range m[axis] {
			largest = max(largest, math.Abs(v))
		}
	}
	_, exponent := math.Frexp(largest)
	f := fixedMap{bits: uint(62 - exponent)}
	if worst := math.Ldexp(float64(shape.Z+shape.Y+shape.X), -int(f.bits)-1); worst > 1.0/(1<<14) && !m.isExact() {
		return f, engine.Invalidf("shape %v is too long for accurate positions as far out as %.3g", shape, largest)
	}
	scaled := func(v float64) int64 { return int64(math.Round(math.Ldexp(v, int(f.bits)))) }
	for axis, row := range m {
		// Rounding the fraction makes whole numbers of positions that are meant to be.
		f.origin[axis] = scaled(row[3]) + 1<<(f.bits-fractionBits-1)
		if order == 0 {
			f.origin[axis] += scaled(0.5)
		}
		f.skew[axis] = scaled(skew[axis])
		for column := range f.columns {
			f.columns[column][axis] = scaled(row[column])
		}
	}
	return f, nil
}

func (f *fixedMap) position(p volume.Point) [3]int64 {
	c := f.origin
	for column, i := range engine.Axes(p) {
		for axis := range c {
			c[axis] += f.columns[column][axis] * int64(i)
		}
	}
	return c
}

func (f *fixedMap) split(c int64) (cell int, fraction float32) {
	const mask = 1<<fractionBits - 1
	return int(c >> (f.bits & 63)), float32(int32(c>>((f.bits-fractionBits)&63))&mask) * (1.0 / (mask + 1))
}

// value packs the kernels' Map for a tile that starts at first.
func (f *fixedMap) value(first volume.Point) engine.Value {
	return slices.Concat(long4(f.position(first)), long4(f.columns[engine.X]), long4(f.columns[engine.Y]), long4(f.columns[engine.Z]),
		engine.Values(int32(f.bits), 0, 0, 0, 0, 0, 0, 0))
}

func long4(v [3]int64) engine.Value { return engine.Values(v[engine.X], v[engine.Y], v[engine.Z], 0) }

func (f *fixedMap) points(points []point, run engine.Run) {
	for axis, c := range f.position(run.Start) {
		for i := range points {
			points[i].cell[axis], points[i].fraction[axis] = f.split(c)
			c += f.columns[engine.X][axis]
		}
	}
}

func (f *fixedMap) skewedPoints(points []point, run engine.Run) {
	c := f.position(run.Start)
	for i := range points {
		p := &points[i]
		plane, _ := f.split(c[engine.Z])
		for axis := range c {
			met := c[axis] - f.skew[axis]*int64(plane)
			p.cell[axis], p.fraction[axis] = f.split(met)
			p.next.cell[axis], p.next.fraction[axis] = f.split(met - f.skew[axis])
			c[axis] += f.columns[engine.X][axis]
		}
		p.next.cell[engine.Z]++
	}
}
