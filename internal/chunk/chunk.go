// Package chunk holds what the file formats share for moving boxes of samples
// to and from the strips, tiles or chunks in which files keep them.
package chunk

import (
	"context"

	"github.com/voxcl/voxcl/volume"
)

// View is the samples of Box, packed in Z, Y, X order, each of Size bytes.
type View struct {
	Box  volume.Box
	Size int
	Data []byte
}

// Offset returns the position in Data of the sample at p.
func (v View) Offset(p volume.Point) int {
	shape, at := v.Box.Shape(), p.Sub(v.Box.Min)
	return ((at.Z*shape.Y+at.Y)*shape.X + at.X) * v.Size
}

// Contiguous returns the samples of part if they are one run of Data, else nil.
func (v View) Contiguous(part volume.Box) []byte {
	if !part.In(v.Box) {
		return nil
	}
	from, last := v.Offset(part.Min), v.Offset(part.Max.Sub(volume.Point{Z: 1, Y: 1, X: 1}))
	if length := part.Shape().Len() * v.Size; last+v.Size-from == length {
		return v.Data[from : from+length : from+length]
	}
	return nil
}

// Runs calls visit for each run of bytes that the boxes of a and b share, with
// its position in each. It does not touch their Data.
func Runs(a, b View, visit func(inA, inB, length int)) {
	both := a.Box.Intersect(b.Box)
	shape, rows := both.Shape(), 1
	if shape.X == a.Box.Shape().X && shape.X == b.Box.Shape().X {
		rows = shape.Y
	}
	stepA, stepB := a.Box.Shape().X*a.Size, b.Box.Shape().X*b.Size
	for p := both.Min; p.Z < both.Max.Z; p.Z++ {
		inA, inB := a.Offset(p), b.Offset(p)
		for y := 0; y < shape.Y; y += rows {
			visit(inA+y*stepA, inB+y*stepB, rows*shape.X*a.Size)
		}
	}
}

// Copy copies the samples that dst and src share.
func Copy(dst, src View) {
	Runs(dst, src, func(to, from, length int) { copy(dst.Data[to:to+length], src.Data[from:]) })
}

// Gather fills dst with every stride-th sample of src.
func Gather(dst, src []byte, stride, size int) {
	if size == 1 {
		for i := range dst {
			dst[i] = src[i*stride]
		}
		return
	}
	for at := 0; at < len(dst); at += size {
		copy(dst[at:at+size], src[at*stride:])
	}
}

// Grid cuts a volume into cells of one shape, starting at the origin.
type Grid volume.Shape

// Cells returns the indexes of the cells that box touches.
func (g Grid) Cells(box volume.Box) volume.Box {
	return volume.Box{
		Min: volume.Point{Z: box.Min.Z / g.Z, Y: box.Min.Y / g.Y, X: box.Min.X / g.X},
		Max: volume.Point{Z: CeilDiv(box.Max.Z, g.Z), Y: CeilDiv(box.Max.Y, g.Y), X: CeilDiv(box.Max.X, g.X)},
	}
}

// Box returns the voxels of a cell, which may reach past the volume's edge.
func (g Grid) Box(cell volume.Point) volume.Box {
	return volume.Shape(g).Box().Add(volume.Point{Z: cell.Z * g.Z, Y: cell.Y * g.Y, X: cell.X * g.X})
}

// Each calls work, on all cores, for every cell that box touches.
func (g Grid) Each(ctx context.Context, box volume.Box, work func(cell volume.Point) error) error {
	cells := g.Cells(box)
	shape := cells.Shape()
	return Parallel(ctx, shape.Len(), func(i int) error {
		return work(cells.Min.Add(volume.Point{Z: i / shape.X / shape.Y, Y: i / shape.X % shape.Y, X: i % shape.X}))
	})
}

// CeilDiv returns a/b rounded up.
func CeilDiv(a, b int) int { return (a + b - 1) / b }
