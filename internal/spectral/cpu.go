package spectral

import (
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral/butterfly"
	"github.com/voxcl/voxcl/volume"
)

// widestStrip is the most vectors of lines that an item gathers at once.
const widestStrip = 16

// workspace is the memory in which the items of fft_cpu.cl transform their lines.
type workspace struct {
	// Each item has buffers of room samples, and gathers wide vectors of lines.
	items, room, wide int
	bytes             int64
}

func newWorkspace(traits engine.Traits, p *plan, lines, wide, buffers int) workspace {
	// An odd size keeps the buffers from competing for the same lines of the cache.
	w := workspace{room: (p.padded + 2) | 1, wide: wide}
	w.items = min(engine.CeilDiv(lines, wide*max(traits.VectorWidth, 1)), 2*traits.ComputeUnits)
	w.bytes = int64(w.items*buffers*w.room*traits.VectorWidth) * complexBytes
	return w
}

func lineWorkspace(traits engine.Traits, p *plan, lines lineSet) workspace {
	const cache = 128 << 10
	vector := max(traits.VectorWidth, 1)
	wide := min(max(cache/(p.padded*vector*complexBytes), 2), widestStrip, engine.CeilDiv(lines.inner, vector))
	return newWorkspace(traits, p, lines.outer.End*lines.inner, wide, 2*wide+1)
}

func rowWorkspace(traits engine.Traits, p *plan, shape volume.Shape) workspace {
	return newWorkspace(traits, p, shape.Z*shape.Y, 1, 2)
}

// cpuLaunch passes a kernel its buffers, the plan, the workspace and then args.
func cpuLaunch(x *engine.Exec, base engine.Program, kernel string, buffers []engine.Arg, p *plan, w workspace, args []engine.Arg) error {
	memory, err := x.Alloc(w.bytes)
	if err != nil {
		return err
	}
	defer x.Free(memory)
	var packed uint64 // no length up to longestLine has more than eight
	for _, radix := range slices.Backward(p.radices) {
		packed = packed<<8 | uint64(radix)
	}
	program := base.With("fft_cpu.cl").Int("WIDE", widestStrip).Flag("RARE_RADICES", p.padded%11 == 0 || p.padded%13 == 0).
		Generated(func() string { return butterfly.OpenCL("V(float)", radices) })
	plan := []engine.Arg{engine.Values(int32(p.n), int32(p.padded)), engine.Values(packed), memory, engine.Int(w.room)}
	return x.Launch(program, kernel, engine.Line(w.items, 1), slices.Concat(buffers, plan, args)...)
}

func cpuLines(x *engine.Exec, p *plan, table *engine.Buffer, pass linePass) error {
	w := lineWorkspace(x.Traits, p, pass.lineSet)
	return cpuLaunch(x, engine.NewProgram(), "fft_lines", []engine.Arg{pass.dst, pass.src, pass.factor, table}, p, w, []engine.Arg{
		engine.Int(w.wide), pass.outer.arg(), engine.Int(pass.inner),
		engine.Float(sign(pass.conjugate)), engine.Float(pass.scale), pass.in.arg(), pass.out.arg(),
	})
}

func cpuRows(x *engine.Exec, p *plan, table *engine.Buffer, pass rowPass) error {
	w := rowWorkspace(x.Traits, p, pass.shape)
	return cpuLaunch(x, pass.step.program(), "fft_rows", []engine.Arg{pass.spectrum, table}, p, w, pass.args())
}
