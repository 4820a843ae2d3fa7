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

// fitsOneTrip reports whether a GPU's registers can hold the unfinished windows along z. That
// axis then comes last, which a fill value would notice.
func (w Window) fitsOneTrip(traits engine.Traits, mode Mode, in volume.Type) bool {
	const mostTaps = 21
	size, mostTapsZ := engine.ShapeOf(w.Size), 9
	if mode == Weigh {
		mostTapsZ = 13 // two trips cannot share products as they share sums
	}
	return traits.GPU && in.Size() <= 4 && w.Edge != volume.Constant &&
		min(size.Z, size.Y, size.X) > 1 && size.Z <= mostTapsZ && max(size.Y, size.X) <= mostTaps
}

// fuse joins a pass along y to the next along x, and to any along z after that, if one
// kernel can do them. A wide halo along x would repeat too much of the work along y.
func fuse(traits engine.Traits, mode Mode, passes []pass) []pass {
	const mostTapsX = 81
	first := slices.IndexFunc(passes, func(p pass) bool { return p.axis == engine.Y })
	if first < 0 || first == len(passes)-1 || slices.ContainsFunc(passes[first:], func(p pass) bool { return !unrolled(traits, mode, p) }) {
		return passes
	}
	y, x, last := passes[first], passes[first+1], passes[len(passes)-1]
	if x.axis != engine.X || x.taps > mostTapsX || y.taps+x.taps > mostUnrolledWeights {
		return passes
	}
	y.thenX, y.out, y.outType, y.divisor = &x, last.out, last.outType, last.divisor
	if last.axis == engine.Z {
		y.thenZ = &last
	}
	return append(passes[:first], y)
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
	if x.GPU && p.isPlain() && a.mode == Weigh {
		const run = 15 // odd, so that items along x meet in no memory bank
		program := a.program(x.Traits, "separable.cl").Int("SEGMENT", segment).Int("RUN", run)
		return x.Launch(program, "long_pass", engine.Line(outer*engine.CeilDiv(length, run)*inner, group), args...)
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

// weights packs those of a pass and of the passes that are joined to it.
func (a arithmetic) weights(p pass) engine.Value {
	if a.mode != Weigh {
		return engine.Values[float32](0)
	}
	weights := p.weights
	for _, next := range []*pass{p.thenX, p.thenZ} {
		if next != nil {
			weights = slices.Concat(weights, next.weights)
		}
	}
	return engine.Values(weights...)
}

func (a arithmetic) unrolledProgram(traits engine.Traits, p pass, run, group int) engine.Program {
	var tapsX, tapsZ int
	if p.thenX != nil {
		tapsX = p.thenX.taps
	}
	if p.thenZ != nil {
		tapsZ = p.thenZ.taps
	}
	return a.program(traits, "separable_gpu.cl").Int("TAPS", p.taps).Int("TAPS_X", tapsX).Int("TAPS_Z", tapsZ).Int("RUN", run).Int("GROUP", group).
		Flag("FILLS", p.edge == volume.Constant)
}

// runFor returns how many outputs an item makes along y or z. More of them load a long halo less
// often, but NVIDIA's compiler stops unrolling at about 3,000 pairs of an input and an output,
// and the kernel is then ten times slower.
func (a arithmetic) runFor(taps int) int {
	switch {
	case a.mode == Weigh && taps > 32 && taps <= 49:
		return 32
	case taps > 161:
		return 8
	}
	return 16
}

func launchColumns(x *engine.Exec, a arithmetic, p pass, src, dst engine.Tile) error {
	outer, inner := p.view()
	_, length := p.lengths()
	run, group := a.runFor(p.taps), 128
	// Narrow samples need wider loads to keep the memory busy.
	if inner%4 == 0 && src.Type.Size() <= 2 && p.taps <= 17 {
		a.lanes, run = 4, 8
	}
	program := a.unrolledProgram(x.Traits, p, run, group)
	groups := outer * engine.CeilDiv(length, run) * engine.CeilDiv(inner/a.lanes, group)
	return x.Launch(program, "columns", engine.Line(groups*group, group),
		src, dst, a.weights(p), p.argument(), a.fill(p.fill), engine.Float(p.divisor), a.counter(x, dst))
}

// launchPlanes runs a pass along y with the passes that are joined to it.
func launchPlanes(x *engine.Exec, a arithmetic, p pass, src, dst engine.Tile) error {
	alongX := *p.thenX
	run, group := a.runFor(p.taps), gpuGroup
	switch {
	case p.thenZ != nil:
		run, group = 8, 128
	case alongX.taps > gpuGroup/3 && x.MaxGroup >= 2*gpuGroup:
		group = 2 * gpuGroup
	}
	for run > 8 && run*(group+4)*a.acc.Size()+1024 > x.LocalMemory {
		run /= 2
	}
	// Strips of equal width, in the multiples of 8 that items take.
	strips := engine.CeilDiv(p.out.X, (group-alongX.taps+1)/8*8)
	width := engine.CeilDiv(p.out.X, 8*strips) * 8
	perPlane := engine.CeilDiv(p.out.Y, run) * engine.CeilDiv(p.out.X, width)
	name, layers := "planes", p.out.Z
	args := []engine.Arg{src, dst, a.weights(p), p.argument(), a.fill(p.fill), engine.Float(p.divisor), a.counter(x, dst),
		alongX.argument(), a.fill(alongX.fill), engine.Int(width)}
	if p.thenZ != nil {
		// Each layer repeats the halo along z, so there are just enough to fill the device.
		depth := max(engine.CeilDiv(p.out.Z, engine.CeilDiv(16*x.ComputeUnits, perPlane)), 2)
		name, layers, args = "blocks", engine.CeilDiv(p.out.Z, depth), append(args, p.thenZ.argument(), engine.Int(depth))
	}
	return x.Launch(a.unrolledProgram(x.Traits, p, run, group), name, engine.Line(layers*perPlane*group, group), args...)
}
