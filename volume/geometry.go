package volume

import "fmt"

// Shape is a size in voxels along each axis.
type Shape struct{ Z, Y, X int }

// Cube returns the shape with n voxels along every axis.
func Cube(n int) Shape { return Shape{n, n, n} }

// Len returns the number of voxels.
func (s Shape) Len() int { return s.Z * s.Y * s.X }

// Box returns the box of this shape that starts at the origin.
func (s Shape) Box() Box { return Box{Max: Point(s)} }

// String formats the shape as Z×Y×X.
func (s Shape) String() string { return fmt.Sprintf("%d×%d×%d", s.Z, s.Y, s.X) }

// Point is the index of a voxel, or an offset between two.
type Point struct{ Z, Y, X int }

// Add returns p+q.
func (p Point) Add(q Point) Point { return Point{p.Z + q.Z, p.Y + q.Y, p.X + q.X} }

// Sub returns p-q.
func (p Point) Sub(q Point) Point { return Point{p.Z - q.Z, p.Y - q.Y, p.X - q.X} }

// String formats the point as (z,y,x).
func (p Point) String() string { return fmt.Sprintf("(%d,%d,%d)", p.Z, p.Y, p.X) }

// Vec is a real value for each axis, such as a voxel size or a blur's width.
type Vec struct{ Z, Y, X float64 }

// Iso returns the Vec that is v along every axis.
func Iso(v float64) Vec { return Vec{v, v, v} }

// Box holds the voxels from Min up to, and not including, Max.
type Box struct{ Min, Max Point }

// Shape returns the box's size.
func (b Box) Shape() Shape { return Shape(b.Max.Sub(b.Min)) }

// Empty reports whether the box holds no voxel.
func (b Box) Empty() bool {
	return b.Min.Z >= b.Max.Z || b.Min.Y >= b.Max.Y || b.Min.X >= b.Max.X
}

// Add returns the box moved by p.
func (b Box) Add(p Point) Box { return Box{b.Min.Add(p), b.Max.Add(p)} }

// Intersect returns the voxels in both boxes: the zero Box if there are none.
func (b Box) Intersect(c Box) Box {
	both := Box{
		Point{max(b.Min.Z, c.Min.Z), max(b.Min.Y, c.Min.Y), max(b.Min.X, c.Min.X)},
		Point{min(b.Max.Z, c.Max.Z), min(b.Max.Y, c.Max.Y), min(b.Max.X, c.Max.X)},
	}
	if both.Empty() {
		return Box{}
	}
	return both
}

// In reports whether every voxel of b lies in c.
func (b Box) In(c Box) bool { return b.Empty() || b.Intersect(c) == b }

// String formats the box as NumPy slices.
func (b Box) String() string {
	return fmt.Sprintf("[%d:%d, %d:%d, %d:%d]", b.Min.Z, b.Max.Z, b.Min.Y, b.Max.Y, b.Min.X, b.Max.X)
}
