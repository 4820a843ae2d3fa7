package formula

import (
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// Totals describes an expression's finite values.
type Totals struct {
	Count         int64
	Sum, Min, Max float64
}

func (t *Totals) add(other Totals) {
	t.Count, t.Sum, t.Min, t.Max = t.Count+other.Count, t.Sum+other.Sum, min(t.Min, other.Min), max(t.Max, other.Max)
}

func (b *Bound) noTotals() []Totals {
	return slices.Repeat([]Totals{{Min: math.Inf(1), Max: math.Inf(-1)}}, len(b.results))
}

// Reduce evaluates all the expressions in one pass over the inputs.
func (b *Bound) Reduce(job *engine.Job) ([]Totals, error) {
	var parts reduce.Parts[[]Totals]
	scan, program := b.stage("reduce"), b.program("wide.cl", "formula_reduce.cl")
	scan.Scratch = func(_ []volume.Box, out volume.Box) []int64 {
		return []int64{b.recordBytes(recordGroups(job.Device().Traits(), out))}
	}
	scan.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		if !x.Go {
			totals, err := b.reduceOnDevice(x, program, in, out.Box)
			if err == nil {
				parts.Add(out.Box.Min, totals)
			}
			return err
		}
		return x.ParallelRuns(out.Box, func(runs iter.Seq[engine.Run]) { parts.Add(b.reduceInGo(in, runs)) })
	}
	if err := job.Scan(scan); err != nil {
		return nil, err
	}
	all := b.noTotals()
	for _, part := range parts.InOrder() {
		for i := range all {
			all[i].add(part[i])
		}
	}
	return all, nil
}

func (b *Bound) reduceInGo(in []engine.Tile, runs iter.Seq[engine.Run]) (last volume.Point, totals []Totals) {
	m, totals := b.newMachine(), b.noTotals()
	for run := range runs {
		m.evaluate(in, run)
		for i := range totals {
			part := totals[i]
			part.Count, part.Sum = int64(run.Len), 0
			for _, value := range m.result(i, run) {
				v := float64(value)
				if !(v >= part.Min && v <= part.Max) {
					if !(math.Abs(v) <= math.MaxFloat32) {
						part.Count--
						continue
					}
					part.Min, part.Max = min(part.Min, v), max(part.Max, v)
				}
				part.Sum += v
			}
			totals[i].add(part)
		}
		last = run.Start
	}
	return last, totals
}

// recordWords is the size of formula_reduce.cl's record in 64-bit words.
const recordWords = 3

func (b *Bound) recordBytes(groups int) int64 {
	return int64(groups * len(b.results) * recordWords * 8)
}

func recordGroups(traits engine.Traits, box volume.Box) int {
	return min(engine.CeilDiv(box.Shape().Len(), 8192), 4*traits.ComputeUnits)
}

func (b *Bound) reduceOnDevice(x *engine.Exec, program engine.Program, in []engine.Tile, box volume.Box) ([]Totals, error) {
	group, groups := 1, recordGroups(x.Traits, box)
	if x.GPU {
		group = 1 << (bits.Len(uint(min(x.MaxGroup, 256))) - 1)
	}
	records, err := x.Alloc(b.recordBytes(groups))
	if err != nil {
		return nil, err
	}
	program = program.Flag("DOUBLES", x.Doubles).Int("GROUP", group).Int("BATCH", b.batch(x, 4))
	if err := x.Launch(program, "totals", engine.Line(groups*group, group), b.args(in, box, records)...); err != nil {
		return nil, err
	}
	words := make([]uint64, records.Bytes()/8)
	if err := x.Read(engine.AsBytes(words), records); err != nil {
		return nil, err
	}
	totals := b.noTotals()
	for i := range len(words) / recordWords {
		record := words[i*recordWords:]
		limits, total := engine.FromBytes[float32](engine.AsBytes(record[1:2])), &totals[i%len(totals)]
		total.add(Totals{int64(record[2]), reduce.FromWide(x, record[0]), float64(limits[0]), float64(limits[1])})
		if !(math.Abs(total.Sum) <= math.MaxFloat64) {
			return nil, fmt.Errorf("%w: a sum exceeds 3e38, and the device has no float64", engine.ErrUnsupported)
		}
	}
	return totals, nil
}
