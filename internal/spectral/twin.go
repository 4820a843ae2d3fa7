package spectral

import (
	"unsafe"

	"github.com/voxcl/voxcl/internal/engine"
)

// pair is a complex64 whose products stay in float32; Go's own go through float64.
type pair struct{ re, im float32 }

func (v pair) times(w pair) pair { return pair{v.re*w.re - v.im*w.im, v.re*w.im + v.im*w.re} }

func (v pair) scaled(re, im float32) pair { return pair{v.re * re, v.im * im} }

func (v pair) conjugate() pair { return pair{v.re, -v.im} }

func pairs(buffer *engine.Buffer) []pair {
	samples := engine.Samples[complex64](buffer)
	return unsafe.Slice((*pair)(unsafe.Pointer(unsafe.SliceData(samples))), len(samples))
}

// lanes lines are transformed side by side, so that they share the index arithmetic
// and the twiddles, and a strided axis is read in whole lines of the cache.
const lanes = 16

// bundle is one sample of each line.
type bundle [lanes]pair

// twinButterfly transforms src[r·srcStep]·twiddles[r·dstStep] into dst[r·dstStep].
type twinButterfly func(dst, src []bundle, twiddles []pair, dstStep, srcStep int)

// twin transforms bundles of lines for one goroutine.
type twin struct {
	*plan
	table        []pair
	lines, spare []bundle
}

func newTwin(p *plan, table *engine.Buffer) *twin {
	return &twin{p, pairs(table), make([]bundle, p.padded), make([]bundle, p.padded)}
}

func (t *twin) stockham() {
	done := 1
	for _, radix := range t.radices {
		step, butterflies := t.padded/radix, twinButterflies[radix]
		for j := 0; j < step; j += done {
			butterflies.first(t.spare[j*radix:], t.lines[j:], nil, done, step)
			for k := 1; k < done; k++ {
				butterflies.later(t.spare[j*radix+k:], t.lines[j+k:], t.table[k:], done, step)
			}
		}
		t.lines, t.spare = t.spare, t.lines
		done *= radix
	}
}

func (t *twin) transform() {
	if !t.bluestein() {
		t.stockham()
		return
	}
	chirp, response := t.table[2*t.padded:][:t.n], t.table[3*t.padded:]
	t.multiply(chirp, 1, 1)
	clear(t.lines[t.n:])
	t.stockham()
	t.multiply(response, 1, -1)
	t.stockham()
	t.multiply(chirp, -1, 1)
}

// multiply weighs the samples, with a sign for their imaginary parts before and after.
func (t *twin) multiply(weights []pair, before, after float32) {
	for k, w := range weights {
		samples := &t.lines[k]
		for i := range samples {
			samples[i] = samples[i].scaled(1, before).times(w).scaled(1, after)
		}
	}
}

func (t *twin) rescale(re, im float32) {
	if re == 1 && im == 1 {
		return
	}
	for k := range t.n {
		samples := &t.lines[k]
		for i := range samples {
			samples[i] = samples[i].scaled(re, im)
		}
	}
}

// strip is up to lanes lines of a [lineSet].
type strip struct {
	starts []int
	step   int
}

func (s strip) adjacent() bool {
	return s.step > 1 && s.starts[len(s.starts)-1]-s.starts[0] == lanes-1 && len(s.starts) == lanes
}

func (s strip) gather(dst []bundle, src []pair, span Span) {
	if s.adjacent() {
		for k := span.First; k < span.End; k++ {
			dst[k] = bundle(src[s.starts[0]+k*s.step:])
		}
		return
	}
	for k := span.First; k < span.End; k++ {
		samples, from := &dst[k], src[k*s.step:]
		for i, start := range s.starts[:min(len(s.starts), lanes)] {
			samples[i] = from[start]
		}
		clear(samples[len(s.starts):])
	}
}

func (s strip) scatter(dst []pair, src []bundle, span Span) {
	if s.adjacent() {
		for k := span.First; k < span.End; k++ {
			*(*bundle)(dst[s.starts[0]+k*s.step:]) = src[k]
		}
		return
	}
	// Lines a power of two apart evict each other, so each gets a run of samples.
	const run = 32
	for first := span.First; first < span.End; first += run {
		part := src[first:min(first+run, span.End)]
		for i, start := range s.starts[:min(len(s.starts), lanes)] {
			at := start + first*s.step
			for k := range part {
				dst[at] = part[k][i]
				at += s.step
			}
		}
	}
}

func twinLines(x *engine.Exec, p *plan, table *engine.Buffer, pass linePass) error {
	numbers := pass.numbers()
	return x.Parallel(engine.CeilDiv(numbers.len(), lanes), func(first, end int) {
		t, s := newTwin(p, table), strip{step: pass.inner}
		for i := first; i < end; i++ {
			s.starts = s.starts[:0]
			for line := numbers.First + i*lanes; line < numbers.End && len(s.starts) < lanes; line++ {
				s.starts = append(s.starts, line/pass.inner*pass.n*pass.inner+line%pass.inner)
			}
			t.transformStrip(s, pass)
		}
	})
}

func (t *twin) transformStrip(s strip, pass linePass) {
	clear(t.lines[:pass.in.First])
	s.gather(t.lines, pairs(pass.src), pass.in)
	clear(t.lines[pass.in.End:t.n])
	flip := sign(pass.conjugate)
	if pass.factor == nil {
		t.rescale(1, flip)
	} else {
		t.transform()
		s.gather(t.spare, pairs(pass.factor), Span{0, t.n})
		for k := range t.n {
			samples, factors := &t.lines[k], &t.spare[k]
			for i := range samples {
				samples[i] = samples[i].times(factors[i].scaled(1, flip)).conjugate()
			}
		}
		flip = -1
	}
	t.transform()
	t.rescale(pass.scale, flip*pass.scale)
	s.scatter(pairs(pass.dst), t.lines, pass.out)
}
