package spectral

import (
	"fmt"
	"strings"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral/butterfly"
)

// gpuProgram appends fft_gpu.cl, set up for a plan, to a program.
func gpuProgram(base engine.Program, p *plan) engine.Program {
	return base.With("fft_gpu.cl").Int("N", p.n).Int("PADDED", p.padded).
		Int("FIRST", p.radices[0]).Int("LAST", p.radices[len(p.radices)-1]).
		Int("ITEMS", p.items).Int("LINES", p.lines).Int("HELD", p.held()).Int("CELLS", p.cells()).
		Flag("CONTIGUOUS", p.contiguous).Registers(p.registers).
		Define("STAGES_OUT", p.stages(p.radices)).Define("STAGES_BACK", p.stages(reversed(p.radices))).
		Generated(func() string { return butterfly.OpenCL("float", p.radices) })
}

// stages lists the macros that transform a line with radices in this order.
func (p *plan) stages(radices []int) string {
	var text strings.Builder
	done := 1
	for i, radix := range radices {
		fmt.Fprintf(&text, "STAGE(%d, %d) ", radix, done)
		if i+1 < len(radices) {
			fmt.Fprintf(&text, "EXCHANGE(%d, %d, %d, %d) ", radix, done, p.gap(radix, done), radices[i+1])
		}
		done *= radix
	}
	return text.String()
}

func (p *plan) grid(lines int) engine.Grid {
	return engine.Line(engine.CeilDiv(lines, p.lines)*p.group(), p.group())
}

func gpuLines(x *engine.Exec, p *plan, table *engine.Buffer, pass linePass) error {
	program := gpuProgram(engine.NewProgram().Flag("PRODUCT", pass.factor != nil), p)
	return x.Launch(program, "fft_lines", p.grid(pass.numbers().len()), pass.dst, pass.src, pass.factor, table,
		pass.numbers().arg(), engine.Int(pass.inner), engine.Float(sign(pass.conjugate)), engine.Float(pass.scale), pass.in.arg(), pass.out.arg())
}

func gpuRows(x *engine.Exec, p *plan, table *engine.Buffer, pass rowPass) error {
	program := gpuProgram(pass.step.program().Flag("INVERSE", pass.inverse).Flag("FORWARD", pass.forward), p)
	args := append([]engine.Arg{pass.spectrum, table}, pass.args()...)
	return x.Launch(program, "fft_rows", p.grid(engine.CeilDiv(pass.rows().len(), pass.rowsPerLine)), args...)
}
