package deconv

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// imaging is a microscope's blur, fitted to one image.
type imaging interface {
	psfShape() volume.Shape
	layout(tile volume.Box) layout
	// scratch lists what the blur of a tile takes, with or without its weights.
	scratch(traits engine.Traits, tile volume.Box, weighted bool) []int64
	on(x *engine.Exec, tile volume.Box) (blur, error)
}

func newImaging(o RichardsonLucy, image volume.Info) (_ imaging, notes []string, err error) {
	if o.PSFs != nil {
		return newVarying(o.PSFs, o.Grid, image)
	}
	m, notes, err := newUniform(o.PSF, o.Border, image)
	if err == nil && o.Method == WienerButterworth {
		m.sharpen = newButterworth(m.psf.Volume, o.Alpha, o.Beta)
	}
	return m, notes, err
}

// blur applies the imaging to a volume on a tile's grid, which it holds.
type blur interface {
	// begin takes the volume that a step makes.
	begin(step spectral.Step) error
	// project blurs the volume, passes its observed planes through ratio, applies the
	// adjoint, and passes all through update. With keep, it takes what that returns.
	project(ratio, update spectral.Step, keep bool) error
	// weights returns Bertero's weights. It may disturb the volume.
	weights() (weightTable, error)
}

// uniformImaging is the blur of one PSF.
type uniformImaging struct {
	psf    spectral.Kernel
	border Border
	image  volume.Shape
	// sharpen, if set, takes the adjoint's place.
	sharpen *wienerFilter
}

func newUniform(psf *volume.Volume[float32], border Border, image volume.Info) (*uniformImaging, []string, error) {
	psf, notes, err := fitPSF(psf, image)
	if err != nil {
		return nil, nil, err
	}
	return &uniformImaging{psf: spectral.NewKernel(psf), border: border, image: image.Shape}, notes, nil
}

func (m *uniformImaging) psfShape() volume.Shape { return m.psf.Shape }

func (m *uniformImaging) layout(tile volume.Box) layout {
	return m.border.layout(tile, m.image, m.psf.Shape)
}

func (m *uniformImaging) scratch(traits engine.Traits, tile volume.Box, weighted bool) []int64 {
	l := m.layout(tile)
	grid := spectral.NewGrid(traits, l.grid)
	sizes := append(grid.Scratch(), grid.SpectrumBytes(), grid.SpectrumBytes(), m.psf.Info().Bytes())
	if m.sharpen != nil {
		sizes = append(sizes, grid.SpectrumBytes())
	}
	if weighted {
		sizes = append(sizes, engine.SizeOf(l.weightTable(m.psf.Shape).shape(l.grid).Box(), volume.Float32))
	}
	return sizes
}

func (m *uniformImaging) on(x *engine.Exec, tile volume.Box) (_ blur, err error) {
	l := m.layout(tile)
	u := &uniformBlur{optics: m, layout: l, x: x, fft: spectral.NewGrid(x.Traits, l.grid)}
	u.passes = u.fft.On(x)
	u.otf, err = u.passes.Spectrum(m.psf)
	if u.back = u.otf; err == nil && m.sharpen != nil {
		u.back, err = x.Constant(fmt.Sprint("deconv filter ", l.grid, *m.sharpen, m.psf.Key()), u.fft.SpectrumBytes(), func(filter *engine.Buffer) error {
			return m.sharpen.apply(x, u.fft, filter, u.otf)
		})
	}
	if err == nil {
		u.spectrum, err = x.Alloc(u.fft.SpectrumBytes())
	}
	return u, err
}

// uniformBlur holds its volume transformed along x. An iteration is eight passes,
// and half of them skip the planes that hold no data.
type uniformBlur struct {
	layout
	optics *uniformImaging
	x      *engine.Exec
	fft    spectral.Grid
	passes *spectral.Convolver
	// The adjoint multiplies by back's conjugate.
	spectrum, otf, back *engine.Buffer
}

func (u *uniformBlur) begin(step spectral.Step) error {
	return u.passes.Forward(u.spectrum, u.fft.Planes(), step)
}

func (u *uniformBlur) project(ratio, update spectral.Step, keep bool) error {
	all, seen := u.fft.Planes(), planesOf(u.observed)
	if u.optics.sharpen != nil {
		seen = all // the ratio outside may be 1
	}
	if err := u.passes.Filter(u.spectrum, spectral.Product{Spectrum: u.otf, In: all, Out: seen}); err != nil {
		return err
	}
	if err := u.passes.Through(u.spectrum, seen, ratio); err != nil {
		return err
	}
	if err := u.passes.Filter(u.spectrum, spectral.Product{Spectrum: u.back, Conjugate: true, In: seen, Out: all}); err != nil {
		return err
	}
	if keep {
		return u.passes.Through(u.spectrum, all, update)
	}
	return u.passes.Inverse(u.spectrum, all, update)
}

func (u *uniformBlur) weights() (table weightTable, err error) {
	table = u.weightTable(u.optics.psf.Shape)
	bytes := engine.SizeOf(table.shape(u.grid).Box(), volume.Float32)
	table.Buffer, err = u.x.Constant(fmt.Sprint("deconv weights ", u.grid, u.placed, u.optics.psf.Key()), bytes, func(dst *engine.Buffer) error {
		weights, err := u.berteroWeights(u.x, u.optics.psf.Volume, table)
		if err != nil {
			return err
		}
		return u.x.Write(dst, engine.AsBytes(weights))
	})
	return table, err
}
