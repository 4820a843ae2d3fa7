package spectral

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Grid is the periodic domain of real convolutions. Any shape works, and one made
// of [FastSize] lengths is fastest.
//
// Its spectra are complex64 arrays [Z][Y][Pitch]. Each row starts with the X/2+1
// samples of NumPy's rfftn, and the rest of it is undefined.
type Grid struct {
	Shape  volume.Shape
	Pitch  int
	traits engine.Traits
}

// NewGrid returns a grid for a device.
func NewGrid(traits engine.Traits, shape volume.Shape) Grid {
	const alignment = 8 // 64 bytes
	pitch := shape.X/2 + 1
	if pitch > alignment {
		pitch = engine.CeilDiv(pitch, alignment) * alignment
	}
	return Grid{shape, pitch, traits}
}

func (g Grid) spectrumShape() volume.Shape {
	return volume.Shape{Z: g.Shape.Z, Y: g.Shape.Y, X: g.Pitch}
}

// SpectrumBytes returns the size of a spectrum.
func (g Grid) SpectrumBytes() int64 { return int64(g.spectrumShape().Len()) * complexBytes }

// Planes returns all the planes.
func (g Grid) Planes() Span { return Span{0, g.Shape.Z} }

// Scratch lists what a [Convolver] takes beside the spectra that it is given.
func (g Grid) Scratch() []int64 {
	return rowNeeds(g.traits, g.Shape).then(lineNeeds(g.traits, g.alongY(g.Planes()))).then(lineNeeds(g.traits, g.alongZ())).list()
}

func (g Grid) alongY(planes Span) lineSet { return lineSet{planes, g.Shape.Y, g.Pitch} }

func (g Grid) alongZ() lineSet { return linesAlong(g.spectrumShape(), engine.Z) }

// Convolver runs the passes of convolutions on one tile. Between them an image is
// held as the half spectra of its rows, in a buffer of [Grid.SpectrumBytes]. A
// method that is given some planes leaves the others undefined.
type Convolver struct {
	Grid
	run *runner
}

// On returns the grid's convolver for a tile. A stage asks for it once.
func (g Grid) On(x *engine.Exec) *Convolver { return &Convolver{g, newRunner(x)} }

// Forward stores the image that step makes, from zeros, as row spectra.
func (c *Convolver) Forward(rows *engine.Buffer, planes Span, step Step) error {
	return c.rowPass(rowPass{spectrum: rows, planes: planes, step: step, forward: true})
}

// Through applies step to an image that is held as row spectra.
func (c *Convolver) Through(rows *engine.Buffer, planes Span, step Step) error {
	return c.rowPass(rowPass{spectrum: rows, planes: planes, step: step, inverse: true, forward: true})
}

// Inverse hands step the voxels of an image that is held as row spectra.
func (c *Convolver) Inverse(rows *engine.Buffer, planes Span, step Step) error {
	return c.rowPass(rowPass{spectrum: rows, planes: planes, step: step, inverse: true})
}

func (c *Convolver) rowPass(pass rowPass) error {
	pass.shape, pass.pitch, pass.rowsPerLine, pass.scale = c.Shape, c.Pitch, 2, 1/float32(c.Shape.X)
	return c.run.rows(pass)
}

// Product describes a convolution.
type Product struct {
	// Spectrum is the kernel's, and Conjugate turns the convolution into a correlation.
	Spectrum  *engine.Buffer
	Conjugate bool
	// The image is zero outside the planes In, and the result is wanted in Out.
	In, Out Span
}

// Filter convolves an image that is held as row spectra.
func (c *Convolver) Filter(rows *engine.Buffer, product Product) error {
	pass := linePass{
		lineSet: c.alongZ(), dst: rows, src: rows, scale: float32(1 / float64(c.Shape.Z*c.Shape.Y)),
		factor: product.Spectrum, conjugate: product.Conjugate, in: product.In, out: product.Out,
	}
	switch {
	case c.Shape.Y == 1:
		return c.run.lines(pass)
	case c.Shape.Z == 1:
		pass.lineSet, pass.in, pass.out = c.alongY(c.Planes()), Span{0, c.Shape.Y}, Span{0, c.Shape.Y}
		return c.run.lines(pass)
	}
	return inOrder(
		c.run.inPlace(rows, c.alongY(product.In), false, 1),
		func() error { return c.run.lines(pass) },
		c.run.inPlace(rows, c.alongY(product.Out), true, 1))
}

// Complete turns row spectra into the spectrum of an image that is zero outside the
// given planes.
func (c *Convolver) Complete(rows *engine.Buffer, planes Span) error {
	var steps []func() error
	if c.Shape.Y > 1 {
		steps = append(steps, c.run.inPlace(rows, c.alongY(planes), false, 1))
	}
	if planes != c.Planes() {
		steps = append(steps, c.run.weigh(weighing{lineSet: c.alongZ(), dst: rows, src: rows, srcLength: c.Shape.Z, keep: planes, scale: 1}))
	}
	if c.Shape.Z > 1 {
		steps = append(steps, c.run.inPlace(rows, c.alongZ(), false, 1))
	}
	return inOrder(steps...)
}

// Convolve filters the image that load makes, and hands the result to store.
func (c *Convolver) Convolve(rows *engine.Buffer, load Step, product Product, store Step) error {
	return inOrder(
		func() error { return c.Forward(rows, product.In, load) },
		func() error { return c.Filter(rows, product) },
		func() error { return c.Inverse(rows, product.Out, store) })
}
