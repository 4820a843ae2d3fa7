package filter

import (
	"cmp"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/pointwise"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// MatchTemplate is normalised cross-correlation: Pearson's coefficient, from −1 to 1,
// between a template and the window that has its voxel K/2 at each voxel.
//
// A window whose standard deviation is below 1e-6 of the image's range counts as flat,
// and gives 0. Above that, the error is about 1e-7 times the range over the deviation.
// The range includes a fill value. NaN and infinite samples are refused.
type MatchTemplate struct {
	Template *volume.Volume[float32]
	Edge     volume.Edge
	Fill     float64
	Method   Method
	_        [0]func()
}

const (
	matchName = "match template"
	flatness  = 1e-6
)

// Definition implements compute.Op.
func (m MatchTemplate) Definition() engine.Definition { return engine.Define(matchName, m.build) }

func (m MatchTemplate) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	template, err := standardised(m.Template)
	if err != nil {
		return nil, err
	}
	w, err := window.New(template.Shape, volume.Shape{}, m.Edge, m.Fill)
	if err != nil {
		return nil, err
	}
	if in, err = rescaled(in, w); err != nil {
		return nil, err
	}
	w.Fill = 0
	products, err := Convolve{Kernel: template, Edge: w.Edge, Method: m.Method}.stage(d, matchName, in, false)
	if err != nil {
		return nil, err
	}
	moments := in
	for axis := range w.Size {
		if w.Size[axis] > 1 {
			moments = pooledMoments(moments, w, axis)
		}
	}
	return &engine.Stage{Name: matchName, Info: products.Info, Inputs: []*engine.Stage{moments, products}, Run: normalise}, nil
}

// standardised returns the weights that give a window's covariance with a template,
// divided by the template's standard deviation.
func standardised(template *volume.Volume[float32]) (*volume.Volume[float32], error) {
	if err := spectral.CheckKernel(template); err != nil {
		return nil, err
	}
	if slices.Min(template.Data) == slices.Max(template.Data) {
		return nil, engine.Invalidf("the template is flat, so there is nothing to match")
	}
	var mean, squares float64
	count := float64(len(template.Data))
	for _, v := range template.Data {
		mean += float64(v) / count
	}
	for _, v := range template.Data {
		squares += (float64(v) - mean) * (float64(v) - mean)
	}
	weights := make([]float32, len(template.Data))
	for i, v := range template.Data {
		weights[i] = float32((float64(v) - mean) / math.Sqrt(squares*count))
	}
	return &volume.Volume[float32]{Shape: template.Shape, Data: weights}, nil
}

func launchEach(x *engine.Exec, kernel string, out engine.Tile, args ...engine.Arg) error {
	return x.Launch(engine.NewProgram("template.cl"), kernel, engine.Line(out.Shape().Len(), min(x.MaxGroup, 256)), append([]engine.Arg{out}, args...)...)
}

// rescaled gives an image a range of 1, and moves to 0 the fill value if there is one, or
// else the mean. That changes no coefficient, and keeps an offset from costing digits.
func rescaled(in *engine.Stage, w window.Window) (*engine.Stage, error) {
	if fill := float64(float32(usedFill(w))); math.IsNaN(fill) || math.IsInf(fill, 0) {
		return nil, engine.Invalidf("the fill value, %v, is not a finite float32", w.Fill)
	}
	if err := engine.RequireReal(in); err != nil {
		return nil, err
	}
	var k pointwise.Constants
	var scaling reduce.Scaling
	stage := offsetAndScale.Stage(matchName, &k, in)
	if !reduce.FitsFloat32(in.Info.Type) {
		stage = scaling.Stage(matchName, in)
	}
	stage.Prepare = func(job *engine.Job) error {
		if err := job.Hold(in); err != nil {
			return err
		}
		summary, err := reduce.Summarize(job, in)
		centre := summary.Mean()
		if w.Edge == volume.Constant {
			centre = w.Fill
		}
		span := max(summary.Max, centre) - min(summary.Min, centre)
		if err == nil && summary.NonFinite == 0 && !(span <= math.MaxFloat64) {
			return engine.Invalidf("the samples, %g to %g, are too large to match", summary.Min, summary.Max)
		}
		k = pointwise.Constants{float32(centre), float32(1 / max(span, 1e-37))}
		if span > 0 {
			scaling = reduce.Scaling{Centre: centre, Scale: min(1/span, math.MaxFloat64)}
		}
		return cmp.Or(err, summary.Refusal())
	}
	return stage, nil
}

var offsetAndScale = pointwise.Formula{OpenCL: "(a - k.x) * k.y", Go: func(a, _, _ []float32, k pointwise.Constants) {
	for i, v := range a {
		a[i] = (v - k[0]) * k[1]
	}
}}

// pooledMoments returns the stage of the windows' means and variances, as the parts of
// complex64, taken along one more axis. Zero fills a constant edge.
func pooledMoments(in *engine.Stage, w window.Window, axis int) *engine.Stage {
	taps, before := w.Size[axis], w.Before[axis]
	stage := &engine.Stage{Name: matchName, Info: in.Info, Inputs: []*engine.Stage{in}}
	stage.Info.Type = volume.Complex64
	stage.Need = func(out volume.Box, _ int) volume.Box {
		lo, hi := engine.Axes(out.Min), engine.Axes(out.Max)
		lo[axis], hi[axis] = lo[axis]-before, hi[axis]-before+taps-1
		reach := engine.Reach(engine.BoxOf(lo, hi), in.Info.Shape, w.Edge)
		lo[axis], hi[axis] = engine.Axes(reach.Min)[axis], engine.Axes(reach.Max)[axis]
		return engine.BoxOf(lo, hi)
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		shape, src := out.Shape(), in[0]
		p := pooling{
			parts: src.Type.Size() / 4, inner: [3]int{shape.Y * shape.X, shape.X, 1}[axis],
			length: engine.Axes(shape)[axis], srcLength: engine.Axes(src.Shape())[axis],
			first: engine.Axes(out.Box.Min.Sub(src.Box.Min))[axis] - before, taps: taps, edge: w.Edge,
		}
		if x.Go {
			dst, samples := engine.Samples[complex64](out.Buffer), engine.Samples[float32](src.Buffer)
			return x.Parallel(shape.Len(), func(first, end int) { p.run(dst, samples, first, end) })
		}
		return launchEach(x, "pool_moments", out, src, engine.Int(p.parts-1), engine.Int(shape.Len()), engine.Int(p.inner),
			engine.Int(p.length), engine.Int(p.srcLength), engine.Int(p.first), engine.Int(taps), engine.Int(w.Edge))
	}
	return stage
}

// pooling holds the arguments of the kernel pool_moments. A sample of its input has 1 or 2 parts.
type pooling struct {
	parts, inner, length, srcLength, first, taps int
	edge                                         volume.Edge
}

func (p pooling) run(dst []complex64, src []float32, first, end int) {
	means := make([]float32, p.taps)
	for i := first; i < end; i++ {
		start, line := i/p.inner%p.length+p.first, i/p.inner/p.length*p.srcLength*p.inner+i%p.inner
		var mean, variance float32
		for tap := range means {
			means[tap] = 0
			if at := engine.EdgeIndex(start+tap, p.srcLength, p.edge); at >= 0 {
				at = (line + at*p.inner) * p.parts
				if means[tap] = src[at]; p.parts == 2 {
					variance += src[at+1]
				}
			}
			mean += means[tap] - means[0]
		}
		mean /= float32(p.taps)
		for _, v := range means {
			variance += (v - means[0] - mean) * (v - means[0] - mean)
		}
		dst[i] = complex(means[0]+mean, variance/float32(p.taps))
	}
}

func normalise(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
	if !x.Go {
		return launchEach(x, "normalise", out, in[1], in[0], engine.Int(out.Shape().Len()), engine.Float(flatness))
	}
	dst, moments, products := engine.Samples[float32](out.Buffer), engine.Samples[complex64](in[0].Buffer), engine.Samples[float32](in[1].Buffer)
	return x.Parallel(out.Shape().Len(), func(first, end int) {
		for i := first; i < end; i++ {
			dst[i] = 0
			if deviation := float32(math.Sqrt(float64(imag(moments[i])))); deviation > flatness {
				dst[i] = min(max(products[i]/deviation, -1), 1)
			}
		}
	})
}
