package deconv

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// Wiener deconvolves in one linear step. With O the PSF's spectrum, it multiplies
// the image's by
//
//	(1 + Alpha) · conj(O) / (|O|² + Alpha)
//
// which keeps the mean. The result rings, and may be negative. Tiles overlap by three
// widths of the PSF, and the smaller Alpha is, the more their seams show.
type Wiener struct {
	PSF *volume.Volume[float32]
	// Alpha stands for the ratio of noise to signal power: less is sharper and
	// noisier. Zero means 0.001.
	Alpha float64
	// Border is [Mirror] by default. [Bertero] has no one-step form, and means Mirror too.
	Border Border
	_      [0]func()
}

// Definition implements compute.Op.
func (o Wiener) Definition() engine.Definition { return engine.Define(solverName, o.build) }

func (o Wiener) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	if err := cmp.Or(engine.RequireReal(in), o.Border.validate()); err != nil {
		return nil, err
	}
	if !(o.Alpha >= 0 && o.Alpha <= math.MaxFloat32) {
		return nil, engine.Invalidf("the alpha is %g; it must be finite and not negative", o.Alpha)
	}
	if o.Border == 0 || o.Border == Bertero {
		o.Border = Mirror
	}
	optics, notes, err := newUniform(o.PSF, o.Border, in.Info)
	if err != nil {
		return nil, err
	}
	data, err := engine.Convert(in, volume.Float32)
	if err != nil {
		return nil, err
	}
	tiles := overlap{widths: 3, psf: optics.psf.Shape, image: in.Info.Shape, border: o.Border} // the filter rings far
	filter := wienerFilter{alpha: cmp.Or(o.Alpha, 0.001)}
	return &engine.Stage{
		Name: solverName, Info: data.Info, Inputs: []*engine.Stage{data}, Approximate: true,
		Need: tiles.need, Expand: tiles.expand,
		Scratch: func(in []volume.Box, _ volume.Box) []int64 {
			return optics.scratch(d.Traits(), in[0], false)
		},
		Prepare: func(job *engine.Job) error {
			for _, note := range notes {
				job.Note(note)
			}
			if in.Info.Type.IsInteger() {
				return nil
			}
			if err := job.Hold(data); err != nil {
				return err
			}
			return reduce.RequireFinite(job, data)
		},
		Run: func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
			noteTiling(x, in[0].Box, out.Box)
			return o.run(x, optics, filter, in[0], out)
		},
	}, nil
}

func (o Wiener) run(x *engine.Exec, optics *uniformImaging, filter wienerFilter, in, out engine.Tile) error {
	l := optics.layout(in.Box)
	grid := spectral.NewGrid(x.Traits, l.grid)
	passes, all := grid.On(x), grid.Planes()
	gains, err := x.Constant(fmt.Sprint("deconv filter ", l.grid, filter, optics.psf.Key()), grid.SpectrumBytes(), func(dst *engine.Buffer) error {
		if err := passes.KernelSpectrum(dst, optics.psf.Volume); err != nil {
			return err
		}
		return filter.apply(x, grid, dst, dst)
	})
	if err != nil {
		return err
	}
	spectrum, err := x.Alloc(grid.SpectrumBytes())
	if err != nil {
		return err
	}
	edge, result := volume.Mirror, out.Box.Add(l.placed.Min.Sub(in.Box.Min))
	if o.Border == Zero {
		edge = volume.Constant
	}
	if err := passes.Forward(spectrum, all, spectral.Load(in, volume.Point{}.Sub(l.placed.Min), edge, 0)); err != nil {
		return err
	}
	if err := passes.Filter(spectrum, spectral.Product{Spectrum: gains, Conjugate: true, In: all, Out: planesOf(result)}); err != nil {
		return err
	}
	if err := passes.Inverse(spectrum, planesOf(result), spectral.Store(x, out, result.Min)); err != nil {
		return err
	}
	summary, err := reduce.SummarizeTile(x, out)
	if err == nil && summary.NonFinite > 0 {
		return errors.New("the result overflowed: scale the data down, or raise alpha")
	}
	return err
}

// wienerFilter is a Wiener filter with a gain of 1 at zero frequency, divided by
// sqrt(1 + steepness·q¹⁰), where q is the sum over the axes of (frequency·width)².
type wienerFilter struct {
	alpha, steepness float64
	widths           [3]float64
}

// newButterworth returns the filter whose gain falls to beta at the resolution limit
// along x, one cycle to the PSF's width.
func newButterworth(psf *volume.Volume[float32], alpha, beta float64) *wienerFilter {
	f := &wienerFilter{alpha: alpha, widths: halfWidths(psf)}
	projection := make([]float64, psf.Shape.X)
	for i, v := range psf.Data {
		projection[i%len(projection)] += float64(v)
	}
	var otf complex128
	for x, light := range projection {
		otf += cmplx.Rect(light, -2*math.Pi*float64(x)*min(1/f.widths[engine.X], 0.5))
	}
	size := cmplx.Abs(otf)
	gain := size / (size*size + alpha)
	f.steepness = min(max(gain*gain/(beta*beta)-1, 0), 1e30)
	return f
}

// apply stores the filter's conjugate. dst may be otf.
func (f wienerFilter) apply(x *engine.Exec, grid spectral.Grid, dst, otf *engine.Buffer) error {
	shape := grid.Shape
	var scale [3]float64
	for axis, n := range engine.Axes(shape) {
		scale[axis] = f.widths[axis] / float64(n)
	}
	if !x.Go {
		return x.Launch(helpers(), "wiener_filter", perVoxel(volume.Shape{Z: shape.Z, Y: shape.Y, X: shape.X/2 + 1}), dst, otf,
			engine.Int4(shape), engine.Int(grid.Pitch), engine.Float(f.alpha), engine.Float(f.steepness), float4(scale))
	}
	filter, source := engine.Samples[complex64](dst), engine.Samples[complex64](otf)
	return x.Parallel(shape.Z*shape.Y, func(first, end int) {
		for row := first; row < end; row++ {
			z, y := row/shape.Y, row%shape.Y
			fz, fy := float64(min(z, shape.Z-z))*scale[engine.Z], float64(min(y, shape.Y-y))*scale[engine.Y]
			for i, o := range source[row*grid.Pitch:][:shape.X/2+1] {
				fx := float64(i) * scale[engine.X]
				q := fz*fz + fy*fy + fx*fx
				q5 := q * q * q * q * q
				gain := float32((1 + f.alpha) / (float64(real(o)*real(o)+imag(o)*imag(o)) + f.alpha) / math.Sqrt(1+f.steepness*q5*q5))
				filter[row*grid.Pitch+i] = complex(real(o)*gain, imag(o)*gain)
			}
		}
	})
}
