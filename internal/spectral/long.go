package spectral

import "github.com/voxcl/voxcl/internal/engine"

// longLines does a pass whose lines are too long for one kernel.
func (r *runner) longLines(pass linePass) error {
	switch {
	case pass.factor != nil:
		return r.longProduct(pass)
	case isSmooth(pass.n):
		return r.longSmooth(pass)
	}
	return r.longBluestein(pass)
}

// inPlace returns the work of transforming lines where they are.
func (r *runner) inPlace(buffer *engine.Buffer, lines lineSet, inverse bool, scale float32) func() error {
	return func() error {
		return r.lines(linePass{lineSet: lines, dst: buffer, src: buffer, conjugate: inverse, scale: scale})
	}
}

func (r *runner) longProduct(pass linePass) error {
	mask := weighing{lineSet: pass.lineSet, dst: pass.dst, src: pass.src, srcLength: pass.n, keep: pass.in, scale: 1}
	product := weighing{
		lineSet: pass.lineSet, dst: pass.dst, src: pass.dst, srcLength: pass.n, keep: Span{0, pass.n}, scale: 1,
		weights: pass.factor, perSample: true, conjugate: pass.conjugate,
	}
	return inOrder(r.weigh(mask), r.inPlace(pass.dst, pass.lineSet, false, 1),
		r.weigh(product), r.inPlace(pass.dst, pass.lineSet, true, pass.scale))
}

// split returns the two sets of shorter lines that [runner.longSmooth] transforms.
func (l lineSet) split() (first, second lineSet) {
	rows, columns := halves(l.n)
	return lineSet{l.outer, rows, columns * l.inner}, lineSet{l.outer, columns, rows * l.inner}
}

// longSmooth takes each line as a table, and transforms its columns. It then
// twiddles and transposes the table, and transforms the new columns.
func (r *runner) longSmooth(pass linePass) error {
	roots, err := r.table(rootTable(pass.n))
	if err != nil {
		return err
	}
	work, err := r.x.Alloc(pass.bytes())
	if err != nil {
		return err
	}
	defer r.x.Free(work)
	first, second := pass.split()
	return inOrder(
		func() error {
			return r.lines(linePass{lineSet: first, dst: pass.dst, src: pass.src, conjugate: pass.conjugate, scale: 1})
		},
		r.transpose(work, pass.dst, roots, pass.lineSet, first.n, pass.conjugate),
		func() error {
			return r.lines(linePass{lineSet: second, dst: pass.dst, src: work, conjugate: pass.conjugate, scale: pass.scale})
		})
}

func (r *runner) longBluestein(pass linePass) error {
	padded := pass.withLength(FastSize(leastPadding(pass.n)))
	chirp, err := r.table(chirpTable(pass.n, padded.n))
	if err != nil {
		return err
	}
	work, err := r.x.Alloc(padded.bytes())
	if err != nil {
		return err
	}
	defer r.x.Free(work)
	before := weighing{
		lineSet: padded, dst: work, src: pass.src, srcLength: pass.n, keep: Span{0, pass.n}, scale: 1,
		weights: chirp, conjugate: pass.conjugate,
	}
	product, after := before, before
	product.src, product.srcLength, product.keep, product.firstWeight = work, padded.n, Span{0, padded.n}, padded.n
	after.lineSet, after.dst, after.src, after.srcLength, after.scale = pass.lineSet, pass.dst, work, padded.n, pass.scale
	return inOrder(r.weigh(before), r.inPlace(work, padded, false, 1),
		r.weigh(product), r.inPlace(work, padded, true, 1), r.weigh(after))
}

// longRows does a pass on real rows by way of complex ones.
func (r *runner) longRows(pass rowPass) error {
	lines := lineSet{pass.rows(), pass.shape.X, 1}
	work, err := r.x.Alloc(lines.bytes())
	if err != nil {
		return err
	}
	defer r.x.Free(work)
	var steps []func() error
	if pass.inverse {
		steps = append(steps, r.mirror(work, pass.spectrum, lines, pass.pitch), r.inPlace(work, lines, true, pass.scale))
	}
	steps = append(steps, r.applyStep(work, pass))
	if pass.forward {
		steps = append(steps, r.inPlace(work, lines, false, 1), r.keepHalf(pass.spectrum, work, lines, pass.pitch))
	}
	return inOrder(steps...)
}
