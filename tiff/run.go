package tiff

import (
	"context"
	"fmt"
	"slices"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/codec"
	"github.com/voxcl/voxcl/volume"
)

// A run is a number of like pages, all checked.
type run struct {
	*format
	count int
	at    func(i int) plane
}

// listedRun checks that the pages are alike and whole.
func listedRun(pages []*page) (run, error) {
	// Chunks may share their bytes, but not so as to make a small file huge.
	const sharedBytes = 16 << 20
	claimed := map[*source]float64{}
	for _, p := range pages {
		if err := p.check(); err != nil {
			return run{}, err
		}
		if !p.sameImage(pages[0].format) {
			return run{}, p.errorf("it has %v, in a stack of %v", p.format, pages[0].format)
		}
		claimed[p.src] += p.pageBytes() * float64(p.across())
		if most := float64(p.src.size()) * codec.MaxRatio; claimed[p.src] > max(most, sharedBytes) {
			return run{}, p.src.errorf("its pages claim more pixels than %d bytes can hold", p.src.size())
		}
	}
	return run{pages[0].format, len(pages), func(i int) plane { return plane{page: pages[i]} }}, nil
}

// impliedRun returns count pages that lie back to back, of which only the first
// few have IFDs.
func impliedRun(c *container, listed []*page, count float64) (run, error) {
	if _, err := listedRun(listed); err != nil {
		return run{}, err
	}
	first := listed[0]
	start, size := first.offsets[0], int64(first.pageBytes())
	for i, p := range listed {
		if !p.contiguous() || p.offsets[0] != start+int64(i)*size {
			return run{}, c.errorf("its metadata lists %.0f images, and it has %d pages; %w", count, len(listed), errStale)
		}
	}
	if count*float64(size) > float64(c.size()-start) {
		return run{}, c.errCutOff(fmt.Sprintf("the %.0f images that its metadata lists", count))
	}
	for _, p := range c.pages {
		if p.ifdOffset >= start && p.ifdOffset < start+int64(count)*size {
			return run{}, c.errorf("its metadata lists %.0f images, and it has %d pages; %w", count, len(listed), errStale)
		}
	}
	return run{first.format, int(count), func(i int) plane { return plane{page: first, shift: int64(i) * size} }}, nil
}

// stack arranges the pages in the given order, with their samples as channels.
func (r run) stack(order axes) *stack {
	return r.stackOfSamples(append(slices.Clip(order), axis{'C', r.samples}))
}

// stackOfSamples arranges the planes that each sample of each page makes.
func (r run) stackOfSamples(order axes) *stack {
	s := r.describe(order)
	s.meta.Shape.Y, s.meta.Shape.X = r.height, r.width
	if r.compression != uncompressed {
		s.unit = volume.Shape{Z: 1, Y: min(r.chunkHeight, r.height), X: min(r.chunkWidth, r.width)}
	}
	s.read = func(ctx context.Context, t, c int, dst chunk.View, cache *chunk.Cache[chunkKey]) error {
		return readPlanes(ctx, dst, cache, func(z int) plane {
			i := order.index(t, c, z)
			p := r.at(i / r.samples)
			p.sample = i % r.samples
			return p
		})
	}
	return s
}

func (r run) describe(order axes) *stack {
	s := &stack{storedType: r.storedType()}
	s.meta.Type, s.meta.Frames, s.meta.Channels = r.sampleType(), order.size('T'), order.size('C')
	s.meta.Shape = volume.Shape{Z: order.size('Z'), Y: order.size('Y'), X: order.size('X')}
	return s
}

func readPlanes(ctx context.Context, dst chunk.View, cache *chunk.Cache[chunkKey], planeAt func(z int) plane) error {
	type task struct {
		plane plane
		part  volume.Box
	}
	// Tasks are listed a batch at a time, so that their list stays small.
	const batch = 4096
	var tasks []task
	for z := dst.Box.Min.Z; z < dst.Box.Max.Z; z++ {
		p := planeAt(z)
		grid := p.taskGrid()
		cells := grid.Cells(dst.Box)
		for y := cells.Min.Y; y < cells.Max.Y; y++ {
			for x := cells.Min.X; x < cells.Max.X; x++ {
				tasks = append(tasks, task{p, grid.Box(volume.Point{Z: z, Y: y, X: x}).Intersect(dst.Box)})
			}
		}
		if len(tasks) < batch && z+1 < dst.Box.Max.Z {
			continue
		}
		err := chunk.Parallel(ctx, len(tasks), func(i int) error { return tasks[i].plane.read(dst, tasks[i].part, cache) })
		if err != nil {
			return err
		}
		tasks = tasks[:0]
	}
	return nil
}
