package spectral

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Span is the indexes from First up to, and not including, End.
type Span struct{ First, End int }

func (s Span) len() int { return s.End - s.First }

func (s Span) has(i int) bool { return i >= s.First && i < s.End }

func (s Span) times(n int) Span { return Span{s.First * n, s.End * n} }

// lineSet describes complex samples as an array [outer.End][n][inner], whose lines
// run along the middle index. What lies before outer.First becomes undefined.
type lineSet struct {
	outer    Span
	n, inner int
}

// linesAlong returns all the lines of a volume along an axis.
func linesAlong(shape volume.Shape, axis int) lineSet {
	size := engine.Axes(shape)
	inner := [3]int{shape.Y * shape.X, shape.X, 1}[axis]
	return lineSet{Span{0, shape.Len() / size[axis] / inner}, size[axis], inner}
}

// numbers returns the lines' numbers, which count inner fastest.
func (l lineSet) numbers() Span { return l.outer.times(l.inner) }

func (l lineSet) samples() int { return l.outer.End * l.n * l.inner }

func (l lineSet) bytes() int64 { return int64(l.samples()) * complexBytes }

func (l lineSet) withLength(n int) lineSet { return lineSet{l.outer, n, l.inner} }

// linePass transforms complex lines. dst may be src.
type linePass struct {
	lineSet
	dst, src *engine.Buffer
	// conjugate asks for the inverse transform, or for the conjugate of factor.
	conjugate bool
	scale     float32
	// factor, if set, is laid out as the lines are. Each is then transformed,
	// multiplied by it and transformed back. Samples outside in count as zero, and
	// those outside out become undefined.
	factor  *engine.Buffer
	in, out Span
}

// sign multiplies imaginary parts to conjugate them, or not.
func sign(conjugate bool) float32 {
	if conjugate {
		return -1
	}
	return 1
}

// rowPass applies a step to real rows that are stored as their half spectra.
type rowPass struct {
	spectrum *engine.Buffer
	shape    volume.Shape
	pitch    int
	planes   Span
	// inverse transforms the rows back and scales them before the step, which
	// otherwise gets zeros. forward transforms and stores the step's results.
	inverse, forward bool
	scale            float32
	step             Step
	// rowsPerLine is 2 to transform neighbouring rows together, as the real and the
	// imaginary part of one line. They then share rounding errors and NaNs.
	rowsPerLine int
}

func (p rowPass) rows() Span { return p.planes.times(p.shape.Y) }

// args returns a kernel's RowPass, and the step's arguments.
func (p rowPass) args() []engine.Arg {
	fields := engine.Values(int32(p.rows().First), int32(p.rows().End), int32(p.rowsPerLine), int32(p.shape.Y), int32(p.pitch),
		int32(flag(p.inverse)), int32(flag(p.forward)))
	return append([]engine.Arg{append(fields, engine.Values(p.scale)...)}, p.step.Args...)
}

// runner launches the passes of one tile.
type runner struct {
	x      *engine.Exec
	tables map[string]*engine.Buffer
}

func newRunner(x *engine.Exec) *runner { return &runner{x, map[string]*engine.Buffer{}} }

// table takes each table from the device's cache once, since every request counts
// against the tile's memory.
func (r *runner) table(t table) (buffer *engine.Buffer, err error) {
	if r.tables[t.key] == nil {
		r.tables[t.key], err = r.x.Constant(t.key, t.bytes(), func(dst *engine.Buffer) error {
			samples := make([]complex64, t.samples)
			t.fill(samples)
			return r.x.Write(dst, engine.AsBytes(samples))
		})
	}
	return r.tables[t.key], err
}

func (r *runner) lines(pass linePass) error {
	if pass.factor == nil {
		pass.in, pass.out = Span{0, pass.n}, Span{0, pass.n}
	}
	p := planFor(r.x.Traits, pass.n, pass.inner == 1)
	if p == nil {
		return r.longLines(pass)
	}
	table, err := r.table(p.table())
	switch {
	case err != nil:
		return err
	case r.x.Go:
		return twinLines(r.x, p, table, pass)
	case r.x.GPU:
		return gpuLines(r.x, p, table, pass)
	}
	return cpuLines(r.x, p, table, pass)
}

func (r *runner) rows(pass rowPass) error {
	p := planFor(r.x.Traits, pass.shape.X, true)
	if p == nil {
		return r.longRows(pass)
	}
	table, err := r.table(p.table())
	switch {
	case err != nil:
		return err
	case r.x.Go:
		return twinRows(r.x, p, table, pass)
	case r.x.GPU:
		return gpuRows(r.x, p, table, pass)
	}
	return cpuRows(r.x, p, table, pass)
}

// inOrder runs steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
