package deconv

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// inverseSteps returns the finest voxel size over each axis's own: all 1 unless
// every one that matters is known.
func inverseSteps(image volume.Info) [3]float64 {
	inverse, finest := [3]float64{1, 1, 1}, math.Inf(1)
	spacing, size := engine.VecAxes(image.Spacing), engine.Axes(image.Shape)
	for axis, step := range spacing {
		if size[axis] > 1 {
			finest = min(finest, step)
		}
	}
	for axis, step := range spacing {
		if size[axis] > 1 && finest > 0 {
			inverse[axis] = finest / step
		}
	}
	return inverse
}

// smooth stores the factor 1/(1 - TV·div(∇p/|∇p|)) of Dey and others, at the point
// p of the coming step.
func (t *tileSolver) smooth(u update) error {
	// Slopes below this share of the mean count as flat: their direction is noise.
	const flat = 0.01
	var scale, pull [3]float64
	for axis, inverse := range inverseSteps(t.image) {
		scale[axis], pull[axis] = inverse/max(flat*float64(t.level), float64(t.eps)), inverse*t.op.TV
	}
	grid := t.grid
	if !t.x.Go {
		return t.x.Launch(helpers(), "smoothing", perVoxel(grid), u.smoothing, u.now, u.before, engine.Int4(grid),
			engine.Float(u.momentum), engine.Float(t.least), float4(scale), float4(pull))
	}
	point := func(dst []float32, z, y int) {
		z, y = min(z, grid.Z-1), min(y, grid.Y-1)
		before := t.row(u.before, z, y)
		for x, now := range t.row(u.now, z, y) {
			dst[x] = atLeast(now+u.momentum*(now-before[x]), t.least)
		}
		dst[grid.X] = dst[grid.X-1]
	}
	return t.x.Parallel(grid.Z*grid.Y, func(first, end int) {
		here, behind, below := make([]float32, grid.X+1), make([]float32, grid.X+1), make([]float32, grid.X+1)
		own, other := make([][3]float64, grid.X), make([][3]float64, grid.X)
		normals := func(dst [][3]float64, z, y int) {
			point(here, z, y)
			point(behind, z+1, y)
			point(below, z, y+1)
			for x := range dst {
				gz, gy, gx := float64(behind[x]-here[x])*scale[engine.Z], float64(below[x]-here[x])*scale[engine.Y], float64(here[x+1]-here[x])*scale[engine.X]
				unit := 1 / math.Sqrt(gz*gz+gy*gy+gx*gx+1)
				dst[x] = [3]float64{gz * unit * pull[engine.Z], gy * unit * pull[engine.Y], gx * unit * pull[engine.X]}
			}
		}
		subtract := func(axis, z, y int) {
			if z >= 0 && y >= 0 {
				normals(other, z, y)
				for x := range own {
					own[x][axis] -= other[x][axis]
				}
			}
		}
		for row := first; row < end; row++ {
			z, y := row/grid.Y, row%grid.Y
			normals(own, z, y)
			subtract(engine.Z, z-1, y)
			subtract(engine.Y, z, y-1)
			out, left := t.row(u.smoothing, z, y), 0.0
			for x, n := range own {
				out[x], left = float32(1/(1-(n[engine.Z]+n[engine.Y]+n[engine.X]-left))), n[engine.X]
			}
		}
	})
}
