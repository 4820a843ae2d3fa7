package tiff

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/codec"
	"github.com/voxcl/voxcl/volume"
)

// A stack is one series, with the meaning that its metadata gives to its pages.
type stack struct {
	meta        volume.Metadata
	storedType  string
	seriesCount int
	// files is all that the set needs, and members those whose Open gives this stack.
	files, members []string
	// partial says that the metadata also describes images in other files.
	partial bool
	// unit is the size of the compressed strips or tiles, if there are any.
	unit volume.Shape
	// read fills dst from the volume at frame t and channel c.
	read func(ctx context.Context, t, c int, dst chunk.View, cache *chunk.Cache[chunkKey]) error
}

// errStale marks metadata that contradicts the pages. The user can set it aside.
var errStale = errors.New("give the axes to read the pages as they are")

// interpret finds the kind of metadata that the file has, most reliable first.
func interpret(c *container, req request) (*stack, error) {
	description, err := c.text(c.first.find(tagDescription))
	if err != nil {
		return nil, err
	}
	software, err := c.text(c.first.find(tagSoftware))
	if err != nil {
		return nil, err
	}
	switch kind := microManagerKind(c); {
	case isOME(description):
		return readOME(c, description, req)
	case hasOMEName(c.path) && c.first.has(tagDescription) && strings.TrimSpace(description) == "" && kind == "":
		return nil, c.errorf("the place for its OME-XML is blank: writing it never finished; %w", errStale)
	case kind != "":
		return nil, c.errorf("%s is not supported; %w", kind, errStale)
	case c.first.has(tagLSM):
		return readLSM(c, req)
	case c.first.has(tagSTKPlanes):
		return readSTK(c, req)
	case strings.HasPrefix(description, "<MetaData>"):
		return readMetaSeries(c, req)
	case strings.HasPrefix(description, "ImageJ=") || strings.HasPrefix(description, "SCIFIO="):
		return readImageJ(c, description, req)
	case parseShaped(description) != nil:
		return readShaped(c, req)
	}
	if settings := parseScanImage(description + "\n" + software); settings != nil {
		return readScanImage(c, settings, req)
	}
	return readPlain(c, req)
}

// microManagerKind names the Micro-Manager files whose pages mean nothing
// without an index that is not read here.
func microManagerKind(c *container) string {
	if c.word != 4 || len(c.head) < 12 {
		return ""
	}
	switch c.order.Uint32(c.head[8:]) {
	case 54773648:
		return "a Micro-Manager stack without its OME-XML, as an interrupted acquisition leaves,"
	case 483729:
		return "Micro-Manager's NDTiff"
	}
	return ""
}

func (s *stack) finish(c *container) error {
	if s.files == nil {
		s.files, s.members = []string{c.path}, []string{c.path}
	}
	s.seriesCount = max(s.seriesCount, 1)
	s.meta.ChannelNames = chunk.Names(s.meta.ChannelNames, s.meta.Channels)
	if c.first.has(tagProvenance) {
		exact, err := c.value(c.first.find(tagProvenance))
		if err != nil {
			return err
		}
		if text, ours := strings.CutPrefix(string(exact), provenanceMark); ours {
			s.meta.Provenance = text
		}
	}
	if err := s.meta.Validate(); err != nil {
		return c.errorf("%s", strings.TrimPrefix(err.Error(), volume.ErrInvalid.Error()+": "))
	}
	return nil
}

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
