package transforms

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/resample"
	"github.com/voxcl/voxcl/volume"
)

// Deskew straightens a light-sheet stack whose sample moved along the coverslip
// between frames, at an angle to the sheet. Frame k is moved by k·Step·cos(Angle)
// along the skewed axis, which grows to hold it, and the voxel size along z becomes
// Step·sin(Angle).
type Deskew struct {
	// Angle is between the sheet and the coverslip, in degrees: above 0, and at most 90.
	Angle float64
	// Step is how far the sample moves between frames, in micrometres. Zero means the
	// input's voxel size along z.
	Step float64
	// PixelSize is the camera pixel's in the sample, in micrometres, along both y and x.
	// Zero means the input's voxel size.
	PixelSize float64
	// Axis is the camera axis that is tilted to the coverslip: Y, the default, or X.
	Axis volume.Axis
	// Reverse is for the opposite scan direction: it takes the frames last to first.
	Reverse bool
	// Coverslip also rotates the stack, in the same pass, so that z is the height above
	// the coverslip and the skewed axis runs along it, both in steps of one pixel. Each
	// voxel comes from the two nearest frames, where the sheet's normal through it meets
	// them, which blurs far less than interpolating the raw stack along its axes.
	Coverslip bool
	// Interpolation applies within a frame. Between frames, Cubic is linear.
	Interpolation Interpolation
	// Edge is Constant by default.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (s Deskew) Definition() engine.Definition { return define("deskew", s.build) }

func (s Deskew) build(d *engine.Device, in *engine.Stage) (_ *engine.Stage, spacing volume.Vec, err error) {
	method, err := s.Interpolation.method(s.Edge, volume.Constant, s.Fill)
	if err != nil {
		return nil, spacing, err
	}
	if s.PixelSize != 0 {
		spacing = volume.Iso(s.PixelSize)
	}
	u, err := engine.AxisIndex(cmp.Or(s.Axis, volume.Y))
	if err != nil || u == engine.Z {
		return nil, spacing, engine.Invalidf("the skewed axis, %v, is not y or x", s.Axis)
	}
	size := engine.VecAxes(cmp.Or(spacing, in.Info.Spacing))
	step, pixel := cmp.Or(s.Step, in.Info.Spacing.Z), size[u]
	if err := s.check(step, pixel); err != nil {
		return nil, spacing, err
	}
	sin, cos := sincos(s.Angle)
	shape, stride := engine.Axes(in.Info.Shape), step/pixel
	lastFrame, lastPixel := float64(shape[engine.Z]-1), float64(shape[u]-1)

	// The matrix gives the frame, and the position in the stack once it is straight.
	matrix, spans := Identity(), [2]float64{lastFrame, lastPixel + lastFrame*stride*cos}
	var skew [3]float64
	skew[u], size[engine.Z] = stride*cos, step*sin
	if s.Coverslip {
		matrix[engine.Z][engine.Z], matrix[engine.Z][u] = -cos/(sin*stride), 1/stride
		matrix[u][engine.Z], matrix[u][u] = sin, cos
		spans, size[engine.Z] = [2]float64{lastPixel * sin, lastFrame*stride + lastPixel*cos}, pixel
	}
	if s.Reverse {
		matrix = matrix.Then(reversal(lastFrame, u, skew[u]))
		skew[u] = -skew[u]
	}
	for i, axis := range []int{engine.Z, u} {
		// A span that is whole but for rounding takes no extra voxel.
		if shape[axis], err = lengthOf(axis, math.Ceil(spans[i]-1e-6)+1); err != nil {
			return nil, spacing, err
		}
	}
	if s.Coverslip {
		out, err := resample.Skewed(d, in, resample.Matrix(matrix), engine.VecOf(skew), engine.ShapeOf(shape), method)
		return out, engine.VecOf(size), err
	}
	shear := Identity()
	shear[u][engine.Z] = -skew[u]
	out, err := resample.Affine(d, in, resample.Matrix(matrix.Then(shear)), engine.ShapeOf(shape), method)
	return out, engine.VecOf(size), err
}

// reversal counts frames from the last, and positions along u from that frame's start.
func reversal(lastFrame float64, u int, skew float64) Matrix {
	m := Identity()
	m[engine.Z][engine.Z], m[engine.Z][3], m[u][3] = -1, lastFrame, -lastFrame*skew
	return m
}

func (s Deskew) check(step, pixel float64) error {
	switch {
	case !(s.Angle > 0 && s.Angle <= 90):
		return engine.Invalidf("the angle, %g°, is not above 0 and at most 90", s.Angle)
	case step == 0:
		return engine.Invalidf("the step between frames is not given, and the voxel size along z is unknown")
	case pixel == 0:
		return engine.Invalidf("the pixel size along the skewed axis is unknown")
	case !(min(step, pixel) > 0) || math.IsInf(max(step, pixel), 0):
		return engine.Invalidf("the step, %g, or the pixel size, %g, is negative or not finite", step, pixel)
	}
	return nil
}
