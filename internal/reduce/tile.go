package reduce

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// terms says what is added up for two inputs. For one, it is the samples.
type terms struct {
	centres     [2]float64
	differences bool
	// lifted multiplies both factors by lift.
	lifted bool
}

// Pairs of floats lose bits of the products below tinyProduct, and in the end all.
const tinyProduct, lift = 0x1p-70, 0x1p80

func (t terms) overTiles(x *engine.Exec, in []engine.Tile) (Summary, error) {
	fold := t.onDevice
	if x.Go {
		fold = t.inGo
	}
	parts, err := fold(x, in)
	if err != nil {
		return Summary{}, err
	}
	summary := merge(parts)
	if !x.Doubles && !(math.Abs(summary.Sum) <= math.MaxFloat64) {
		return Summary{}, fmt.Errorf("%w: a sum exceeds 3e38, and the device has no float64", engine.ErrUnsupported)
	}
	if !x.Doubles && len(in) > 1 && max(math.Abs(summary.Sum), summary.Max) < tinyProduct {
		t.lifted = true
		if parts, err = t.onDevice(x, in); err != nil {
			return Summary{}, err
		}
		// A huge factor of 0 overflows, and then the first result stands.
		if again := merge(parts); math.Abs(again.Sum) <= math.MaxFloat64 {
			summary.Sum, summary.Max = again.Sum/(lift*lift), again.Max/(lift*lift)
		}
	}
	summary.Count = int64(in[0].Shape().Len()) - summary.NonFinite
	return summary, nil
}

// pointAt returns the position of a tile's i-th sample.
func pointAt(tile engine.Tile, i int) volume.Point {
	shape := tile.Shape()
	return tile.Box.Min.Add(volume.Point{Z: i / shape.X / shape.Y, Y: i / shape.X % shape.Y, X: i % shape.X})
}

// groupSize is a power of two on a GPU, and otherwise 1.
func groupSize(x *engine.Exec) int {
	if !x.GPU {
		return 1
	}
	return 1 << (bits.Len(uint(min(x.MaxGroup, 256))) - 1)
}

// recordWords is the size of reduce.cl's record in 64-bit words.
const recordWords = 4

func (t terms) onDevice(x *engine.Exec, in []engine.Tile) ([]Summary, error) {
	tile, other, count := in[0], in[len(in)-1], in[0].Shape().Len()
	group, lanes, ahead, loaded := groupSize(x), 8, 1, 16
	if x.GPU {
		lanes, ahead, loaded = 1, 4, max(16/max(tile.Type.Size(), other.Type.Size()), 2)
	}
	// The records stay within the room that every tile has for tables.
	groups := min(engine.CeilDiv(count, max(32*group, 4096)), 4*x.ComputeUnits, 1024)
	words := make([]uint64, groups*recordWords)
	records, err := x.Alloc(int64(8 * len(words)))
	if err != nil {
		return nil, err
	}
	defer x.Free(records)
	program := WideProgram(x, "reduce.cl").Type("IN", tile.Type).Flag("PAIR", len(in) > 1).
		Int("GROUP", group).Int("LANES", lanes).Int("AHEAD", ahead).Int("LOADED", loaded)
	if len(in) > 1 {
		program = program.Type("OTHER", other.Type)
	}
	if t.lifted {
		program = program.Define("LIFT", fmt.Sprintf("%xf", float64(lift)))
	}
	var differences engine.Int
	if t.differences {
		differences = 1
	}
	err = x.Launch(program, "reduce", engine.Line(groups*group, group),
		tile, other, engine.Int(count), Wide(x, t.centres[0]), Wide(x, t.centres[1]), differences, records)
	if err == nil {
		err = x.Read(engine.AsBytes(words), records)
	}
	if err != nil {
		return nil, err
	}
	parts := make([]Summary, groups)
	for i := range parts {
		record := words[i*recordWords:]
		parts[i] = Summary{Sum: FromWide(x, record[0]), Min: FromWide(x, record[1]), Max: FromWide(x, record[2])}
		if skipped := engine.FromBytes[int32](engine.AsBytes(record[3:4])); skipped[0] > 0 {
			parts[i].NonFinite, parts[i].First = int64(skipped[0]), pointAt(tile, int(skipped[1]))
		}
	}
	return parts, nil
}

func (t terms) inGo(x *engine.Exec, in []engine.Tile) ([]Summary, error) {
	const row, block = 1 << 10, 1 << 16
	count := in[0].Shape().Len()
	parts := make([]Summary, engine.CeilDiv(count, block))
	err := x.Parallel(len(parts), func(first, end int) {
		var values, others [row]float64
		for b := first; b < end; b++ {
			part := merge(nil)
			for at := b * block; at < min((b+1)*block, count); at += row {
				n := min(row, count-at)
				LoadRow(values[:n], in[0], at)
				if len(in) > 1 {
					LoadRow(others[:n], in[1], at)
					t.combine(values[:n], others[:n])
				}
				part.add(values[:n], in[0], at)
			}
			parts[b] = part
		}
	})
	return parts, err
}

// combine replaces values by their terms. A term with a part that is not finite is
// not finite either.
func (t terms) combine(values, others []float64) {
	for i, b := range others {
		if a := values[i]; t.differences {
			values[i] = (a - b) * (a - b)
		} else {
			values[i] = (a - t.centres[0]) * (b - t.centres[1])
		}
	}
}

// add takes in the values that start at index at of a tile.
func (s *Summary) add(values []float64, tile engine.Tile, at int) {
	sum, least, most := 0.0, s.Min, s.Max
	for i, v := range values {
		if !(v >= least && v <= most) {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				if s.NonFinite++; s.NonFinite == 1 {
					s.First = pointAt(tile, at+i)
				}
				continue
			}
			least, most = min(least, v), max(most, v)
		}
		sum += v
	}
	s.Sum, s.Min, s.Max = s.Sum+sum, least, most
}
