// Package resample makes the stages that move voxels: by a matrix, axis by axis,
// or to given coordinates.
//
// A position is in voxels, with the centre of voxel i at i. Each stage maps its
// output to its input, and asks for just the box of the input that a tile reads.
package resample

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// MaxCoordinate bounds positions, so that a kernel's int holds them.
const MaxCoordinate = 1 << 30

// Method says how a volume is read between its voxels and outside them.
type Method struct {
	// Order is 0 for the nearest voxel, which keeps the sample type, and 1 for linear
	// or 3 for cubic B-spline interpolation, which give float32.
	Order int
	Edge  volume.Edge
	Fill  float64
}

func (m *Method) taps() int { return m.Order + 1 }

// tapsBefore is how far the first tap lies before a position's cell.
func (m *Method) tapsBefore() int { return m.Order / 2 }

// split returns the cell of a position, and how far into it the position is.
func (m *Method) split(position float64) (cell int, fraction float32) {
	if m.Order == 0 {
		return int(math.Floor(position + 0.5)), 0
	}
	floor := math.Floor(position)
	if fraction = float32(position - floor); fraction == 1 {
		return int(floor) + 1, 0
	}
	return int(floor), fraction
}

func (m *Method) check(in *engine.Stage) error {
	if m.Order != 0 && m.Order != 1 && m.Order != 3 {
		return engine.Invalidf("the order of interpolation is %d, not 0, 1 or 3", m.Order)
	}
	if m.Edge < volume.Reflect || m.Edge > volume.Constant {
		return engine.Invalidf("unknown edge rule %v", m.Edge)
	}
	if m.Order > 0 {
		if err := engine.RequireReal(in); err != nil {
			return err
		}
	}
	switch t := in.Info.Type; {
	case m.Edge != volume.Constant:
	case m.Order == 0 && t.IsInteger() && !holds(t, m.Fill):
		return engine.Invalidf("the fill value, %g, is not a value of %v", m.Fill, t)
	case m.Order == 3 && !m.finiteFill():
		return engine.Invalidf("cubic interpolation would spread the fill value, %g, over the image", m.Fill)
	}
	return nil
}

func (m *Method) finiteFill() bool { return math.Abs(m.Fill) <= math.MaxFloat32 }

// holds reports whether v is a value of an integer type.
func holds(t volume.Type, v float64) bool {
	least, end := 0.0, math.Ldexp(1, 8*t.Size())
	if t == volume.Int8 || t == volume.Int16 || t == volume.Int32 || t == volume.Int64 {
		least, end = -end/2, end/2
	}
	return v == math.Floor(v) && v >= least && v < end
}

var pickTypes = map[int]string{1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "ulong2"}

// program returns a file of kernels that follows interpolate.cl.
func (m *Method) program(file string, in, out volume.Type) engine.Program {
	p := engine.NewProgram("interpolate.cl", file).Int("TAPS", m.taps())
	if m.Order == 0 {
		return p.Define("PICK_T", pickTypes[in.Size()])
	}
	narrow := m.Order == 1 && in == out && in.Size() <= 2
	return p.Type("IN", in).Type("OUT", out).
		Flag("ALL_FINITE", in.IsInteger() && m.finiteFill()).Flag("IN_RANGE", narrow && holds(in, m.Fill))
}
