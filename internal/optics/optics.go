// Package optics declares the parameters that describe a microscope, which the
// deconvolve step and the psf command share.
package optics

import (
	"strings"

	"github.com/voxcl/voxcl/deconv"
	"github.com/voxcl/voxcl/internal/step"
)

// Params are the declared parameters.
type Params struct {
	all   *step.Params
	names []string
	read  func() deconv.Optics
}

// Declare adds the parameters to p.
func Declare(p *step.Params) *Params {
	first := len(p.List)
	na := p.Float("na", "", "numerical aperture of the objective")
	wavelength := p.Length("wavelength", "", "emission wavelength, such as 520nm")
	immersion := p.Float("immersion-index", "", "refractive index of the immersion: 1 for air, 1.33 for water, about 1.515 for oil")
	model := step.Enum(p, "model", deconv.GibsonLanni.String(), "PSF model", deconv.GibsonLanni, deconv.BornWolf, deconv.Gaussian)
	modality := step.Enum(p, "modality", deconv.Widefield.String(), "kind of microscope", deconv.Widefield, deconv.Confocal, deconv.LightSheet)
	sample := p.Float("sample-index", "", "refractive index of the sample; by default the immersion's")
	depth := p.Length("depth", "", "distance of the imaged region from the coverslip, such as 10um")
	towards := p.Bool("towards-coverslip", "later planes are nearer the coverslip, not deeper in the sample")
	excitation := p.Length("excitation", "", "confocal: laser wavelength; by default 0.92 of the emission")
	pinhole := p.Float("pinhole", "", "confocal: pinhole diameter in Airy units; by default 1")
	sheet := p.Length("sheet-thickness", "", "light sheet: full width at half maximum of the sheet")
	params := &Params{all: p, read: func() deconv.Optics {
		return deconv.Optics{
			Model: *model, Modality: *modality, NA: *na, Wavelength: *wavelength, ImmersionIndex: *immersion,
			SampleIndex: *sample, Depth: *depth, TowardsCoverslip: *towards,
			Excitation: *excitation, Pinhole: *pinhole, SheetThickness: *sheet,
		}
	}}
	for _, param := range p.List[first:] {
		params.names = append(params.names, param.Name)
	}
	return params
}

// Given returns the name of a parameter that the user set, or "" if there is none.
func (p *Params) Given() string {
	for _, name := range p.names {
		if p.all.Given(name) {
			return name
		}
	}
	return ""
}

// Optics returns the microscope, or an error that names the missing parameters.
func (p *Params) Optics() (deconv.Optics, error) {
	o, required := p.read(), []string{"na", "wavelength", "immersion-index"}
	if o.Modality == deconv.LightSheet {
		required = append(required, "sheet-thickness")
	}
	var missing []string
	for _, name := range required {
		if !p.all.Given(name) {
			missing = append(missing, "--"+name)
		}
	}
	switch {
	case missing != nil:
		return o, step.Invalidf("computing a PSF needs %s", strings.Join(missing, ", "))
	case o.Wavelength >= 100:
		return o, step.Invalidf("--wavelength is %g µm: for nanometres, write %[1]gnm", o.Wavelength)
	}
	return o, nil
}

// Doubt warns of a parameter that was given to no effect, or is "".
func (p *Params) Doubt() string {
	if p.read().Depth > 0 && !p.all.Given("sample-index") {
		return "--depth has no effect without --sample-index"
	}
	return ""
}
