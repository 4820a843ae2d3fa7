package pipeline

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

func filterSteps() []step.Step {
	return []step.Step{
		{
			Name: "gaussian", Summary: "Blur with a Gaussian, or take its derivatives", Example: "--sigma 0.2um",
			Help:   "A sigma of 0 leaves an axis alone. The result is float32.",
			Define: gaussianStep,
		},
		windowStep("mean", "Average each window", "The result is float32.", func(size volume.Shape, f filterParams) compute.Op {
			return filter.Mean{Size: size, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride}
		}),
		windowStep("median", "Take the median of each window", keepsType+" An even window gives the upper of its two middle samples.",
			func(size volume.Shape, f filterParams) compute.Op {
				return filter.Median{Size: size, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride}
			}),
		windowStep("min", "Take the least sample of each window", keepsType, func(size volume.Shape, f filterParams) compute.Op {
			return filter.Min{Size: size, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride}
		}),
		windowStep("max", "Take the greatest sample of each window", keepsType, func(size volume.Shape, f filterParams) compute.Op {
			return filter.Max{Size: size, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride}
		}),
		{Name: "rank", Summary: "Take one element of each sorted window", Help: keepsType, Example: "--size 3 --rank 5", Define: rankStep},
		{Name: "percentile", Summary: "Take a percentile of each window", Help: keepsType, Example: "--size 1,9,9 --percent 10", Define: percentileStep},
		{Name: "convolve", Summary: "Convolve with a kernel", Help: kernelHelp, Example: "--kernel kernel.tif", Define: convolveStep},
		{Name: "correlate", Summary: "Correlate with a kernel", Help: kernelHelp, Example: "--kernel kernel.tif", Define: correlateStep},
		{
			Name: "separable", Summary: "Convolve with a list of weights along each axis", Example: "--y 1,2,1 --x 1,0,-1",
			Help:   "An axis without weights is left alone. The result is float32.",
			Define: separableStep,
		},
	}
}

const (
	keepsType  = "The result has the input's type, and is exact."
	kernelHelp = `The kernel is used as it is, not normalised. Along an axis of length K its centre
is at index K/2. The result is float32.`
	sizeHelp = "the window's size"
)

// filterParams are those that all filters have.
type filterParams struct {
	edge   *volume.Edge
	fill   *float64
	stride *volume.Shape
}

func declareFilter(p *step.Params) (f filterParams) {
	f.edge, f.fill = p.Edge(volume.Reflect)
	f.stride = p.Counts("stride", "1", "keep every n-th voxel of the result")
	return f
}

func gaussianStep(p *step.Params) step.Build {
	sigma := p.Voxels("sigma", step.Required, "the standard deviation")
	order := p.Indexes("order", "0", "the derivative to take along each axis, per voxel")
	truncate := p.Float("truncate", "4", "where the kernel ends, in standard deviations")
	f := declareFilter(p)
	return func(*step.Input) (compute.Op, error) {
		if *truncate <= 0 {
			return nil, step.Invalidf("--truncate is %v, and must be above 0", *truncate)
		}
		return filter.Gaussian{Sigma: *sigma, Order: *order, Truncate: *truncate, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride}, nil
	}
}

func windowStep(name, summary, help string, op func(size volume.Shape, f filterParams) compute.Op) step.Step {
	return step.Step{Name: name, Summary: summary, Help: help, Example: "--size 1,3,3", Define: func(p *step.Params) step.Build {
		size, f := p.Window("size", step.Required, sizeHelp), declareFilter(p)
		return func(*step.Input) (compute.Op, error) { return op(*size, f), nil }
	}}
}

func rankStep(p *step.Params) step.Build {
	size := p.Window("size", step.Required, sizeHelp)
	rank := p.Int("rank", step.Required, "the element, from 0 for the least or from -1 for the greatest")
	f := declareFilter(p)
	return func(*step.Input) (compute.Op, error) {
		return filter.Rank{Size: *size, Rank: *rank, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride}, nil
	}
}

func percentileStep(p *step.Params) step.Build {
	size := p.Window("size", step.Required, sizeHelp)
	percent := p.Float("percent", step.Required, "the percentile, from 0 to 100")
	f := declareFilter(p)
	return func(*step.Input) (compute.Op, error) {
		return filter.Percentile{Size: *size, Percent: *percent, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride}, nil
	}
}

func declareKernel(p *step.Params) func(in *step.Input) (*volume.Volume[float32], error) {
	image := p.Image("kernel", step.Required, "the weights, with one channel or as many as the input")
	return func(in *step.Input) (*volume.Volume[float32], error) {
		return compute.Run[float32](in.Context, in.Device, *image, compute.Chain())
	}
}

func convolveStep(p *step.Params) step.Build {
	load, f, method := declareKernel(p), declareFilter(p), declareMethod(p)
	terms := p.Int("terms", "", "approximate the kernel by a sum of this many separable ones")
	return func(in *step.Input) (compute.Op, error) {
		if *terms != 0 && (*f.fill != 0 || *method != filter.Auto) {
			return nil, step.Invalidf("--terms goes with neither --fill nor --method")
		}
		kernel, err := load(in)
		if *terms != 0 {
			return filter.ConvolveLowRank{Kernel: kernel, Terms: *terms, Edge: *f.edge, Stride: *f.stride}, err
		}
		return filter.Convolve{Kernel: kernel, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride, Method: *method}, err
	}
}

func correlateStep(p *step.Params) step.Build {
	load, f, method := declareKernel(p), declareFilter(p), declareMethod(p)
	return func(in *step.Input) (compute.Op, error) {
		kernel, err := load(in)
		return filter.Correlate{Kernel: kernel, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride, Method: *method}, err
	}
}

func separableStep(p *step.Params) step.Build {
	z := p.Numbers("z", "", "the weights along z", 0)
	y := p.Numbers("y", "", "the weights along y", 0)
	x := p.Numbers("x", "", "the weights along x", 0)
	correlate := p.Bool("correlate", "correlate: do not mirror the weights")
	f := declareFilter(p)
	return func(*step.Input) (compute.Op, error) {
		switch {
		case *z == nil && *y == nil && *x == nil:
			return nil, step.Invalidf("one of --z, --y and --x is needed")
		case *correlate:
			return filter.CorrelateSeparable{Z: *z, Y: *y, X: *x, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride}, nil
		}
		return filter.ConvolveSeparable{Z: *z, Y: *y, X: *x, Edge: *f.edge, Fill: *f.fill, Stride: *f.stride}, nil
	}
}
