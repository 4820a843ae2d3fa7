package engine

import (
	"cmp"
	"slices"

	"github.com/voxcl/voxcl/volume"
)

// The axes, as indexes into what [Axes] returns.
const (
	Z = iota
	Y
	X
)

// AxisNames names the axes in messages.
var AxisNames = [3]string{"z", "y", "x"}

// AxisIndex checks a field that takes one axis, and returns [Z], [Y] or [X].
func AxisIndex(axis volume.Axis) (int, error) {
	if index := slices.Index([]volume.Axis{volume.Z, volume.Y, volume.X}, axis); index >= 0 {
		return index, nil
	}
	return 0, Invalidf("the axis, %v, is not one of z, y and x", axis)
}

// AxisSet checks a field that takes several axes, and says which it has.
func AxisSet(axes volume.Axis) ([3]bool, error) {
	if axes > volume.Z|volume.Y|volume.X {
		return [3]bool{}, Invalidf("the axes, %v, are not some of z, y and x", axes)
	}
	return [3]bool{axes&volume.Z != 0, axes&volume.Y != 0, axes&volume.X != 0}, nil
}

// Axes returns a shape or point as an array, for loops over Z, Y and X.
func Axes[P volume.Shape | volume.Point](p P) [3]int {
	point := volume.Point(p)
	return [3]int{point.Z, point.Y, point.X}
}

// VecAxes is [Axes] for a Vec.
func VecAxes(v volume.Vec) [3]float64 { return [3]float64{v.Z, v.Y, v.X} }

// ShapeOf undoes [Axes].
func ShapeOf(a [3]int) volume.Shape { return volume.Shape{Z: a[Z], Y: a[Y], X: a[X]} }

// PointOf undoes [Axes] for a point.
func PointOf(a [3]int) volume.Point { return volume.Point(ShapeOf(a)) }

// VecOf undoes [VecAxes].
func VecOf(a [3]float64) volume.Vec { return volume.Vec{Z: a[Z], Y: a[Y], X: a[X]} }

// BoxOf returns the box from lo up to hi.
func BoxOf(lo, hi [3]int) volume.Box { return volume.Box{Min: PointOf(lo), Max: PointOf(hi)} }

// Along returns box with another extent along one axis.
func Along(box volume.Box, axis, first, end int) volume.Box {
	lo, hi := Axes(box.Min), Axes(box.Max)
	lo[axis], hi[axis] = first, end
	return BoxOf(lo, hi)
}

// SizeOf returns the bytes in a box of samples.
func SizeOf(box volume.Box, t volume.Type) int64 { return int64(box.Shape().Len()) * int64(t.Size()) }

// CeilDiv returns a/b rounded up, for a ≥ 0 and b > 0.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// Mod returns the non-negative remainder of i/n.
func Mod(i, n int) int { return (i%n + n) % n }

// EdgeOr checks an op's edge rule, and replaces the zero value by its default.
func EdgeOr(edge, standard volume.Edge) (volume.Edge, error) {
	if edge > volume.Constant {
		return 0, Invalidf("unknown edge rule %v", edge)
	}
	return cmp.Or(edge, standard), nil
}

// EdgeIndex maps any i into [0, n), or to -1 where the fill value applies.
func EdgeIndex(i, n int, edge volume.Edge) int {
	switch {
	case i >= 0 && i < n:
		return i
	case edge == volume.Constant:
		return -1
	case edge == volume.Nearest || n == 1:
		return min(max(i, 0), n-1)
	case edge == volume.Wrap:
		return Mod(i, n)
	case edge == volume.Mirror:
		j := Mod(i, 2*n-2)
		return min(j, 2*n-2-j)
	}
	j := Mod(i, 2*n)
	return min(j, 2*n-1-j)
}

// Reach returns the input box for a stage that reads the voxels of want, some of
// which may lie outside a volume of the given shape. Applying the edge rule at the
// borders of that box gives the same values as applying it to the volume.
func Reach(want volume.Box, shape volume.Shape, edge volume.Edge) volume.Box {
	lo, hi := Axes(want.Min), Axes(want.Max)
	for axis, n := range Axes(shape) {
		first, end := lo[axis], hi[axis]
		switch edge {
		case volume.Wrap:
			if end-first < n {
				continue // the runner wraps what lies outside
			}
			first, end = 0, n
		case volume.Reflect, volume.Mirror:
			first, end = min(first, 2*n-1-end), max(end, 1-first)
		}
		lo[axis], hi[axis] = min(max(first, 0), n-1), min(max(end, 1), n)
	}
	return BoxOf(lo, hi)
}

// Halo returns a [Stage.Need] for a stage that reads up to radius voxels to
// either side of each output voxel.
func Halo(radius, shape volume.Shape, edge volume.Edge) func(out volume.Box, input int) volume.Box {
	return func(out volume.Box, _ int) volume.Box {
		r := volume.Point(radius)
		return Reach(volume.Box{Min: out.Min.Sub(r), Max: out.Max.Add(r)}, shape, edge)
	}
}
