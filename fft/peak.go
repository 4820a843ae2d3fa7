package fft

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// peak is the maximum of a correlation. Its height is 1 if all frequencies agree.
type peak struct {
	offset [3]float64
	height float64
}

// findPeak correlates two half spectra. It overwrites moving and image.
func findPeak(x *engine.Exec, moving, reference, image engine.Tile) (peak, error) {
	shape := image.Shape()
	sums, err := crossPower(x, moving, reference)
	if err != nil {
		return peak{}, err
	}
	mean := overSpectrum(sums, shape.X) / float64(shape.Len())
	if !(mean > 0) {
		return peak{}, engine.Invalidf("the images have no detail in common")
	}
	if sums, err = whiten(x, moving, float32(mean)); err != nil {
		return peak{}, err
	}
	if err := realInverse.Run(x, image, moving); err != nil {
		return peak{}, err
	}
	voxel, err := largestVoxel(x, image)
	if err != nil {
		return peak{}, err
	}
	samples, err := sampleAround(x, moving, shape, voxel)
	if err != nil {
		return peak{}, err
	}
	found := maximise(samples, shape)
	for axis, n := range engine.Axes(shape) {
		found.offset[axis] += float64(engine.Mod(voxel[axis]+n/2, n) - n/2)
	}
	found.height = min(max(found.height/overSpectrum(sums, shape.X), 0), 1)
	return found, nil
}

// copies counts the frequencies that index k of a half spectrum stands for.
func copies(k, n int) float64 {
	if k == 0 || 2*k == n {
		return 1
	}
	return 2
}

// overSpectrum turns sums over the columns of a half spectrum into one over the whole.
func overSpectrum(sums []float32, width int) (total float64) {
	for i, sum := range sums {
		total += float64(sum) * copies(i%(width/2+1), width)
	}
	return total
}

// The correlation is band-limited, so within a voxel of a point a polynomial through
// this many Chebyshev nodes matches it to 1e-5.
const nodes = 11

func node(i int) float64 { return math.Cos(math.Pi * (float64(i) + 0.5) / nodes) }

// lattice is a small array that is reduced axis by axis on the host.
type lattice struct {
	size   [3]int
	values []complex128
}

// weighed replaces an axis by one weighted sum along it for each row of weights.
func (l lattice) weighed(axis int, weights [][]complex128) lattice {
	n, inner := l.size[axis], [3]int{l.size[1] * l.size[2], l.size[2], 1}[axis]
	out := lattice{size: l.size}
	out.size[axis] = len(weights)
	out.values = make([]complex128, engine.ShapeOf(out.size).Len())
	for outer := range len(l.values) / n / inner {
		for row, rowWeights := range weights {
			dst := out.values[(outer*len(weights)+row)*inner:][:inner]
			for k, w := range rowWeights {
				for i, v := range l.values[(outer*n+k)*inner:][:inner] {
					dst[i] += v * w
				}
			}
		}
	}
	return out
}

// waves returns the weights that take a spectrum to the nodes around a voxel.
func waves(n, voxel int) (weights [][]complex128) {
	for i := range nodes {
		row := make([]complex128, n)
		for k, frequency := range Frequencies(n, 0) {
			if row[k] = cmplx.Rect(1, 2*math.Pi*frequency*(float64(voxel)+node(i))); 2*k == n {
				row[k] = complex(real(row[k]), 0) // it stands for both signs
			}
		}
		weights = append(weights, row)
	}
	return weights
}

// sampleAround evaluates the inverse transform of a half spectrum at the nodes around
// a voxel, in the real parts of the result.
func sampleAround(x *engine.Exec, spectrum engine.Tile, shape volume.Shape, voxel [3]int) (lattice, error) {
	partial, err := weighColumns(x, spectrum, waves(shape.Y, voxel[engine.Y]))
	if err != nil {
		return lattice{}, err
	}
	alongX := waves(shape.X, voxel[engine.X])
	for i := range alongX {
		alongX[i] = alongX[i][:shape.X/2+1]
		for k := range alongX[i] {
			alongX[i][k] *= complex(copies(k, shape.X), 0)
		}
	}
	return partial.weighed(engine.Z, waves(shape.Z, voxel[engine.Z])).weighed(engine.X, alongX), nil
}

// lagrange returns the weights that interpolate the nodes at a point.
func lagrange(at float64) []complex128 {
	weights := slices.Repeat([]complex128{1}, nodes)
	for i := range weights {
		for j := range nodes {
			if j != i {
				weights[i] *= complex((at-node(j))/(node(i)-node(j)), 0)
			}
		}
	}
	return weights
}

// maximise searches the polynomial through samples on ever finer lattices.
func maximise(samples lattice, shape volume.Shape) (best peak) {
	for step := 0.25; step > 2e-4; step /= 2 {
		values := samples
		var places [3][]float64
		for axis, n := range engine.Axes(shape) {
			var weights [][]complex128
			// The centre comes first, to win ties.
			for _, i := range []float64{0, -1, 1, -2, 2}[:min(4*n-3, 5)] {
				at := min(max(best.offset[axis]+i*step, -1), 1)
				places[axis], weights = append(places[axis], at), append(weights, lagrange(at))
			}
			values = values.weighed(axis, weights)
		}
		best.height = math.Inf(-1)
		for i, v := range values.values {
			if size := values.size; real(v) > best.height {
				best = peak{[3]float64{places[0][i/size[2]/size[1]], places[1][i/size[2]%size[1]], places[2][i%size[2]]}, real(v)}
			}
		}
	}
	return best
}
