package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/deconv"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optics"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/internal/varying"
	"github.com/voxcl/voxcl/volume"
)

func deconvSteps() []step.Step {
	return []step.Step{{
		Name:    "deconvolve",
		Summary: "Remove a microscope's blur",
		Help: `Give the optics (at least --na, --wavelength and --immersion-index), or the image
of a bead with --psf. A bead image is cleaned, centred and resampled to the
image's voxel size. For several channels give one wavelength each, as in
461nm,520nm, or a PSF file with as many channels, or repeat --psf.

The result is float32 and is not rescaled: its peaks are often many times the
input's, and may not fit the input's type.`,
		Example: "--na 1.45 --wavelength 461nm --immersion-index 1.512",
		Define:  defineDeconvolve,
	}}
}

func defineDeconvolve(p *step.Params) step.Build {
	const wiener = "wiener"
	methods := map[string]deconv.Method{}
	var names []string
	for m := deconv.HeavyBall; m <= deconv.WienerButterworth; m++ {
		methods[m.String()], names = m, append(names, m.String())
	}
	source := declarePSF(p)
	method := p.Choice("method", names[0], "solver", append(names, wiener)...)
	border := step.Enum(p, "border", deconv.Bertero.String(), "what is assumed outside the image", deconv.Bertero, deconv.Mirror, deconv.Periodic, deconv.Zero)
	alpha := p.Float("alpha", "", "regularisation; by default 0.001 for wiener and 0.05 for wiener-butterworth")
	firstIterative := len(p.List)
	beta := p.Float("beta", "", "wiener-butterworth: gain at the resolution limit; by default 0.1")
	iterations := p.Int("iterations", "", "number of steps; by default 30, or 100 for rl, 5 for wiener-butterworth, and at most 200 with a tolerance")
	tolerance := p.Float("tolerance", "", "stop once a step changes the image by less than this fraction, such as 0.01")
	start := step.Enum(p, "start", "", "first estimate; by default flat, or the data for wiener-butterworth", deconv.Flat, deconv.FromData)
	background := p.Float("background", "0", "level that is not light from the sample, such as the camera's offset")
	floor := p.Float("floor", "0", "lower bound on the result")
	tv := p.Float("tv", "0", "strength of total-variation regularisation, such as 0.002")
	saturation := p.Float("saturation", "", "leave samples of this value and above out of the fit")
	ignoreZeros := p.Bool("ignore-zeros", "leave samples that are zero out of the fit, and keep them zero")
	mask := p.Image("mask", "", "image that is zero at voxels to leave out of the fit")
	iterative := p.List[firstIterative:]

	return func(in *step.Input) (compute.Op, error) {
		err := cmp.Or(positive(p, "iterations", *iterations), positive(p, "alpha", *alpha), positive(p, "beta", *beta), positive(p, "saturation", *saturation))
		if err != nil {
			return nil, err
		}
		psfs, err := source.load(in)
		if err != nil {
			return nil, err
		}
		if *method == wiener {
			for _, param := range iterative {
				if p.Given(param.Name) {
					return nil, step.Invalidf("--method wiener takes one step, and has no use for --%s", param.Name)
				}
			}
			if len(psfs) > 1 {
				return nil, step.Invalidf("--method wiener has no use for --psf-grid")
			}
			if p.Given("border") && *border == deconv.Bertero {
				in.Notef("the wiener method has no Bertero borders, and mirrors the image instead")
			}
			return deconv.Wiener{PSF: psfs[0], Alpha: *alpha, Border: *border}, nil
		}
		op := deconv.RichardsonLucy{
			PSF: psfs[0], Method: methods[*method], Border: *border, Start: *start, Iterations: *iterations, Tolerance: *tolerance,
			Background: *background, Floor: *floor, TV: *tv, Saturation: *saturation, IgnoreZeros: *ignoreZeros, Mask: *mask,
			Alpha: *alpha, Beta: *beta,
		}
		if len(psfs) > 1 {
			op.PSF, op.PSFs, op.Grid = nil, psfs, *source.grid
		}
		return op, nil
	}
}

// psfSource is the parameters that say where a PSF comes from.
type psfSource struct {
	params  *step.Params
	optics  *optics.Params
	file    *volume.Reader
	spacing *volume.Vec
	raw     *bool
	grid    *volume.Shape
}

func declarePSF(p *step.Params) psfSource {
	return psfSource{
		params:  p,
		optics:  optics.Declare(p),
		file:    p.Image("psf", "", "image of a bead, or any other PSF, instead of the optics"),
		spacing: p.Spacing("psf-spacing", "", "voxel size of the PSF file, if it has none or a wrong one"),
		raw:     p.Bool("raw-psf", "only normalise the PSF file: do not clean, centre or resample it"),
		grid:    p.Counts("psf-grid", "", "cut the PSF file into this many equal cells, each with the PSF of that part of the image"),
	}
}

func (s psfSource) load(in *step.Input) ([]*volume.Volume[float32], error) {
	switch flag := s.optics.Given(); {
	case *s.file != nil && flag != "":
		return nil, step.Invalidf("--psf and --%s are two ways to give a PSF: choose one", flag)
	case *s.file != nil:
		return s.read(in)
	case flag == "":
		return nil, step.Invalidf("a PSF is needed: give --psf FILE, or --na, --wavelength and --immersion-index")
	}
	for _, name := range []string{"psf-spacing", "raw-psf", "psf-grid"} {
		if s.params.Given(name) {
			return nil, step.Invalidf("--%s needs --psf", name)
		}
	}
	microscope, err := s.optics.Optics()
	if err != nil {
		return nil, err
	}
	spacing, err := in.Spacing("computing a PSF")
	if err != nil {
		return nil, err
	}
	var shape volume.Shape
	if in.Info.Shape.Z == 1 {
		shape.Z = 1
	}
	psf, err := microscope.PSF(in.Context, spacing, shape)
	if err != nil {
		return nil, err
	}
	if shape.Z == 1 {
		spacing.Z = 0
	}
	in.Notef("computed a %v %v PSF of %v for %.4g nm and voxels of %s",
		microscope.Modality, microscope.Model, psf.Shape, 1000*microscope.Wavelength, describeVoxels(spacing))
	if doubt := s.optics.Doubt(); doubt != "" {
		in.Warn(doubt)
	}
	return []*volume.Volume[float32]{psf}, nil
}

func (s psfSource) read(in *step.Input) ([]*volume.Volume[float32], error) {
	whole, err := compute.Run[float32](in.Context, in.Device, *s.file, compute.Chain())
	if err != nil {
		return nil, fmt.Errorf("--psf: %w", err)
	}
	whole.Spacing = stackfile.Respace(whole.Spacing, *s.spacing)
	switch {
	case *s.raw && s.params.Given("psf-spacing"):
		return nil, step.Invalidf("--raw-psf is not resampled, so it has no use for --psf-spacing")
	case *s.raw:
		if spacingsDiffer(whole.Info(), in.Info) {
			in.Warn(fmt.Sprintf("the PSF's voxels are %s and the image's %s, and --raw-psf does not resample",
				describeVoxels(whole.Spacing), describeVoxels(in.Info.Spacing)))
		}
		whole.Spacing = volume.Vec{}
	case lacksSpacing(whole.Info(), in.Info.Shape):
		in.Notef("the PSF's voxel size is unknown, and was taken to be the image's; --psf-spacing sets it")
	case lacksSpacing(in.Info, whole.Shape):
		in.Notef("the image's voxel size is unknown, and was taken to be the PSF's; --spacing sets it")
	}
	psfs, err := varying.Cells(in.Context, whole, cmp.Or(*s.grid, volume.Cube(1)))
	for i := 0; i < len(psfs) && err == nil && !*s.raw; i++ {
		var notes []string
		cell := ""
		if len(psfs) > 1 {
			cell = fmt.Sprintf("cell %d: ", i)
		}
		if psfs[i], notes, err = deconv.CleanPSF(psfs[i]); err != nil {
			err = fmt.Errorf("--psf: %s%w; --raw-psf takes a file as it is", cell, err)
		}
		for _, note := range notes {
			if strings.Contains(note, "saturated") { // cleaning cannot mend that
				in.Warn(cell + note)
			} else {
				in.Note(cell + note)
			}
		}
	}
	return psfs, err
}

// lacksSpacing reports whether a voxel size is missing along an axis on which both
// the volume and another extend.
func lacksSpacing(info volume.Info, other volume.Shape) bool {
	for axis, size := range engine.VecAxes(info.Spacing) {
		if size == 0 && min(engine.Axes(info.Shape)[axis], engine.Axes(other)[axis]) > 1 {
			return true
		}
	}
	return false
}

// spacingsDiffer reports whether two known voxel sizes are over 1% apart, along an
// axis on which both volumes extend.
func spacingsDiffer(a, b volume.Info) bool {
	for axis, size := range engine.VecAxes(a.Spacing) {
		other := engine.VecAxes(b.Spacing)[axis]
		if min(size, other) > 0 && math.Abs(size/other-1) > 0.01 && min(engine.Axes(a.Shape)[axis], engine.Axes(b.Shape)[axis]) > 1 {
			return true
		}
	}
	return false
}

// describeVoxels lists the sizes that are known.
func describeVoxels(spacing volume.Vec) string {
	var sizes []string
	for _, size := range engine.VecAxes(spacing) {
		if size > 0 {
			sizes = append(sizes, fmt.Sprintf("%.4g", size))
		}
	}
	return strings.Join(sizes, "×") + " µm"
}
