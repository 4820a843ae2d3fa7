package deconv

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// cubicWeights are Catmull-Rom's, for the samples at -1, 0, 1 and 2 and a point
// at t in [0, 1).
func cubicWeights(t float64) [4]float64 {
	return [4]float64{t * (-0.5 + t*(1-0.5*t)), 1 + t*t*(-2.5+1.5*t), t * (0.5 + t*(2-1.5*t)), t * t * (0.5*t - 0.5)}
}

// sampling places count new samples along an axis, in units of the old ones.
type sampling struct {
	count       int
	first, step float64
	// pixels says that a sample gathers light over its whole step, as a camera's pixel
	// does. A plane of a stack does not.
	pixels bool
}

// aperture returns the offsets and weights that turn an old sample into a new one.
// The old pixel's width is already in the samples, so only the difference counts.
func (s sampling) aperture() (offsets, weights []float64) {
	extra := s.step*s.step - 1
	switch {
	case !s.pixels:
		return []float64{0}, []float64{1}
	case extra <= 0: // a pixel's variance is a twelfth of its width squared
		return []float64{-1, 0, 1}, []float64{extra / 24, 1 - extra/12, extra / 24}
	}
	width := math.Sqrt(extra)
	return legendre(2+int(2*width), -width/2, width/2)
}

// interpolate resamples one axis, up to a factor. The volume is zero outside.
func interpolate(v *volume.Volume[float32], axis int, s sampling) *volume.Volume[float32] {
	size := engine.Axes(v.Shape)
	length, stride := size[axis], 1
	for _, n := range size[axis+1:] {
		stride *= n
	}
	size[axis] = s.count
	shape := engine.ShapeOf(size)
	out := &volume.Volume[float32]{Shape: shape, Spacing: v.Spacing, Data: make([]float32, shape.Len())}
	offsets, shares := s.aperture()
	weights := make([]float64, length)
	for i := range s.count {
		clear(weights)
		for point, offset := range offsets {
			at := s.first + float64(i)*s.step + offset
			below := math.Floor(at)
			for k, w := range cubicWeights(at - below) {
				if j := int(below) + k - 1; j >= 0 && j < length {
					weights[j] += w * shares[point]
				}
			}
		}
		for j, w := range weights {
			for outer := 0; w != 0 && outer < len(v.Data)/(length*stride); outer++ {
				dst := out.Data[(outer*s.count+i)*stride:][:stride]
				for k, sample := range v.Data[(outer*length+j)*stride:][:stride] {
					dst[k] += float32(w) * sample
				}
			}
		}
	}
	for i, sample := range out.Data {
		out.Data[i] = max(sample, 0) // a cubic undershoots
	}
	return out
}

// resample returns a PSF at another voxel size, out to at most radius voxels. It
// leaves alone the axes along which the two sizes agree or either is unknown, and
// returns psf itself if that is all of them.
func resample(psf *volume.Volume[float32], spacing volume.Vec, radius [3]int) (*volume.Volume[float32], error) {
	const same, plausible = 0.002, 30
	original, own := psf.Spacing, engine.VecAxes(psf.Spacing)
	for axis, wanted := range engine.VecAxes(spacing) {
		length, step := engine.Axes(psf.Shape)[axis], wanted/own[axis]
		if length == 1 || radius[axis] == 0 || wanted == 0 || own[axis] == 0 || math.Abs(step-1) < same {
			continue
		}
		if step > plausible || step < 1.0/plausible {
			return nil, engine.Invalidf("the PSF's voxels are %s and the image's %s: one of them must be wrong", formatLengths(original), formatLengths(spacing))
		}
		r := min(int(math.Round(float64(length/2)/step)), radius[axis])
		if float64(len(psf.Data)/length)*float64(2*r+1) > mostPSFVoxels {
			return nil, engine.Invalidf("at the image's voxel size, the PSF has more than %d voxels", mostPSFVoxels)
		}
		s := sampling{count: 2*r + 1, first: float64(length/2) - float64(r)*step, step: step, pixels: axis != engine.Z}
		psf, own[axis] = interpolate(psf, axis, s), wanted
		psf.Spacing = engine.VecOf(own)
	}
	return psf, nil
}
