package deconv

import (
	"fmt"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

const mostPSFVoxels = 1 << 29

// centreOf returns the voxel of a PSF that stands for no displacement.
func centreOf(shape volume.Shape) volume.Point {
	return volume.Point{Z: shape.Z / 2, Y: shape.Y / 2, X: shape.X / 2}
}

func pointOf(index int, shape volume.Shape) volume.Point {
	return volume.Point{Z: index / shape.X / shape.Y, Y: index / shape.X % shape.Y, X: index % shape.X}
}

func indexOf(p volume.Point, shape volume.Shape) int { return (p.Z*shape.Y+p.Y)*shape.X + p.X }

func checkPSF(psf *volume.Volume[float32]) error {
	if psf == nil {
		return engine.Invalidf("the PSF is nil")
	}
	if err := psf.Info().CheckBox(psf.Shape.Box(), psf.Bytes()); err != nil {
		return fmt.Errorf("PSF: %w", err)
	}
	if err := psf.Info().Validate(); err != nil {
		return fmt.Errorf("PSF: %w", err)
	}
	for i, v := range psf.Data {
		if v-v != 0 {
			return engine.Invalidf("the PSF is %v at %v", v, pointOf(i, psf.Shape))
		}
	}
	return nil
}

// normalise scales samples to a sum of 1.
func normalise(samples []float32) error {
	sum := 0.0
	for _, v := range samples {
		sum += float64(v)
	}
	if !(sum > 0) {
		return engine.Invalidf("the PSF holds no light: its sum is %g", sum)
	}
	scale := 1 / sum
	for i, v := range samples {
		samples[i] = float32(float64(v) * scale)
	}
	return nil
}

// crop copies a box, which is zero where it lies outside the volume.
func crop(v *volume.Volume[float32], box volume.Box) *volume.Volume[float32] {
	out := &volume.Volume[float32]{Shape: box.Shape(), Spacing: v.Spacing, Data: make([]float32, box.Shape().Len())}
	both := box.Intersect(v.Shape.Box())
	for p := both.Min; p.Z < both.Max.Z; p.Z++ {
		for p.Y = both.Min.Y; p.Y < both.Max.Y; p.Y++ {
			copy(out.Data[indexOf(p.Sub(box.Min), out.Shape):][:both.Shape().X], v.Data[indexOf(p, v.Shape):])
		}
	}
	return out
}

// cropToRadius copies the voxels within radius of a PSF's centre.
func cropToRadius(psf *volume.Volume[float32], radius [3]int) *volume.Volume[float32] {
	centre, r := centreOf(psf.Shape), engine.PointOf(radius)
	return crop(psf, volume.Box{Min: centre.Sub(r), Max: centre.Add(r).Add(volume.Point(volume.Cube(1)))}.Intersect(psf.Shape.Box()))
}

// trim drops, along each chosen axis, the outer layers that together hold less than
// a share of the light.
func trim(psf *volume.Volume[float32], axes [3]bool, negligible float64) *volume.Volume[float32] {
	var layers [3][]float64 // by distance from the centre
	for axis, n := range engine.Axes(psf.Shape) {
		layers[axis] = make([]float64, n/2+1)
	}
	distance := func(i, n int) int { return max(i-n/2, n/2-i) }
	total, shape := 0.0, psf.Shape
	for row := range shape.Z * shape.Y {
		sum := 0.0
		for x, v := range psf.Data[row*shape.X:][:shape.X] {
			layers[engine.X][distance(x, shape.X)] += float64(v)
			sum += float64(v)
		}
		layers[engine.Y][distance(row%shape.Y, shape.Y)] += sum
		layers[engine.Z][distance(row/shape.Y, shape.Z)] += sum
		total += sum
	}
	var radius [3]int
	for axis, light := range layers {
		r := len(light) - 1
		for lost := light[r]; axes[axis] && r > 0 && lost < negligible*total; lost += light[r] {
			r--
		}
		radius[axis] = r
	}
	return cropToRadius(psf, radius)
}

// lineThrough returns the samples along an axis through a voxel.
func lineThrough(v *volume.Volume[float32], through volume.Point, axis int) []float64 {
	at := engine.Axes(through)
	line := make([]float64, engine.Axes(v.Shape)[axis])
	for i := range line {
		at[axis] = i
		line[i] = float64(v.At(at[engine.Z], at[engine.Y], at[engine.X]))
	}
	return line
}

func brightest(v *volume.Volume[float32]) volume.Point {
	return pointOf(slices.Index(v.Data, slices.Max(v.Data)), v.Shape)
}

// halfWidths returns a PSF's full widths at half maximum, in voxels, by linear
// interpolation along the lines through its peak. They are 0 along axes of length 1.
func halfWidths(psf *volume.Volume[float32]) (widths [3]float64) {
	peak := brightest(psf)
	for axis, top := range engine.Axes(peak) {
		line := lineThrough(psf, peak, axis)
		if len(line) == 1 {
			continue
		}
		half := line[top] / 2
		for _, step := range [2]int{-1, 1} {
			i, next := top, 0.0
			for ; i+step >= 0 && i+step < len(line); i += step {
				if line[i+step] < half {
					next = line[i+step]
					break
				}
			}
			widths[axis] += math.Abs(float64(i-top)) + (line[i]-half)/(line[i]-next)
		}
	}
	return widths
}

// fitPSF returns a copy of a PSF as the solvers use it on an image: at the image's
// voxel size, no larger than can link two of its voxels, and with a sum of 1. The
// notes say what changed.
func fitPSF(psf *volume.Volume[float32], image volume.Info) (_ *volume.Volume[float32], notes []string, err error) {
	if err := checkPSF(psf); err != nil {
		return nil, nil, err
	}
	var radius [3]int
	for axis, n := range engine.Axes(image.Shape) {
		radius[axis] = n - 1
	}
	if psf.Shape.Z == 1 && image.Shape.Z > 1 {
		notes = append(notes, "the PSF has one plane, so light is not moved between the image's planes")
	}
	resampled, err := resample(psf, image.Spacing, radius)
	if err != nil {
		return nil, nil, err
	}
	if resampled != psf {
		notes = append(notes, fmt.Sprintf("resampled the PSF from voxels of %s to the image's %s", formatLengths(psf.Spacing), formatLengths(resampled.Spacing)))
	}
	psf = cropToRadius(resampled, radius)
	negative := 0
	for i, v := range psf.Data {
		if v < 0 {
			psf.Data[i] = 0
			negative++
		}
	}
	if negative > 0 {
		notes = append(notes, fmt.Sprintf("set %d negative values of the PSF to zero", negative))
	}
	return psf, notes, normalise(psf.Data)
}

func formatLengths(v volume.Vec) string {
	return fmt.Sprintf("%.4g×%.4g×%.4g nm", 1000*v.Z, 1000*v.Y, 1000*v.X)
}
