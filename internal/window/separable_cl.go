package window

import (
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// The most taps that a GPU's kernels unroll. Weights must fit the 1024 bytes of
// arguments that every device takes, and a box's samples must fit in registers.
const (
	mostUnrolledWeights = 200
	mostUnrolledBox     = 65
	gpuGroup            = 256
)

// isPlain reports whether neighbouring outputs share all but one of their inputs, and
// depend on nothing else.
func (p pass) isPlain() bool { return p.stride == 1 && p.step == 1 && p.start == 0 }

// unrolled reports whether separable_gpu.cl can do a pass.
func unrolled(traits engine.Traits, mode Mode, p pass) bool {
	most := mostUnrolledBox
	if mode == Weigh {
		most = mostUnrolledWeights - 1
	}
	return traits.GPU && traits.MaxGroup >= gpuGroup && p.isPlain() && p.taps <= most
}

// fuse joins the last two passes, if they are along y and x and one kernel can do
// both. A wide halo along x would repeat too much of the work along y.
func fuse(traits engine.Traits, mode Mode, passes []pass) []pass {
	const mostTapsX = 81
	last := len(passes) - 1
	if last < 1 {
		return passes
	}
	y, x := passes[last-1], passes[last]
	if y.axis == engine.Y && x.axis == engine.X && unrolled(traits, mode, y) && unrolled(traits, mode, x) &&
		x.taps <= mostTapsX && y.taps+x.taps <= mostUnrolledWeights {
		y.thenX, y.out, y.outType, y.divisor = &x, x.out, x.outType, x.divisor
		return append(passes[:last-1], y)
	}
	return passes
}

// argument returns the pass as window.cl's pass_t.
func (p pass) argument() engine.Value {
	outer, inner := p.view()
	in, out := p.lengths()
	return engine.Values(int32(outer), int32(in), int32(out), int32(inner),
		int32(p.taps), int32(p.offset), int32(p.stride), int32(p.step), int32(p.edge))
}

func launchPass(x *engine.Exec, mode Mode, p pass, src engine.Tile, start *engine.Buffer, dst engine.Tile) error {
	a := newArithmetic(x.Traits, mode, src.Type, dst.Type)
	switch {
	case !unrolled(x.Traits, mode, p):
		return launchLooped(x, a, p, src, start, dst)
	case p.axis == engine.X:
		alongX := p
		p = pass{
			axis: engine.Y, taps: 1, stride: 1, step: 1, weights: []float32{1}, edge: p.edge,
			divisor: p.divisor, in: p.in, out: p.out, thenX: &alongX,
		}
	}
	a = a.widened(volume.Int32, volume.Uint32)
	if p.thenX != nil {
		return launchPlanes(x, a, p, src, dst)
	}
	return launchColumns(x, a, p, src, dst)
}

// launchLooped runs the kernels that take the number of taps as an argument.
func launchLooped(x *engine.Exec, a arithmetic, p pass, src engine.Tile, start *engine.Buffer, dst engine.Tile) (err error) {
	const mostShortTaps = 512
	var weights *engine.Buffer
	if a.mode == Weigh {
		if weights, err = engine.Table(x, p.weights); err != nil {
			return err
		}
	}
	segment, group := 512, 16
	if x.GPU {
		segment, group = 1, min(x.MaxGroup, gpuGroup)
	}
	outer, inner := p.view()
	_, length := p.lengths()
	args := []engine.Arg{src, dst, weights, p.argument(), a.fill(p.fill), engine.Float(p.divisor), a.counter(x, dst)}
	if !x.GPU && p.isPlain() && p.taps <= mostShortTaps {
		items := outer * engine.CeilDiv(length, 4) * engine.CeilDiv(inner, segment)
		if p.axis == engine.X {
			items = outer * engine.CeilDiv(length, segment)
		}
		program := a.program(x.Traits, "separable_cpu.cl").Flag("ALONG_X", p.axis == engine.X).Int("MOST_TAPS", mostShortTaps)
		return x.Launch(program.Int("SEGMENT", segment), "short_pass", engine.Line(items, group), args...)
	}
	items := outer * length * engine.CeilDiv(inner, segment)
	if inner == 1 {
		items = outer * engine.CeilDiv(length, segment)
	}
	return x.Launch(a.program(x.Traits, "separable.cl").Int("SEGMENT", segment), "any_pass", engine.Line(items, group), append(args, start)...)
}

// counter returns where kernels count clipped samples, which picking never makes.
func (a arithmetic) counter(x *engine.Exec, dst engine.Tile) *engine.Buffer {
	if a.mode.picks() {
		return nil
	}
	return x.ClipCounter(dst)
}

func (a arithmetic) weights(weights ...[]float32) engine.Value {
	if a.mode != Weigh {
		return engine.Values[float32](0)
	}
	return engine.Values(slices.Concat(weights...)...)
}

func (a arithmetic) unrolledProgram(traits engine.Traits, p pass, tapsX, run, group int) engine.Program {
	return a.program(traits, "separable_gpu.cl").Int("TAPS", p.taps).Int("TAPS_X", tapsX).Int("RUN", run).Int("GROUP", group).
		Flag("FILLS", p.edge == volume.Constant)
}

func launchColumns(x *engine.Exec, a arithmetic, p pass, src, dst engine.Tile) error {
	outer, inner := p.view()
	_, length := p.lengths()
	run, group := 16, 128
	// Narrow samples need wider loads to keep the memory busy.
	if inner%4 == 0 && src.Type.Size() <= 2 && p.taps <= 17 {
		a.lanes, run = 4, 8
	}
	program := a.unrolledProgram(x.Traits, p, 0, run, group)
	groups := outer * engine.CeilDiv(length, run) * engine.CeilDiv(inner/a.lanes, group)
	return x.Launch(program, "columns", engine.Line(groups*group, group),
		src, dst, a.weights(p.weights), p.argument(), a.fill(p.fill), engine.Float(p.divisor), a.counter(x, dst))
}

func launchPlanes(x *engine.Exec, a arithmetic, p pass, src, dst engine.Tile) error {
	alongX := *p.thenX
	run, group := 16, gpuGroup
	if a.mode == Weigh && p.taps > 32 {
		run = 32 // fewer loads of the long halo
	}
	if alongX.taps > gpuGroup/3 && x.MaxGroup >= 2*gpuGroup {
		group = 2 * gpuGroup
	}
	for run > 8 && run*(group+4)*a.acc.Size()+1024 > x.LocalMemory {
		run /= 2
	}
	// Strips of equal width, in the multiples of 8 that items take.
	strips := engine.CeilDiv(p.out.X, (group-alongX.taps+1)/8*8)
	width := engine.CeilDiv(p.out.X, 8*strips) * 8
	program := a.unrolledProgram(x.Traits, p, alongX.taps, run, group)
	groups := p.out.Z * engine.CeilDiv(p.out.Y, run) * engine.CeilDiv(p.out.X, width)
	return x.Launch(program, "planes", engine.Line(groups*group, group),
		src, dst, a.weights(p.weights, alongX.weights), p.argument(), a.fill(p.fill), engine.Float(p.divisor), a.counter(x, dst),
		alongX.argument(), a.fill(alongX.fill), engine.Int(width))
}
