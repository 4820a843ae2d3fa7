package formula

import (
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
)

// machine evaluates bound code in Go, a run at a time. Each register is a row.
type machine struct {
	*Bound
	rows  [temporaries + 1][][]float32
	steps []func(out, a, b, c []float32)
}

func (b *Bound) newMachine() *machine {
	m := &machine{Bound: b}
	for bank, count := range map[bank]int{variables: len(b.sources), numbers: len(b.numbers), temporaries: len(b.instructions)} {
		m.rows[bank] = slices.Collect(slices.Chunk(make([]float32, count*engine.RunLength), engine.RunLength))
	}
	m.rows[0] = [][]float32{nil} // the zero register is an absent argument
	for i, value := range b.numbers {
		fill(m.rows[numbers][i], value)
	}
	for _, in := range b.instructions {
		m.steps = append(m.steps, functionNamed(in.function).row)
	}
	return m
}

func fill(row []float32, value float32) {
	for i := range row {
		row[i] = value
	}
}

func (m *machine) row(r register) []float32 { return m.rows[r.bank][r.index] }

// result is valid until the next evaluation.
func (m *machine) result(i int, run engine.Run) []float32 { return m.row(m.results[i])[:run.Len] }

func (m *machine) evaluate(in []engine.Tile, run engine.Run) {
	for i, s := range m.sources {
		row := m.rows[variables][i][:run.Len]
		switch {
		case s.input >= 0:
			load(row, in[s.input], run)
		case s.axis == engine.X:
			for k := range row {
				row[k] = float32(run.Start.X + k)
			}
		default:
			fill(row, float32(engine.Axes(run.Start)[s.axis]))
		}
	}
	for i, in := range m.instructions {
		m.steps[i](m.rows[temporaries][i][:run.Len], m.row(in.args[0]), m.row(in.args[1]), m.row(in.args[2]))
	}
}

func load(row []float32, tile engine.Tile, run engine.Run) {
	step, offset := steps(tile.Shape()), run.Start.Sub(tile.Box.Min)
	at := offset.Z*step.Z + offset.Y*step.Y + offset.X*step.X
	if step.X == 0 {
		engine.LoadRow(row[:1], tile, at)
		fill(row, row[0])
		return
	}
	engine.LoadRow(row, tile, at)
}
