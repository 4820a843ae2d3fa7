package deconv

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// CleanPSF makes a PSF from the image of a bead. It subtracts the camera's
// background, clears whatever is noise or is not joined to the brightest bead,
// centres the peak to a fraction of a voxel, crops, and scales the sum to 1. The
// notes say what it did, for the user. A computed PSF passes all but unchanged.
//
// The result keeps the bead's Spacing, from which the solvers resample it.
func CleanPSF(bead *volume.Volume[float32]) (psf *volume.Volume[float32], notes []string, err error) {
	if err := checkPSF(bead); err != nil {
		return nil, nil, err
	}
	psf, hot := withoutHotPixels(bead)
	if hot > 0 {
		notes = append(notes, fmt.Sprintf("replaced %d hot pixels in the PSF", hot))
	}
	peak := brightest(psf)
	middle, tied := flatTop(psf, peak)
	flat := tied > 8 // so many can tie by symmetry
	if flat {
		peak = engine.PointOf([3]int{int(math.Round(middle[0])), int(math.Round(middle[1])), int(math.Round(middle[2]))})
	}
	level, noise := background(psf)
	height := float64(slices.Max(psf.Data)) - level
	const leastSignalToNoise = 8
	if !(height > leastSignalToNoise*noise) {
		return nil, nil, engine.Invalidf("the PSF shows no bead: its peak is %.4g above a background of %.4g, whose noise is %.3g", height, level, noise)
	}
	// What is fainter than any camera records is the PSF's own tail. So is the rim of
	// a computed PSF, unless it is level.
	const faint = 2e-5
	computed := isSymmetric(psf, peak)
	if flat && !computed {
		notes = append(notes, fmt.Sprintf("the bead looks saturated, with %d voxels at its highest value, so the PSF is too wide", tied))
	}
	if max(math.Abs(level), noise) > faint*height && (!computed || noise < level/100) {
		for i := range psf.Data {
			psf.Data[i] -= float32(level)
		}
		keepBead(psf, peak, noise)
		notes = append(notes, fmt.Sprintf("subtracted a background of %.4g from the PSF, and cleared noise of %.2g around it", level, noise))
	}
	if !computed || peak != centreOf(psf.Shape) {
		centre := middle
		if !flat {
			centre = refinePeak(psf, peak)
		}
		psf = centreOn(psf, centre)
		notes = append(notes, fmt.Sprintf("centred the PSF on its peak at (%.1f,%.1f,%.1f)", centre[0], centre[1], centre[2]))
	}
	if psf = trim(psf, [3]bool{true, true, true}, 0.002); psf.Shape != bead.Shape {
		notes = append(notes, fmt.Sprintf("cropped the PSF from %v to %v", bead.Shape, psf.Shape))
	}
	return psf, notes, normalise(psf.Data)
}

// flatTop returns the middle and the number of the voxels that join the peak and equal it.
func flatTop(v *volume.Volume[float32], peak volume.Point) (middle [3]float64, count int) {
	first, seen := indexOf(peak, v.Shape), make([]bool, len(v.Data))
	seen[first] = true
	for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
		count++
		for axis, at := range engine.Axes(pointOf(queue[0], v.Shape)) {
			middle[axis] += float64(at)
		}
		neighbours(queue[0], v.Shape, func(j int) {
			if !seen[j] && v.Data[j] == v.Data[first] {
				seen[j], queue = true, append(queue, j)
			}
		})
	}
	for axis := range middle {
		middle[axis] /= float64(count)
	}
	return middle, count
}

// isSymmetric reports whether a volume is its own mirror image along x through a
// voxel, as a computed PSF is and a noisy one never is.
func isSymmetric(v *volume.Volume[float32], peak volume.Point) bool {
	tolerance, width := 1e-6*math.Abs(float64(v.At(peak.Z, peak.Y, peak.X))), v.Shape.X
	reach := min(peak.X, width-1-peak.X)
	for row := range slices.Chunk(v.Data, width) {
		for d := 1; d <= reach; d++ {
			if math.Abs(float64(row[peak.X+d]-row[peak.X-d])) > tolerance {
				return false
			}
		}
	}
	return reach > 0 || width == 1
}

// background returns the level and the standard deviation of a bead image where it
// is darkest: on the rims of the quarter of its planes that hold least light there.
// Far from the focus, a widefield bead lights the whole plane.
func background(v *volume.Volume[float32]) (level, noise float64) {
	type rim struct {
		samples []float64
		median  float64
	}
	shape := v.Shape
	edgeY, edgeX := engine.CeilDiv(shape.Y, 8), engine.CeilDiv(shape.X, 8)
	rims := make([]rim, shape.Z)
	for z := range rims {
		for y := range shape.Y {
			for x := range shape.X {
				if shape.Y > 1 && min(y, shape.Y-1-y) < edgeY || min(x, shape.X-1-x) < edgeX {
					rims[z].samples = append(rims[z].samples, float64(v.At(z, y, x)))
				}
			}
		}
		slices.Sort(rims[z].samples)
		rims[z].median = rims[z].samples[len(rims[z].samples)/2]
	}
	slices.SortStableFunc(rims, func(a, b rim) int { return cmp.Compare(a.median, b.median) })
	var dark []float64
	for _, r := range rims[:engine.CeilDiv(shape.Z, 4)] {
		dark = append(dark, r.samples...)
	}
	// Whole counts make a median too coarse, so take moments, without the outliers.
	slices.Sort(dark)
	dark = dark[len(dark)/100 : len(dark)-len(dark)/100]
	for _, sample := range dark {
		level += sample / float64(len(dark))
	}
	for _, sample := range dark {
		noise += (sample - level) * (sample - level) / float64(len(dark))
	}
	return level, math.Sqrt(noise)
}

// neighbours calls visit for the index of each voxel that shares a face with i.
func neighbours(i int, shape volume.Shape, visit func(j int)) {
	at, stride := engine.Axes(pointOf(i, shape)), [3]int{shape.Y * shape.X, shape.X, 1}
	for axis, n := range engine.Axes(shape) {
		if at[axis] > 0 {
			visit(i - stride[axis])
		}
		if at[axis] < n-1 {
			visit(i + stride[axis])
		}
	}
}

// withoutHotPixels returns a copy in which the brightest voxel is no defect of the
// camera, and how many it replaced to get there.
func withoutHotPixels(v *volume.Volume[float32]) (*volume.Volume[float32], int) {
	const mostHotPixels = 256
	darkest := slices.Min(v.Data)
	repaired := crop(v, v.Shape.Box())
	for count := 0; count < mostHotPixels; {
		peak := brightest(repaired)
		planes := hotPlanes(repaired, peak, darkest)
		// If most of the light went, it was a PSF narrower than a voxel.
		if planes == nil && lightOf(repaired, darkest) > lightOf(v, darkest)/2 {
			return repaired, count
		}
		if planes == nil {
			break
		}
		for _, peak.Z = range planes {
			beside, _ := brightestNeighbours(repaired, peak, darkest)
			repaired.Set(peak.Z, peak.Y, peak.X, beside)
		}
		count++
	}
	return crop(v, v.Shape.Box()), 0
}

// hotPlanes returns the planes in which a pixel is faulty, if it stands alone in its
// own: all of them for a stuck pixel, and that one for a cosmic ray.
func hotPlanes(v *volume.Volume[float32], p volume.Point, darkest float32) (planes []int) {
	height := v.At(p.Z, p.Y, p.X) - darkest
	beside, above := brightestNeighbours(v, p, darkest)
	switch {
	case beside-darkest >= height/10:
	case above-darkest < height/10:
		planes = []int{p.Z}
	case min(v.At(0, p.Y, p.X), v.At(v.Shape.Z-1, p.Y, p.X))-darkest > height/2:
		for z := range v.Shape.Z {
			planes = append(planes, z)
		}
	}
	return planes
}

// brightestNeighbours looks in a voxel's own plane, and in the two next to it.
func brightestNeighbours(v *volume.Volume[float32], p volume.Point, darkest float32) (beside, above float32) {
	beside, above = darkest, darkest
	neighbours(indexOf(p, v.Shape), v.Shape, func(j int) {
		if pointOf(j, v.Shape).Z == p.Z {
			beside = max(beside, v.Data[j])
		} else {
			above = max(above, v.Data[j])
		}
	})
	return beside, above
}

func lightOf(v *volume.Volume[float32], darkest float32) (sum float64) {
	for _, sample := range v.Data {
		sum += float64(sample - darkest)
	}
	return sum
}

// keepBead clears all but the region round the peak whose local mean is above the
// noise of one voxel, which a camera's uneven background is not. Merely clipping at
// zero would leave a pedestal that outweighs the bead.
func keepBead(v *volume.Volume[float32], peak volume.Point, noise float64) {
	const radius = 2
	mean := v
	for axis, n := range engine.Axes(v.Shape) {
		if n > 1 {
			mean = boxMean(mean, axis, radius)
		}
	}
	kept := make([]bool, len(v.Data))
	queue := []int{indexOf(peak, v.Shape)}
	for kept[queue[0]] = true; len(queue) > 0; queue = queue[1:] {
		neighbours(queue[0], v.Shape, func(j int) {
			if !kept[j] && mean.Data[j] > float32(noise) {
				kept[j], queue = true, append(queue, j)
			}
		})
	}
	for i, sample := range v.Data {
		if !kept[i] || sample < 0 {
			v.Data[i] = 0
		}
	}
}

// boxMean averages along one axis, with zeros outside.
func boxMean(v *volume.Volume[float32], axis, radius int) *volume.Volume[float32] {
	out := &volume.Volume[float32]{Shape: v.Shape, Data: make([]float32, len(v.Data))}
	length, stride := engine.Axes(v.Shape)[axis], [3]int{v.Shape.Y * v.Shape.X, v.Shape.X, 1}[axis]
	for i := range out.Data {
		at := i / stride % length
		for k := max(-radius, -at); k <= min(radius, length-1-at); k++ {
			out.Data[i] += v.Data[i+k*stride]
		}
		out.Data[i] /= float32(2*radius + 1)
	}
	return out
}

// refinePeak fits a Gaussian through the peak and a sample on either flank, along each
// axis. Nearer the top, noise would hide the slope.
func refinePeak(v *volume.Volume[float32], peak volume.Point) (centre [3]float64) {
	const worthMoving = 0.1 // interpolation blurs a little
	widths := halfWidths(v)
	for axis, i := range engine.Axes(peak) {
		centre[axis] = float64(i)
		d := max(int(math.Round(widths[axis]/3)), 1)
		if line := lineThrough(v, peak, axis); i >= d && i+d < len(line) {
			before, top, after := math.Log(line[i-d]), math.Log(line[i]), math.Log(line[i+d])
			// NaN, from a neighbour without light, fails the test too.
			if offset := float64(d) * (before - after) / (2 * (before - 2*top + after)); math.Abs(offset) > worthMoving {
				centre[axis] += offset
			}
		}
	}
	return centre
}

// centreOn returns all of a volume on an odd grid whose middle is at centre.
func centreOn(v *volume.Volume[float32], centre [3]float64) *volume.Volume[float32] {
	for axis, n := range engine.Axes(v.Shape) {
		radius := math.Floor(max(centre[axis], float64(n-1)-centre[axis]))
		v = interpolate(v, axis, sampling{count: 2*int(radius) + 1, first: centre[axis] - radius, step: 1})
	}
	return v
}
