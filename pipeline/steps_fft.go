package pipeline

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/fft"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/internal/varying"
	"github.com/voxcl/voxcl/volume"
)

func fftSteps() []step.Step {
	return []step.Step{
		{
			Name: "convolve-varying", Summary: "Convolve with a kernel that changes across the image", Example: "--kernel mosaic.tif --grid 1,3,3",
			Help: `The kernel image is a mosaic of equal cells, one for each block of the input. Each
cell's result counts fully at the centre of its block, and is blended linearly
with its neighbours' in between. NaN is refused. The result is float32.`,
			Define: convolveVaryingStep,
		},
		{
			Name: "match", Summary: "Score how well each place matches a template", Example: "--template bead.tif",
			Help: `The score is normalised cross-correlation, from -1 to 1, with the template's
voxel K/2 at each voxel. Flat places score 0. NaN is refused.`,
			Define: matchStep,
		},
		{
			Name: "spectrum", Summary: "Show the magnitude of the Fourier transform",
			Help: `Frequency 0 is at index N/2 along each transformed axis, and the voxel size there
is dropped. NaN is refused. The result is float32.`,
			Define: spectrumStep,
		},
	}
}

func declareMethod(p *step.Params) *filter.Method {
	return step.Enum(p, "method", "auto", "how to compute; fft refuses NaN", filter.Auto, filter.Direct, filter.FFT)
}

func convolveVaryingStep(p *step.Params) step.Build {
	load := declareKernel(p)
	grid := p.Counts("grid", step.Required, "the number of cells along each axis")
	edge, fill := p.Edge(volume.Reflect)
	adjoint := p.Bool("adjoint", "apply the transpose instead")
	return func(in *step.Input) (compute.Op, error) {
		mosaic, err := load(in)
		if err != nil {
			return nil, err
		}
		kernels, err := varying.Cells(in.Context, mosaic, *grid)
		return filter.ConvolveVarying{Kernels: kernels, Grid: *grid, Edge: *edge, Fill: *fill, Adjoint: *adjoint}, err
	}
}

func matchStep(p *step.Params) step.Build {
	image := p.Image("template", step.Required, "what to look for, with one channel or as many as the input")
	edge, fill := p.Edge(volume.Reflect)
	method := declareMethod(p)
	return func(in *step.Input) (compute.Op, error) {
		template, err := compute.Run[float32](in.Context, in.Device, *image, compute.Chain())
		return filter.MatchTemplate{Template: template, Edge: *edge, Fill: *fill, Method: *method}, err
	}
}

func spectrumStep(p *step.Params) step.Build {
	planes := p.Bool("planes", "transform each plane alone")
	return func(*step.Input) (compute.Op, error) {
		if *planes {
			return fft.Spectrum{Axes: volume.Y | volume.X}, nil
		}
		return fft.Spectrum{}, nil
	}
}
