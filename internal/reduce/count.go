package reduce

import (
	"sync"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// localBins is how many counts a group of any device keeps in local memory.
const localBins = 3 << digitBits

// counter sorts the samples of a stage into bins.
type counter struct {
	bins   int
	kernel string
	// table, if not empty, is uploaded for args.
	table []byte
	// args returns the kernel's own arguments for counting the bins from first to end,
	// or nil if those are empty.
	args func(table *engine.Buffer, first, end int) []engine.Arg
	// inGo counts a row of keys.
	inGo func(counts []uint32, row []uint64)
}

func (c counter) count(job *engine.Job, in *engine.Stage) ([]int64, error) {
	var mu sync.Mutex
	totals := make([]int64, c.bins)
	add := func(counts []uint32) {
		mu.Lock()
		defer mu.Unlock()
		for i, n := range counts {
			totals[i] += int64(n)
		}
	}
	scan := &engine.Stage{Name: "count", Info: in.Info, Inputs: []*engine.Stage{in}}
	scan.Scratch = func([]volume.Box, volume.Box) []int64 { return []int64{4 * int64(c.bins), int64(len(c.table))} }
	scan.Run = func(x *engine.Exec, in []engine.Tile, _ engine.Tile) error {
		if x.Go {
			return c.countInGo(x, in[0], add)
		}
		counts, err := c.countOnDevice(x, in[0])
		if err == nil {
			add(counts)
		}
		return err
	}
	if err := job.Scan(scan); err != nil {
		return nil, err
	}
	return totals, nil
}

func (c counter) countInGo(x *engine.Exec, tile engine.Tile, add func([]uint32)) error {
	const row = 1 << 10
	count, block := tile.Shape().Len(), max(16*c.bins/row, 64)*row
	return x.Parallel(engine.CeilDiv(count, block), func(first, end int) {
		counts, loaded := make([]uint32, c.bins), make([]uint64, row)
		for at := first * block; at < min(end*block, count); at += row {
			loaded = loaded[:min(row, count-at)]
			keys{tile.Type}.loadRow(loaded, tile, at)
			c.inGo(counts, loaded)
		}
		add(counts)
	})
}

func (c counter) countOnDevice(x *engine.Exec, tile engine.Tile) ([]uint32, error) {
	counts, count := make([]uint32, c.bins), tile.Shape().Len()
	result, err := x.Alloc(4 * int64(c.bins))
	if err == nil {
		err = x.Write(result, engine.AsBytes(counts))
	}
	var table *engine.Buffer
	if err == nil && len(c.table) > 0 {
		table, err = engine.Table(x, c.table)
	}
	if err != nil {
		return nil, err
	}
	group, atOnce := groupSize(x), localBins
	if !x.GPU {
		atOnce = max(min(x.LocalMemory/8, 1<<16), localBins)
	}
	program := engine.NewProgram("histogram.cl").Type("IN", tile.Type).Int("GROUP", group).Int("MOST_BINS", atOnce)
	grid := engine.Line(min(engine.CeilDiv(count, 4*localBins), 4*x.ComputeUnits)*group, group)
	for first := 0; first < c.bins; first += atOnce {
		end := min(first+atOnce, c.bins)
		args := c.args(table, first, end)
		if args == nil {
			continue
		}
		common := []engine.Arg{tile, engine.Int(count), result, engine.Int(first), engine.Int(end - first)}
		if err := x.Launch(program, c.kernel, grid, append(common, args...)...); err != nil {
			return nil, err
		}
	}
	return counts, x.Read(engine.AsBytes(counts), result)
}
