package spectral

import "github.com/voxcl/voxcl/internal/engine"

// twinRows transforms two rows a and b as the one line a + ib.
func twinRows(x *engine.Exec, p *plan, table *engine.Buffer, pass rowPass) error {
	rows, width := pass.rows(), lanes*pass.rowsPerLine
	return x.Parallel(engine.CeilDiv(rows.len(), width), func(first, end int) {
		t := rowTwin{twin: newTwin(p, table), pass: pass, a: make([]float32, p.n), b: make([]float32, p.n), absent: make([]pair, pass.pitch)}
		for i := first; i < end; i++ {
			t.rows = Span{rows.First + i*width, min(rows.First+(i+1)*width, rows.End)}
			if t.rows.len() < width {
				clear(t.lines)
			}
			if pass.inverse {
				t.eachLane(t.join)
				t.transform()
			}
			t.eachLane(t.applyStep)
			if pass.forward {
				t.transform()
				t.eachLane(t.separate)
			}
		}
	})
}

// rowTwin works on a strip of rows.
type rowTwin struct {
	*twin
	pass rowPass
	rows Span
	a, b []float32
	// absent stands in for the spectrum of a row b that does not exist.
	absent []pair
}

func (t *rowTwin) eachLane(visit func(lane, row int, hasB bool)) {
	for lane, row := 0, t.rows.First; row < t.rows.End; lane, row = lane+1, row+t.pass.rowsPerLine {
		visit(lane, row, t.pass.rowsPerLine == 2 && row+1 < t.rows.End)
	}
}

func (t *rowTwin) spectra(row int, hasB bool) (a, b []pair) {
	pitch := t.pass.pitch
	both := pairs(t.pass.spectrum)[row*pitch:]
	if hasB {
		return both[:pitch], both[pitch:][:pitch]
	}
	clear(t.absent)
	return both[:pitch], t.absent
}

// join makes the conjugate of the spectrum of a + ib.
func (t *rowTwin) join(lane, row int, hasB bool) {
	a, b := t.spectra(row, hasB)
	lines, n := t.lines, t.n
	lane %= lanes
	lines[0][lane] = pair{a[0].re, -b[0].re}
	for k := 1; 2*k < n; k++ {
		p, q := a[k], b[k]
		lines[k][lane], lines[n-k][lane] = pair{p.re - q.im, -p.im - q.re}, pair{p.re + q.im, p.im - q.re}
	}
	if n%2 == 0 {
		lines[n/2][lane] = pair{a[n/2].re, -b[n/2].re}
	}
}

func (t *rowTwin) applyStep(lane, row int, hasB bool) {
	lines, height, scale := t.lines[:t.n], t.pass.shape.Y, t.pass.scale
	a, b := t.a[:len(lines)], t.b[:len(lines)]
	lane %= lanes
	if t.pass.inverse {
		for k := range lines {
			a[k], b[k] = lines[k][lane].re*scale, lines[k][lane].im*-scale
		}
	} else {
		clear(a)
		clear(b)
	}
	t.pass.step.Row(a, row/height, row%height)
	if hasB {
		t.pass.step.Row(b, (row+1)/height, (row+1)%height)
	} else {
		clear(b)
	}
	if t.pass.forward {
		for k := range lines {
			lines[k][lane] = pair{a[k], b[k]}
		}
	}
}

// separate tells the two rows apart by frequencies k and n-k.
func (t *rowTwin) separate(lane, row int, hasB bool) {
	a, b := t.spectra(row, hasB)
	lines, n := t.lines, t.n
	lane %= lanes
	a[0], b[0] = pair{re: lines[0][lane].re}, pair{re: lines[0][lane].im}
	for k := 1; k <= n/2; k++ {
		p, q := lines[k][lane], lines[n-k][lane]
		a[k], b[k] = pair{0.5 * (p.re + q.re), 0.5 * (p.im - q.im)}, pair{0.5 * (p.im + q.im), 0.5 * (q.re - p.re)}
	}
	// Junk between the rows could be denormal, which would slow the other passes.
	clear(a[n/2+1:])
	clear(b[n/2+1:])
}
