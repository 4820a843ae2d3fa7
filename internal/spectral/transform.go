package spectral

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Transform is a Fourier transform along some axes, with NumPy's layout and scaling.
// The other axes are a batch.
type Transform struct {
	// Axes has at least one set.
	Axes [3]bool
	// Real says that the signal is real, and that only the first half of the spectrum
	// along [Transform.HalvedAxis] is stored.
	Real, Inverse bool
}

// HalvedAxis returns the last of the axes.
func (t Transform) HalvedAxis() int {
	axis := engine.X
	for !t.Axes[axis] {
		axis--
	}
	return axis
}

// SpectrumShape returns the shape of a signal's spectrum.
func (t Transform) SpectrumShape(signal volume.Shape) volume.Shape {
	size := engine.Axes(signal)
	if t.Real {
		size[t.HalvedAxis()] = size[t.HalvedAxis()]/2 + 1
	}
	return engine.ShapeOf(size)
}

// complexLines lists the sets of lines that the complex passes transform.
func (t Transform) complexLines(signal volume.Shape) (sets []lineSet) {
	for axis := engine.X; axis >= engine.Z; axis-- {
		if t.Axes[axis] && engine.Axes(signal)[axis] > 1 && (!t.Real || axis != t.HalvedAxis()) {
			sets = append(sets, linesAlong(t.SpectrumShape(signal), axis))
		}
	}
	return sets
}

// Scratch lists the memory that Run takes for a signal of the given shape.
func (t Transform) Scratch(traits engine.Traits, signal volume.Shape) []int64 {
	var all needs
	sets := t.complexLines(signal)
	for _, lines := range sets {
		all = all.then(lineNeeds(traits, lines))
	}
	if t.Real && t.HalvedAxis() == engine.X {
		all = all.then(rowNeeds(traits, signal))
	} else if t.Real {
		lines := linesAlong(signal, t.HalvedAxis())
		all = all.then(lineNeeds(traits, lines).holding(lines.bytes()))
	}
	if t.Real && t.Inverse && len(sets) > 0 {
		all = all.holding(sets[0].bytes())
	}
	return all.list()
}

// Run transforms in into out. A real signal may have any real type, and everything
// else is complex64.
func (t Transform) Run(x *engine.Exec, out, in engine.Tile) error {
	r := newRunner(x)
	switch {
	case t.Real && t.Inverse:
		return t.inverseReal(r, out, in)
	case t.Real:
		if err := t.forwardHalf(r, out, in); err != nil {
			return err
		}
		return t.complexPasses(r, out.Buffer, out.Buffer, in.Shape())
	case len(t.complexLines(in.Shape())) == 0:
		return x.CopyBox(out, out.Box.Min, in, in.Box)
	}
	return t.complexPasses(r, out.Buffer, in.Buffer, in.Shape())
}

func (t Transform) complexPasses(r *runner, dst, src *engine.Buffer, signal volume.Shape) error {
	for _, lines := range t.complexLines(signal) {
		if err := r.lines(linePass{lineSet: lines, dst: dst, src: src, conjugate: t.Inverse, scale: t.scale(lines.n)}); err != nil {
			return err
		}
		src = dst
	}
	return nil
}

func (t Transform) scale(n int) float32 {
	if t.Inverse {
		return float32(1 / float64(n))
	}
	return 1
}

// rowPass pairs rows only if the other passes mix them anyway, so that the members of
// a batch stay independent.
func (t Transform) rowPass(spectrum *engine.Buffer, signal volume.Shape, step Step) rowPass {
	pass := rowPass{
		spectrum: spectrum, shape: signal, pitch: signal.X/2 + 1, planes: Span{0, signal.Z},
		inverse: t.Inverse, forward: !t.Inverse, scale: t.scale(signal.X), step: step, rowsPerLine: 1,
	}
	if t.Axes[engine.Y] && (t.Axes[engine.Z] || signal.Y%2 == 0) {
		pass.rowsPerLine = 2
	}
	return pass
}

// forwardHalf transforms a real signal along the halved axis.
func (t Transform) forwardHalf(r *runner, out, in engine.Tile) error {
	if t.HalvedAxis() == engine.X {
		return r.rows(t.rowPass(out.Buffer, in.Shape(), loadWhole(in)))
	}
	work, err := r.x.NewTile(in.Box, volume.Complex64)
	if err != nil {
		return err
	}
	defer r.x.Free(work.Buffer)
	lines := linesAlong(in.Shape(), t.HalvedAxis())
	return inOrder(func() error { return r.x.ConvertTile(work, in) },
		r.inPlace(work.Buffer, lines, false, 1), r.keepHalf(out.Buffer, work.Buffer, lines, lines.n/2+1))
}

func (t Transform) inverseReal(r *runner, out, in engine.Tile) (err error) {
	signal, spectrum := out.Shape(), in.Buffer
	if sets := t.complexLines(signal); len(sets) > 0 {
		if spectrum, err = r.x.Alloc(sets[0].bytes()); err != nil {
			return err
		}
		defer r.x.Free(spectrum)
		if err := t.complexPasses(r, spectrum, in.Buffer, signal); err != nil {
			return err
		}
	}
	pass := t.rowPass(spectrum, signal, Store(r.x, out, volume.Point{}))
	if t.HalvedAxis() == engine.X {
		return r.rows(pass)
	}
	lines := linesAlong(signal, t.HalvedAxis())
	work, err := r.x.Alloc(lines.bytes())
	if err != nil {
		return err
	}
	defer r.x.Free(work)
	return inOrder(r.mirror(work, spectrum, lines, lines.n/2+1), r.inPlace(work, lines, true, t.scale(lines.n)), r.applyStep(work, pass))
}
