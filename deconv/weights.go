package deconv

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// weightTable holds a value for each voxel of a grid. Along each axis it leaves out
// skip layers that equal layer cut, which they follow.
type weightTable struct {
	*engine.Buffer
	cut, skip volume.Point
}

func folded(i, cut, skip int) int { return max(min(i, cut), i-skip) }

// weightTable finds the layers whose voxels send all their light into the data.
func (l layout) weightTable(psf volume.Shape) weightTable {
	var skip [3]int
	for axis, n := range engine.Axes(l.placed.Shape()) {
		skip[axis] = max(n-engine.Axes(psf)[axis], 0)
	}
	return weightTable{cut: l.placed.Min.Add(centreOf(psf)), skip: engine.PointOf(skip)}
}

func (t weightTable) shape(grid volume.Shape) volume.Shape {
	return volume.Shape(volume.Point(grid).Sub(t.skip))
}

// leastSeen is the share of its light that a voxel must send into the image to be
// solved for.
const leastSeen = 0.01

func weightOf(seen float32) float32 {
	if seen > leastSeen {
		return 1 / seen
	}
	return 0
}

// berteroWeights computes the table for one PSF. The share that a voxel sends into a
// box is a sum over a box of the PSF, which running sums give axis by axis.
func (l layout) berteroWeights(x *engine.Exec, psf *volume.Volume[float32], t weightTable) ([]float32, error) {
	seen, size := psf.Data, engine.Axes(psf.Shape)
	stride := 1
	for axis := engine.X; axis >= engine.Z; axis-- {
		k, count, period := size[axis], engine.Axes(t.shape(l.grid))[axis], engine.Axes(l.grid)[axis]
		first, end := engine.Axes(l.placed.Min)[axis], engine.Axes(l.placed.Max)[axis]
		cut, skip := engine.Axes(t.cut)[axis], engine.Axes(t.skip)[axis]
		sums := make([]float32, len(seen)/k*count)
		err := x.Parallel(len(seen)/k, func(firstLine, endLine int) {
			running := make([]float64, k+1)
			for line := firstLine; line < endLine; line++ {
				outer, inner := line/stride, line%stride
				for j := range k {
					running[j+1] = running[j] + float64(seen[(outer*k+j)*stride+inner])
				}
				for i := range count {
					offset, sum := k/2-i, 0.0
					if i > cut {
						offset -= skip
					}
					for _, wrap := range [3]int{-period, 0, period} {
						sum += running[min(max(end+wrap+offset, 0), k)] - running[min(max(first+wrap+offset, 0), k)]
					}
					sums[(outer*count+i)*stride+inner] = float32(sum)
				}
			}
		})
		if err != nil {
			return nil, err
		}
		seen, stride = sums, stride*count
	}
	for i, share := range seen {
		seen[i] = weightOf(share)
	}
	return seen, nil
}
