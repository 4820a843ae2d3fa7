package deconv

import (
	"cmp"
	"context"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Model is a theory of how an objective images a point.
type Model uint8

// The models. All are scalar: they ignore polarisation.
const (
	// GibsonLanni has exact defocus, and the spherical aberration of focusing into
	// a sample whose refractive index is not the immersion's.
	GibsonLanni Model = iota + 1
	// BornWolf has small-angle defocus, which makes the PSF too long at a high
	// aperture: by 39% at NA 1.4.
	BornWolf
	// Gaussian has the widths of an unaberrated GibsonLanni PSF, without its rings
	// and its cones of out-of-focus light.
	Gaussian
)

// Modality is a kind of microscope.
type Modality uint8

// The modalities.
const (
	Widefield Modality = iota + 1
	// Confocal multiplies the excitation PSF by the emission PSF as seen through
	// the pinhole.
	Confocal
	// LightSheet multiplies the emission PSF by a Gaussian sheet along Z.
	LightSheet
)

// Optics describes a fluorescence microscope. Lengths are in micrometres.
type Optics struct {
	// Model is [GibsonLanni] by default, and Modality [Widefield].
	Model    Model
	Modality Modality
	// NA is the objective's numerical aperture, Wavelength that of the emission in
	// a vacuum (0.52 for green), and ImmersionIndex the refractive index in front of
	// the objective. All three are required.
	NA, Wavelength, ImmersionIndex float64

	// SampleIndex is the sample's refractive index; zero means the immersion's.
	// Depth is the distance of the imaged region from the coverslip. Both are for
	// [GibsonLanni] only.
	SampleIndex, Depth float64
	// TowardsCoverslip says that later planes of the stack are nearer the coverslip.
	// By default they are deeper in the sample. It matters only with a Depth.
	TowardsCoverslip bool

	// Excitation is the wavelength of a [Confocal] microscope's laser; zero means
	// 0.92 of Wavelength. Pinhole is a diameter in Airy units, of 1.22 Wavelength/NA;
	// zero means 1.
	Excitation, Pinhole float64
	// SheetThickness is the full width at half maximum of a [LightSheet], which
	// requires it.
	SheetThickness float64
	_              [0]func()
}

// PSF computes the point spread function on a grid with the given voxel size.
// Each value is the mean over a camera pixel, the sum is 1, and the focus is at
// voxel shape/2.
//
// An axis of shape that is zero is chosen automatically, and is odd. For a 2-D
// image pass a shape with Z = 1; spacing.Z may then be zero.
func (o Optics) PSF(ctx context.Context, spacing volume.Vec, shape volume.Shape) (*volume.Volume[float32], error) {
	if ctx == nil {
		return nil, engine.Invalidf("the context is nil")
	}
	o.Model, o.Modality = cmp.Or(o.Model, GibsonLanni), cmp.Or(o.Modality, Widefield)
	if err := o.validate(); err != nil {
		return nil, err
	}
	o.SampleIndex = cmp.Or(o.SampleIndex, o.ImmersionIndex)
	o.Excitation, o.Pinhole = cmp.Or(o.Excitation, 0.92*o.Wavelength), cmp.Or(o.Pinhole, 1)
	size, err := o.largestShape(spacing, shape)
	if err != nil {
		return nil, err
	}
	psf, err := engine.NewVolume[float32](volume.Info{Shape: size, Spacing: spacing})
	if err != nil {
		return nil, err
	}
	if err := o.render(ctx, psf); err != nil {
		return nil, err
	}
	negligible := 0.01 // of the long tails of diffraction
	if o.Model == Gaussian {
		negligible = 1e-4
	}
	psf = trim(psf, [3]bool{shape.Z == 0, shape.Y == 0, shape.X == 0}, negligible)
	return psf, normalise(psf.Data)
}

func (o Optics) validate() error {
	within := func(v, least, most float64) bool { return v >= least && v <= most }
	switch {
	case o.Model > Gaussian:
		return engine.Invalidf("unknown PSF model %d", o.Model)
	case o.Modality > LightSheet:
		return engine.Invalidf("unknown modality %d", o.Modality)
	case !within(o.ImmersionIndex, 1, 3):
		return engine.Invalidf("the immersion index is %g; it is 1 for air, 1.33 for water and about 1.515 for oil", o.ImmersionIndex)
	case !(o.NA >= 0.01 && o.NA < o.ImmersionIndex):
		return engine.Invalidf("the NA is %g; it must be at least 0.01, and below the immersion index, %g", o.NA, o.ImmersionIndex)
	case !within(o.Wavelength, 0.1, 20):
		return engine.Invalidf("the wavelength is %g µm; it must be from 0.1 to 20 µm", o.Wavelength)
	case o.SampleIndex != 0 && !within(o.SampleIndex, 1, 3):
		return engine.Invalidf("the sample index is %g; it must be from 1 to 3", o.SampleIndex)
	case !within(o.Depth, 0, 1e4):
		return engine.Invalidf("the depth is %g µm; it must be from 0 to 10000 µm", o.Depth)
	case o.Model != GibsonLanni && (o.Depth != 0 || o.SampleIndex != 0 && o.SampleIndex != o.ImmersionIndex):
		return engine.Invalidf("only the Gibson-Lanni model takes a depth or a sample index")
	case o.Modality != Confocal && (o.Excitation != 0 || o.Pinhole != 0):
		return engine.Invalidf("only the confocal modality takes an excitation wavelength or a pinhole")
	case o.Excitation != 0 && !within(o.Excitation, 0.1, 20):
		return engine.Invalidf("the excitation wavelength is %g µm; it must be from 0.1 to 20 µm", o.Excitation)
	case o.Pinhole != 0 && !within(o.Pinhole, 0.01, 20):
		return engine.Invalidf("the pinhole is %g Airy units; it must be from 0.01 to 20", o.Pinhole)
	case o.Modality != LightSheet && o.SheetThickness != 0:
		return engine.Invalidf("only the light-sheet modality takes a sheet thickness")
	case o.Modality == LightSheet && !within(o.SheetThickness, 0.01, 1e4):
		return engine.Invalidf("the sheet thickness is %g µm; a light sheet needs one from 0.01 to 10000 µm", o.SheetThickness)
	}
	return nil
}

// widths returns the full widths at half maximum without aberration.
func (o Optics) widths(wavelength float64) (lateral, axial float64) {
	n, na := o.SampleIndex, min(o.NA, o.SampleIndex)
	axial = 0.886 * wavelength / (n - math.Sqrt(n*n-na*na))
	if o.Model == BornWolf {
		axial = 1.772 * n * wavelength / (na * na)
	}
	return 0.514 * wavelength / na, axial
}

// aberrationLength is about how far a mismatch of indexes smears the focus.
func (o Optics) aberrationLength() float64 {
	return 2 * o.Depth * math.Abs(o.ImmersionIndex-o.SampleIndex) / o.SampleIndex
}

// largestShape fills in the automatic axes, generously: a widefield PSF has as
// much light in a distant plane as in the focal one.
func (o Optics) largestShape(spacing volume.Vec, shape volume.Shape) (volume.Shape, error) {
	const lateralWidths, axialWidths, leastWidths = 72, 28, 3
	// A voxel this many times the focus, or this fraction of it, is in the wrong unit.
	const coarsest, finest = 100, 1000
	lateral, axial := o.widths(o.Wavelength)
	width := [3]float64{axial, lateral, lateral}
	reach := [3]float64{axialWidths*axial + o.aberrationLength(), lateralWidths * lateral, lateralWidths * lateral}
	usualRadius := [3]float64{64, 128, 128}
	size := engine.Axes(shape)
	for axis, step := range engine.VecAxes(spacing) {
		name := engine.AxisNames[axis]
		switch {
		case size[axis] < 0:
			return shape, engine.Invalidf("the PSF's shape, %v, is negative", shape)
		case axis == engine.Z && size[axis] == 1:
		case step == 0:
			return shape, engine.Invalidf("the voxel size along %s is unknown", name)
		case !(step <= coarsest*width[axis] && step >= width[axis]/finest):
			return shape, engine.Invalidf("a voxel size of %g µm along %s does not suit a focus %.3g µm wide: check its unit", step, name, width[axis])
		case size[axis] == 0:
			radius := max(min(reach[axis]/step, usualRadius[axis]), leastWidths*width[axis]/step)
			size[axis] = 2*int(math.Ceil(radius)) + 1
		}
	}
	shape = engine.ShapeOf(size)
	if err := (volume.Info{Shape: shape, Type: volume.Float32, Spacing: spacing}).Validate(); err != nil {
		return shape, err
	}
	if shape.Len() > mostPSFVoxels {
		return shape, engine.Invalidf("a PSF of shape %v has more than %d voxels", shape, mostPSFVoxels)
	}
	return shape, nil
}
