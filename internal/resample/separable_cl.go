package resample

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// groupSize is the most items in a group on a GPU.
const groupSize = 256

// localRoom leaves some local memory for a kernel's small arrays and the driver.
func localRoom(device engine.Traits) int { return device.LocalMemory - 2048 }

// enlargePlanes is the depth of the block that a group of the kernel enlarge makes.
const enlargePlanes = 16

// tapsWords is the size of the kernel's Taps in ints, padding included.
func (m *Method) tapsWords() int { return [...]int{0: 3, 1: 4, 3: 12}[m.Order] }

func (m *Method) pack(tables [3][]taps) []uint32 {
	words, weightCount := m.tapsWords(), 1+3*m.tapsBefore()
	packed := make([]uint32, (len(tables[0])+len(tables[1])+len(tables[2]))*words)
	rest := packed
	for _, table := range tables {
		for i := range table {
			t := &table[i]
			for k, at := range t.at[:m.taps()] {
				rest[k] = uint32(at)
			}
			rest[m.taps()] = t.seen
			for k, weight := range t.weights[:weightCount] {
				rest[words-weightCount+k] = math.Float32bits(weight)
			}
			rest = rest[words:]
		}
	}
	return packed
}

func (w *view) resample(x *engine.Exec, out engine.Tile, tables [3][]taps) error {
	packed := engine.AsBytes(w.pack(tables))
	table, err := x.Alloc(int64(len(packed)))
	if err != nil {
		return err
	}
	if err := x.Write(table, packed); err != nil {
		return err
	}
	run, group := volume.Shape{Z: 1, Y: 16, X: 4}, [3]int{64, 1, 1}
	if out.Type.Size() > 8 {
		run.X = 1
	}
	program := w.program("resample.cl", w.tile.Type, out.Type).Int("LANES", run.X).Int("ROWS", run.Y)
	args := []engine.Arg{w.tile, w.fill, out, engine.Int4(out.Shape()), w.clipCounter(x, out), table}
	if x.GPU {
		program, group = program.Int("PLANES", enlargePlanes), [3]int{32, 1, 4}
		bytes := w.mostTaps(tables[engine.Z], enlargePlanes) * w.mostTaps(tables[engine.Y], run.Y) * 64 * 4
		if w.Order > 0 && out.Shape().Z >= enlargePlanes/2 && x.MaxGroup >= groupSize && bytes <= localRoom(x.Traits) {
			return x.Launch(program, "enlarge", gridOf(out.Shape(), run, [3]int{16, 1, enlargePlanes}), append(args, engine.Local(bytes))...)
		}
	}
	return x.Launch(program, "resample", gridOf(out.Shape(), run, group), args...)
}

// mostTaps returns the most taps that any block of positions has.
func (m *Method) mostTaps(table []taps, block int) (most int) {
	for first := 0; first < len(table); first += block {
		last := min(first+block, len(table)) - 1
		most = max(most, int(table[last].seen-table[first].seen)+m.taps())
	}
	return most
}
