package denoise

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// nlmBlock is the Go twin of an item of nlm_cpu.cl, with its buffers.
type nlmBlock struct {
	*nlmPlan
	in                      engine.Tile
	cells, head, sum, total []float32
}

func (p *nlmPlan) newBlock(in engine.Tile) *nlmBlock {
	cells := p.withPatches(p.block)
	return &nlmBlock{nlmPlan: p, in: in, cells: make([]float32, cells.Len()), head: make([]float32, cells.Y*cells.X),
		sum: make([]float32, p.block.Len()), total: make([]float32, p.block.Len())}
}

func (p *nlmPlan) withPatches(size volume.Shape) volume.Shape {
	return volume.Shape(volume.Point(size).Add(volume.Point(p.patch)).Add(volume.Point(p.patch)))
}

// indexOf returns the place of a voxel in a tile.
func indexOf(tile engine.Tile, p volume.Point) int {
	shape, at := tile.Shape(), p.Sub(tile.Box.Min)
	return (at.Z*shape.Y+at.Y)*shape.X + at.X
}

// denoise computes the part of out that lies in the block at corner.
func (b *nlmBlock) denoise(out engine.Tile, corner volume.Point) {
	box := b.block.Box().Add(corner).Intersect(out.Box)
	clear(b.sum)
	clear(b.total)
	shape := b.in.Shape()
	for dz := -b.search.Z; dz <= b.search.Z; dz++ {
		for dy := -b.search.Y; dy <= b.search.Y; dy++ {
			for dx := -b.search.X; dx <= b.search.X; dx++ {
				b.addOffset(box, corner, (dz*shape.Y+dy)*shape.X+dx)
			}
		}
	}
	in, results, at := engine.Samples[float32](b.in.Buffer), engine.Samples[float32](out.Buffer), 0
	for p := box.Min; p.Z < box.Max.Z; p.Z++ {
		for p.Y = box.Min.Y; p.Y < box.Max.Y; p.Y++ {
			row := results[indexOf(out, p):]
			for i, centre := range in[indexOf(b.in, p):][:box.Shape().X] {
				row[i] = centre + b.sum[at]/b.total[at]
				at++
			}
		}
	}
}

func (b *nlmBlock) addOffset(box volume.Box, corner volume.Point, offset int) {
	in, shape, width := engine.Samples[float32](b.in.Buffer), b.in.Shape(), boxOf(b.patch)
	size, skip := volume.Shape(box.Max.Sub(corner)), box.Min.Sub(corner)
	cells, start := b.withPatches(size), indexOf(b.in, corner.Sub(volume.Point(b.patch)))
	for z := range cells.Z {
		for y := range cells.Y {
			at := start + (z*shape.Y+y)*shape.X
			squaredDifferences(b.cells[(z*cells.Y+y)*cells.X:][:cells.X], in[at:], in[at+offset:])
		}
	}
	area, n, done := cells.Y*cells.X, size.X-skip.X, 0
	windowSums(b.cells, b.head[:area], size.Z, width.Z)
	for z := skip.Z; z < size.Z; z++ {
		plane := b.cells[z*area:]
		windowSums(plane, b.head[:cells.X], size.Y, width.Y)
		for y := skip.Y; y < size.Y; y++ {
			b.rowExponents(b.head[:size.X], plane[y*cells.X:][:cells.X], width.X)
			at := indexOf(b.in, corner.Add(volume.Point{Z: z, Y: y, X: skip.X}))
			addWeighted(b.sum[done:], b.total[done:], b.head[skip.X:size.X], in[at:], in[at+offset:])
			done += n
		}
	}
}

func squaredDifferences(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		difference := a[i] - b[i]
		dst[i] = difference * difference
	}
}

// addWeighted takes one neighbour of each voxel of a row into its sums.
func addWeighted(sum, total, exponents, centres, neighbours []float32) {
	n := len(exponents)
	sum, total, centres, neighbours = sum[:n], total[:n], centres[:n], neighbours[:n]
	for i, exponent := range exponents {
		// A conditional move, since noise would make a branch unpredictable.
		bits := math.Float32bits(exponent)
		if exponent > 0 {
			bits = 0
		}
		weight := weightOf(math.Float32frombits(bits))
		sum[i] += weight * (neighbours[i] - centres[i])
		total[i] += weight
	}
}

// windowSums replaces the first count rows of cells by the sums of width rows from each
// on: the end of one segment of rows plus the start of the next. head is a spare row.
func windowSums(cells, head []float32, count, width int) {
	n := len(head)
	for s := 0; s < count && width > 1; s += width {
		for i := s + width - 2; i >= s; i-- {
			row, next := cells[i*n:][:n], cells[(i+1)*n:][:n]
			for k, v := range next {
				row[k] += v
			}
		}
		clear(head)
		for i := s + 1; i < min(s+width, count); i++ {
			row, next := cells[i*n:][:n], cells[(i+width-1)*n:][:n]
			for k, v := range next {
				v += head[k]
				head[k] = v
				row[k] += v
			}
		}
	}
}

// rowExponents sums cells along the row as [windowSums] does, and scales the sums.
func (b *nlmBlock) rowExponents(dst, cells []float32, width int) {
	scale, bias := b.scale, b.bias
	for s := 0; s < len(dst); s += width {
		var tail, head float32
		segment := cells[s:][:width]
		for i := width - 1; i >= 0; i-- {
			tail += segment[i]
			segment[i] = tail
		}
		dst[s] = tail*scale + bias
		for i := s + 1; i < min(s+width, len(dst)); i++ {
			head += cells[i+width-1]
			dst[i] = (cells[i]+head)*scale + bias
		}
	}
}
