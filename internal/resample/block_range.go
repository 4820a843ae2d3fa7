package resample

import (
	"math"
	"sync"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// blockRanges holds the least and the greatest sample of each block of a volume,
// widened to whole numbers.
type blockRanges struct {
	block  [3]int
	counts volume.Shape
	ranges [][2]int32
}

const mostBlocks = 1 << 13

// measureBlocks reads a float32 or float64 stage.
func measureBlocks(job *engine.Job, in *engine.Stage) (*blockRanges, error) {
	b := &blockRanges{block: [3]int{1, 2, 8}}
	for axis := 0; ; axis = (axis + 1) % 3 {
		if b.counts = b.blocksOf(in.Info.Shape.Box()).Shape(); b.counts.Len() <= mostBlocks {
			break
		}
		b.block[axis] = min(2*b.block[axis], engine.Axes(in.Info.Shape)[axis])
	}
	b.ranges = make([][2]int32, b.counts.Len())
	for i := range b.ranges {
		b.ranges[i] = [2]int32{math.MaxInt32, math.MinInt32}
	}
	var mu sync.Mutex
	scan := &engine.Stage{Name: "coordinates", Info: in.Info, Inputs: []*engine.Stage{in}}
	scan.Scratch = func(_ []volume.Box, box volume.Box) []int64 { return []int64{8 * int64(b.blocksOf(box).Shape().Len())} }
	scan.Run = func(x *engine.Exec, in []engine.Tile, _ engine.Tile) error {
		found, err := b.measure(x, in[0])
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		b.each(in[0].Box, func(r *[2]int32) {
			r[0], r[1] = min(r[0], found[0]), max(r[1], found[1])
			found = found[2:]
		})
		return nil
	}
	return b, job.Scan(scan)
}

// blocksOf returns the indexes of the blocks that a box touches.
func (b *blockRanges) blocksOf(box volume.Box) volume.Box {
	lo, hi := engine.Axes(box.Min), engine.Axes(box.Max)
	for axis, n := range b.block {
		lo[axis], hi[axis] = lo[axis]/n, engine.CeilDiv(hi[axis], n)
	}
	return engine.BoxOf(lo, hi)
}

// each visits, in order, the range of every block that a box touches.
func (b *blockRanges) each(box volume.Box, visit func(*[2]int32)) {
	blocks := b.blocksOf(box)
	for z := blocks.Min.Z; z < blocks.Max.Z; z++ {
		for y := blocks.Min.Y; y < blocks.Max.Y; y++ {
			row := b.ranges[(z*b.counts.Y+y)*b.counts.X:]
			for x := blocks.Min.X; x < blocks.Max.X; x++ {
				visit(&row[x])
			}
		}
	}
}

// within returns a range that holds every sample of a box.
func (b *blockRanges) within(box volume.Box) (least, most int) {
	least, most = math.MaxInt32, math.MinInt32
	b.each(box, func(r *[2]int32) { least, most = min(least, int(r[0])), max(most, int(r[1])) })
	return least, most
}

// measure returns a pair of numbers for each block that a tile touches.
func (b *blockRanges) measure(x *engine.Exec, tile engine.Tile) ([]int32, error) {
	blocks, block := b.blocksOf(tile.Box), engine.ShapeOf(b.block)
	counts := blocks.Shape()
	corner := volume.Point{Z: blocks.Min.Z * block.Z, Y: blocks.Min.Y * block.Y, X: blocks.Min.X * block.X}.Sub(tile.Box.Min)
	found := make([]int32, 2*counts.Len())
	if x.Go {
		twin := rangeOf[float32]
		if tile.Type == volume.Float64 {
			twin = rangeOf[float64]
		}
		return found, x.Parallel(counts.Len(), func(first, end int) {
			for i := first; i < end; i++ {
				at := volume.Point{Z: i / counts.X / counts.Y * block.Z, Y: i / counts.X % counts.Y * block.Y, X: i % counts.X * block.X}
				found[2*i], found[2*i+1] = twin(tile, block.Box().Add(corner.Add(at)).Intersect(tile.Shape().Box()))
			}
		})
	}
	ranges, err := x.Alloc(int64(4 * len(found)))
	if err != nil {
		return nil, err
	}
	group := 1
	if x.GPU {
		group = 128
	}
	program := engine.NewProgram("block_range.cl").Type("IN", tile.Type).Int("GROUP", group)
	err = x.Launch(program, "block_range", engine.Line(counts.Len()*group, group),
		tile, engine.Int4(tile.Shape()), engine.Int4(corner), engine.Int4(block), engine.Int4(counts), ranges)
	if err != nil {
		return nil, err
	}
	return found, x.Read(engine.AsBytes(found), ranges)
}

// rangeOf is the Go twin of block_range, for a box relative to the tile.
func rangeOf[T float32 | float64](tile engine.Tile, box volume.Box) (int32, int32) {
	samples, shape := engine.Samples[T](tile.Buffer), tile.Shape()
	least, most := T(math.Inf(1)), T(math.Inf(-1))
	for z := box.Min.Z; z < box.Max.Z; z++ {
		for y := box.Min.Y; y < box.Max.Y; y++ {
			for _, v := range samples[(z*shape.Y+y)*shape.X:][box.Min.X:box.Max.X] {
				least, most = min(least, v), max(most, v)
			}
		}
	}
	if reach := float64(max(-least, most)); math.IsNaN(reach) || reach > MaxCoordinate {
		return math.MinInt32, math.MaxInt32
	}
	return int32(math.Floor(float64(least))), int32(math.Ceil(float64(most)))
}
