package deconv

import (
	"cmp"
	"fmt"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// Method is a variant of the Richardson-Lucy iteration.
type Method uint8

// The methods.
const (
	// HeavyBall extrapolates from the last two estimates before each step, by
	// max(0, (k-1)/(k+2)) at step k from 0 (the scaled heavy ball of Wang and
	// Miller). Thirty steps do the work of a hundred plain ones.
	HeavyBall Method = iota + 1
	// Plain does not extrapolate.
	Plain
	// BiggsAndrews extrapolates by an amount that it measures from the last two
	// steps. It converges like HeavyBall, takes more time and memory, and depends
	// more on how the volume is tiled.
	BiggsAndrews
	// WienerButterworth replaces the adjoint by a sharpening filter (Guo and
	// others). It needs only a few steps, and diverges if Alpha and Beta do not suit
	// the data. With [Bertero] borders it takes the ratio outside the image to be 1,
	// and uses no weights.
	WienerButterworth
)

// Start is the first estimate.
type Start uint8

// The starts.
const (
	// Flat is the mean of the data, everywhere.
	Flat Start = iota + 1
	// FromData is the image itself.
	FromData
)

// RichardsonLucy deconvolves an image of photon counts by repeating
//
//	x ← x · Hᵀ( y / (Hx + Background) )
//
// where y is the image, H is convolution with the PSF, and Hᵀ its adjoint. Negative
// samples of y count as zero. The result is not negative, and its peaks are often
// many times the input's.
type RichardsonLucy struct {
	PSF *volume.Volume[float32]
	// PSFs stands in for PSF where the blur varies across the image. It has one PSF
	// for each of Grid equal cells, in Z, Y, X order. Each holds at its cell's centre,
	// and in between the blurred images are blended linearly. It needs [Bertero]
	// borders, and a Method other than [WienerButterworth].
	PSFs []*volume.Volume[float32]
	Grid volume.Shape

	// Method is [HeavyBall] by default, and Border [Bertero].
	Method Method
	Border Border
	// Start is [Flat] by default, or [FromData] for [WienerButterworth].
	Start Start

	// Iterations is the number of steps. Zero means 30, or 100 for [Plain] and 5 for
	// [WienerButterworth]. With a Tolerance it is an upper limit, and zero means 200.
	Iterations int
	// Tolerance stops the run once a step changes the estimate by less than this
	// fraction, in the Euclidean norm over the whole image. A tiled run first takes
	// all Iterations to find that step, so that every tile stops at it.
	Tolerance float64

	// Background is a level that the data hold besides blurred light, such as the
	// camera's offset. The result does not have it.
	Background float64
	// Floor is a lower bound on the estimate.
	Floor float64
	// TV is the strength of total-variation regularisation, which trades fine
	// texture for less noise. 0.002 is mild, and the most is 0.1.
	TV float64

	// Samples of Saturation and above are left out of the fit, and estimated from the
	// light around them. Zero means that none is.
	Saturation float64
	// IgnoreZeros leaves out samples that are zero, such as the empty corners of a
	// deskewed stack. They stay zero. Voxels that interpolation has blended with the
	// corners are still fitted, and cause ripples: a Mask can leave them out too.
	IgnoreZeros bool
	// Mask, of the image's shape, is zero at further voxels to leave out and estimate.
	Mask volume.Reader

	// Alpha is the regularisation of [WienerButterworth]'s Wiener filter, and Beta
	// its gain at the PSF's resolution limit. Zero means 0.05 and 0.1.
	Alpha, Beta float64
	_           [0]func()
}

const solverName = "deconvolve"

// Definition implements compute.Op.
func (o RichardsonLucy) Definition() engine.Definition { return engine.Define(solverName, o.build) }

func (o RichardsonLucy) validate() error {
	const mostIterations, mostTV = 1_000_000, 0.1
	for _, field := range []struct {
		name  string
		value float64
	}{{"tolerance", o.Tolerance}, {"background", o.Background}, {"floor", o.Floor}, {"TV strength", o.TV}, {"saturation level", o.Saturation}, {"alpha", o.Alpha}, {"beta", o.Beta}} {
		if !(field.value >= 0 && field.value <= math.MaxFloat32) {
			return engine.Invalidf("the %s is %g; it must be finite and not negative", field.name, field.value)
		}
	}
	switch {
	case o.Method > WienerButterworth:
		return engine.Invalidf("unknown method %d", o.Method)
	case o.Start > FromData:
		return engine.Invalidf("unknown start %d", o.Start)
	case o.Iterations < 0 || o.Iterations > mostIterations:
		return engine.Invalidf("the number of iterations is %d; it must be from 1 to %d", o.Iterations, mostIterations)
	case o.Tolerance >= 1:
		return engine.Invalidf("the tolerance is %g; it is a fraction, such as 0.01", o.Tolerance)
	case o.TV > mostTV:
		return engine.Invalidf("the TV strength is %g; above %g the iteration is unstable", o.TV, mostTV)
	case o.Method != WienerButterworth && (o.Alpha != 0 || o.Beta != 0):
		return engine.Invalidf("only the Wiener-Butterworth method takes alpha and beta")
	case o.PSF != nil && (o.PSFs != nil || o.Grid != volume.Shape{}):
		return engine.Invalidf("give one PSF or a grid of them, not both")
	case o.PSFs != nil && (o.Method == WienerButterworth || o.Border != Bertero):
		return engine.Invalidf("a grid of PSFs needs Bertero borders, and a method other than Wiener-Butterworth")
	}
	return o.Border.validate()
}

func (o RichardsonLucy) withDefaults() RichardsonLucy {
	iterations, start := 30, Flat
	switch o.Method {
	case Plain:
		iterations = 100
	case WienerButterworth:
		iterations, start = 5, FromData
	}
	if o.Tolerance > 0 {
		iterations = 200
	}
	o.Iterations, o.Start = cmp.Or(o.Iterations, iterations), cmp.Or(o.Start, start)
	o.Alpha, o.Beta = cmp.Or(o.Alpha, 0.05), cmp.Or(o.Beta, 0.1)
	return o
}

// solver is what the tiles of one run share.
type solver struct {
	op     RichardsonLucy
	image  volume.Info
	traits engine.Traits
	optics imaging
	notes  []string

	// These are set before any tile runs, from the whole image. level is its typical
	// intensity, eps the least that is divided by, and least the lowest point at
	// which a step is taken.
	level, eps, least float32
	// unseen is the value of a voxel that the image says next to nothing about.
	unseen float32
	// count is the number of steps to take. If whole is set, the image is solved in
	// one piece, which stops by itself.
	count int
	whole bool
}

func (o RichardsonLucy) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	o.Method, o.Border = cmp.Or(o.Method, HeavyBall), cmp.Or(o.Border, Bertero)
	if err := cmp.Or(engine.RequireReal(in), o.validate()); err != nil {
		return nil, err
	}
	s := &solver{op: o.withDefaults(), image: in.Info, traits: d.Traits()}
	data, err := engine.Convert(in, volume.Float32)
	if err != nil {
		return nil, err
	}
	if s.optics, s.notes, err = newImaging(s.op, in.Info); err != nil {
		return nil, err
	}
	fitted := data
	var mask *engine.Stage
	if o.Mask != nil {
		if mask, err = maskStage(o.Mask, in.Info.Shape); err != nil {
			return nil, err
		}
		if fitted = keepWhere(mask, data, float32(math.Inf(1))); o.IgnoreZeros {
			fitted = keepWhere(data, fitted, 0) // so that the data need not be kept for their zeros
		}
	}
	tiles := overlap{widths: 1, psf: s.optics.psfShape(), image: in.Info.Shape, border: o.Border}
	if o.Border != Bertero {
		tiles.widths = 2 // the others get a cut face more wrong
	}
	stage := &engine.Stage{
		Name: solverName, Info: data.Info, Inputs: []*engine.Stage{fitted}, Approximate: true,
		Need: tiles.need, Scratch: s.scratch, Run: s.run,
	}
	stage.Expand = func(box volume.Box) volume.Box {
		if s.whole {
			return s.image.Shape.Box()
		}
		return tiles.expand(box)
	}
	stage.Prepare = func(job *engine.Job) error {
		if err := refuseEmptyMask(job, mask); err != nil {
			return err
		}
		if err := s.survey(job, data); err != nil {
			return err
		}
		return s.chooseCount(job, *stage)
	}
	if o.IgnoreZeros {
		return keepWhere(fitted, stage, 0), nil
	}
	return stage, nil
}

// survey checks the data, and takes from them the scales that all tiles share.
func (s *solver) survey(job *engine.Job, data *engine.Stage) error {
	if s.op.Mask == nil { // otherwise the solver reads a masked copy
		if err := job.Hold(data); err != nil {
			return err
		}
	}
	summary, err := reduce.Summarize(job, data)
	if err = cmp.Or(err, summary.Refusal()); err != nil {
		return err
	}
	if s.op.IgnoreZeros && (summary.Min != 0 || summary.Max != 0) {
		// Empty corners would start dark, and the voxels beside them make up for it.
		if summary, err = reduce.Summarize(job, keepWhere(data, data, float32(math.Inf(1)))); err != nil {
			return err
		}
	}
	if s.op.Saturation > 0 && summary.Min >= s.op.Saturation {
		return engine.Invalidf("the saturation level, %g, leaves nothing to fit: the darkest sample is %g", s.op.Saturation, summary.Min)
	}
	for _, note := range s.notes {
		job.Note(note)
	}
	level := summary.Mean()
	if summary.Min < 0 {
		job.Note(fmt.Sprintf("negative values, down to %.4g, were taken as zero", summary.Min))
		level = max(level, summary.Max/1000, 0) // they may cancel the mean
	}
	if s.op.Background > 0 && s.op.Background >= summary.Max {
		job.Warn(fmt.Sprintf("the background, %g, is not below the brightest sample, %g, so no signal is left", s.op.Background, summary.Max))
	}
	const tiny = 1e-36 // still a normal float32, which no device flushes to zero
	s.level, s.eps = float32(level), float32(max(1e-6*level, tiny))
	s.least = max(s.eps, float32(s.op.Floor))
	// Many such voxels together still light the borders. If they were dark, a level
	// background would get a bright frame.
	s.unseen = float32(max(summary.Min-s.op.Background, s.op.Floor))
	return nil
}
