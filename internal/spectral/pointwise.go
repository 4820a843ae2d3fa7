package spectral

import "github.com/voxcl/voxcl/internal/engine"

// This file launches the kernels of fft_pointwise.cl, and holds their twins. Each
// method returns its work, for [inOrder].

// weighing makes the lines of dst from those of src, times weights and scale.
type weighing struct {
	lineSet
	dst, src  *engine.Buffer
	srcLength int
	// keep is the part of each line that is copied. The rest becomes zero.
	keep  Span
	scale float32
	// weights may be nil. From firstWeight on it has a value for each place in a
	// line, or with perSample for each sample of dst.
	weights              *engine.Buffer
	firstWeight          int
	perSample, conjugate bool
}

// place is the position of a sample in a [lineSet].
type place struct{ index, outer, k, inner int }

// eachSample runs a kernel, or its twin, for each sample of lines.
func (r *runner) eachSample(lines lineSet, program engine.Program, kernel string, args []engine.Arg, twin func() func(place)) func() error {
	return func() error {
		if !r.x.Go {
			size := engine.Values(int64(lines.samples()), int64(lines.n), int64(lines.inner), 0)
			return r.x.Launch(program.With("fft_pointwise.cl"), kernel, engine.Line(lines.samples(), min(r.x.MaxGroup, 256)), append([]engine.Arg{size}, args...)...)
		}
		visit := twin()
		return r.x.Parallel(lines.samples(), func(first, end int) {
			for i := first; i < end; i++ {
				visit(place{i, i / lines.inner / lines.n, i / lines.inner % lines.n, i % lines.inner})
			}
		})
	}
}

func flag(on bool) engine.Int {
	if on {
		return 1
	}
	return 0
}

func (s Span) arg() engine.Value { return engine.Values(int32(s.First), int32(s.End)) }

func (r *runner) weigh(w weighing) func() error {
	args := []engine.Arg{
		w.dst, w.src, engine.Int(w.srcLength), w.keep.arg(), engine.Float(w.scale),
		w.weights, engine.Int(w.firstWeight), flag(w.perSample), engine.Float(sign(w.conjugate)),
	}
	return r.eachSample(w.lineSet, engine.NewProgram(), "fft_weigh", args, func() func(place) {
		dst, src := pairs(w.dst), pairs(w.src)
		return func(at place) {
			var v pair
			if w.keep.has(at.k) {
				v = src[(at.outer*w.srcLength+at.k)*w.inner+at.inner].scaled(w.scale, w.scale)
				if w.perSample {
					at.k = at.index
				}
				if w.weights != nil {
					v = v.times(pairs(w.weights)[w.firstWeight+at.k].scaled(1, sign(w.conjugate)))
				}
			}
			dst[at.index] = v
		}
	})
}

// keepHalf copies the first half of each spectrum into lines of length pitch.
func (r *runner) keepHalf(dst, src *engine.Buffer, lines lineSet, pitch int) func() error {
	return r.weigh(weighing{lineSet: lines.withLength(pitch), dst: dst, src: src, srcLength: lines.n, keep: Span{0, lines.n/2 + 1}, scale: 1})
}

// mirror undoes keepHalf for the spectra of real lines.
func (r *runner) mirror(dst, src *engine.Buffer, lines lineSet, pitch int) func() error {
	return r.eachSample(lines, engine.NewProgram(), "fft_mirror", []engine.Arg{dst, src, engine.Int(pitch)}, func() func(place) {
		dst, src := pairs(dst), pairs(src)
		return func(at place) {
			k := min(at.k, lines.n-at.k)
			v := src[(at.outer*pitch+k)*lines.inner+at.inner]
			if k == 0 || 2*k == lines.n {
				v.im = 0
			}
			dst[at.index] = v.scaled(1, sign(k != at.k))
		}
	})
}

// transpose takes each line as a table with so many rows, and transposes it with
// the twiddles of Cooley and Tukey.
func (r *runner) transpose(dst, src, roots *engine.Buffer, lines lineSet, rows int, conjugate bool) func() error {
	args := []engine.Arg{dst, src, roots, engine.Int(rows), engine.Float(sign(conjugate))}
	return r.eachSample(lines, engine.NewProgram(), "fft_transpose", args, func() func(place) {
		dst, src, roots := pairs(dst), pairs(src), pairs(roots)
		return func(at place) {
			row, column := at.k%rows, at.k/rows
			v := src[(at.outer*lines.n+row*(lines.n/rows)+column)*lines.inner+at.inner]
			dst[at.index] = v.times(roots[row*column].scaled(1, sign(conjugate)))
		}
	})
}

// applyStep runs the step of a pass on the real parts of complex voxels.
func (r *runner) applyStep(voxels *engine.Buffer, pass rowPass) func() error {
	rows, shape := pass.rows(), pass.shape
	if !r.x.Go {
		args := append([]engine.Arg{voxels, engine.Int(rows.First), engine.Int(shape.Y), flag(pass.inverse)}, pass.step.Args...)
		return r.eachSample(lineSet{rows, shape.X, 1}, pass.step.program(), "fft_step", args, nil)
	}
	return func() error {
		return r.x.Parallel(rows.len(), func(first, end int) {
			row := make([]float32, shape.X)
			for i := rows.First + first; i < rows.First+end; i++ {
				line := pairs(voxels)[i*shape.X:][:shape.X]
				clear(row)
				for k := 0; pass.inverse && k < len(row); k++ {
					row[k] = line[k].re
				}
				pass.step.Row(row, i/shape.Y, i%shape.Y)
				for k, v := range row {
					line[k] = pair{re: v}
				}
			}
		})
	}
}
