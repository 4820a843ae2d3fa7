package tiff

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/units"
	"github.com/voxcl/voxcl/volume"
)

// shaped is tifffile's description: the pages, joined, are an array of Shape.
type shaped struct {
	Shape     []int  `json:"shape"`
	Axes      string `json:"axes,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	// Own carries the metadata of stacks whose type neither ImageJ nor OME has.
	Own *shapedMetadata `json:"voxcl,omitempty"`
}

type shapedMetadata struct {
	Spacing       [3]float64 `json:"spacing_um"`
	FrameInterval float64    `json:"frame_interval_s"`
	ChannelNames  []string   `json:"channel_names,omitempty"`
	Provenance    string     `json:"provenance,omitempty"`
}

// parseShaped returns nil if text is not such a description.
func parseShaped(text string) *shaped {
	if tuple, old := strings.CutPrefix(text, "shape=("); old {
		text = `{"shape":[` + strings.TrimRight(tuple, ",) \n") + "]}"
	}
	if !strings.HasPrefix(text, "{") {
		return nil
	}
	if !json.Valid([]byte(text)) {
		// Python writes these, which JSON lacks, for its users' own values.
		text = strings.NewReplacer("NaN", "0", "Infinity", "0").Replace(text)
	}
	s := new(shaped)
	if json.Unmarshal([]byte(text), s) != nil || len(s.Shape) == 0 || len(s.Shape) > 64 || slices.Min(s.Shape) < 1 {
		return nil
	}
	return s
}

type shapedSeries struct {
	*shaped
	pages []*page
	count float64 // pages that the shape calls for
}

func listShaped(c *container) ([]shapedSeries, error) {
	var list []shapedSeries
	budget := 2 * c.size() // pages may share a description
	for pages := c.images(); len(pages) > 0; {
		p := pages[0]
		text, err := c.text(p.description)
		if err != nil {
			return nil, err
		}
		series := shapedSeries{shaped: parseShaped(text), count: 1}
		if budget -= p.description.length(); series.shaped == nil || budget < 0 {
			return nil, p.errorf("it is not part of the shapes that the file describes; %w", errStale)
		}
		for _, size := range series.Shape {
			series.count *= float64(size)
		}
		series.count /= float64(p.width) * float64(p.height) * float64(p.samples)
		n := int(min(series.count, maxPages+1))
		if series.Truncated {
			n = 1
		} else if n > len(pages) {
			return nil, c.errorf("planes are missing: its shape %v needs %.0f pages, and it has %d; %w", series.Shape, series.count, len(pages), errStale)
		}
		if !(series.count >= 1 && series.count < 1<<50) || series.count != float64(int64(series.count)) {
			return nil, p.errorf("the shape %v does not fit pages of %v; %w", series.Shape, p.format, errStale)
		}
		series.pages, pages = pages[:n], pages[n:]
		list = append(list, series)
	}
	return list, nil
}

func readShaped(c *container, req request) (*stack, error) {
	list, err := listShaped(c)
	if err != nil {
		return nil, err
	}
	// Planes appended one at a time are a stack, although each has its own shape.
	if len(list) > 1 && !slices.ContainsFunc(list, func(s shapedSeries) bool { return s.count > 1 || len(s.Shape) > 2 && s.pages[0].samples == 1 }) {
		return readPlain(c, req)
	}
	if err := req.checkSeries(c, len(list)); err != nil {
		return nil, err
	}
	series := list[req.series]
	pages, err := listedRun(series.pages)
	if err == nil && series.Truncated {
		pages, err = impliedRun(c, series.pages, series.count)
	}
	if err != nil {
		return nil, err
	}
	order, err := series.order(c, req.axes)
	if err != nil {
		return nil, err
	}
	s := pages.stackOfArray(order)
	s.seriesCount = len(list)
	if own := series.Own; own != nil {
		s.meta.Spacing = volume.Vec{Z: own.Spacing[0], Y: own.Spacing[1], X: own.Spacing[2]}
		s.meta.FrameInterval, s.meta.ChannelNames, s.meta.Provenance = units.Seconds(own.FrameInterval, "s"), own.ChannelNames, own.Provenance
		return s, nil
	}
	s.meta.Spacing, err = resolutionAt(c, series.pages[0])
	return s, err
}

// labels returns a letter for each dimension, Q where nothing is known.
func (s shapedSeries) labels() string {
	if labels := strings.ToUpper(s.Axes); len(labels) == len(s.Shape) && strings.Count(labels, "X") == 1 && strings.Count(labels, "Y") <= 1 {
		return labels
	}
	p, last := s.pages[0], "YX"
	if p.planar {
		last = "SYX"
	} else if n := len(s.Shape); p.samples > 1 || n > 2 && slices.Equal(s.Shape[n-3:], []int{p.height, p.width, 1}) {
		last = "YXS"
	}
	padded := strings.Repeat("Q", len(s.Shape)) + last
	return padded[len(padded)-len(s.Shape):]
}

// order names the dimensions. The user's axes stand for the unlabelled ones.
func (s shapedSeries) order(c *container, user axes) (axes, error) {
	var order axes
	var unknown []int
	for i, name := range []byte(strings.ReplaceAll(s.labels(), "S", "C")) {
		if strings.IndexByte("TCZYX", name) < 0 {
			unknown = append(unknown, i)
			name = 'Q'
		}
		order = append(order, axis{name, s.Shape[i]})
	}
	count := order.size('Q')
	switch {
	case count == 1:
		return order, nil
	case len(user) == len(unknown) && !slices.ContainsFunc(user, func(a axis) bool { return a.size > 0 }):
		for i, at := range unknown {
			order[at].name = user[i].name
		}
		return order, nil
	case user == nil && order.size('Z') > 1 || unknown[len(unknown)-1]-unknown[0] >= len(unknown):
		return nil, c.errorf("its axes %q are not all time, channel or space; give the axes, one letter for each of the %d others", s.Axes, len(unknown))
	}
	fitted, err := user.fit(count, 'Z', fmt.Sprintf("%s (shape %v)", c.path, s.Shape))
	return slices.Replace(order, unknown[0], unknown[0]+len(unknown), fitted...), err
}

// stackOfArray arranges the samples of the pages as one array, Y and X included.
func (r run) stackOfArray(order axes) *stack {
	if order.size('Y') == r.height && order.size('X') == r.width &&
		(r.width == 1 || order.offset('X', 1) == r.interleaved()) &&
		(r.height == 1 || order.offset('Y', 1) == r.width*r.interleaved()) {
		return r.stackOfSamples(slices.DeleteFunc(order, func(a axis) bool { return a.name == 'Y' || a.name == 'X' }))
	}
	s := r.describe(order)
	s.read = func(ctx context.Context, t, c int, dst chunk.View, cache *chunk.Cache[chunkKey]) error {
		return r.readScattered(ctx, order, order.index(t, c, 0), dst, cache)
	}
	return s
}

// readScattered reads an array whose pages are not its planes, one sample at a
// time and in the file's order, so that each page is fetched once.
func (r run) readScattered(ctx context.Context, order axes, origin int, dst chunk.View, cache *chunk.Cache[chunkKey]) error {
	type walk struct {
		stride  int   // in the file, to order the walks by
		offsets []int // in the file, of each position in the box
		step    int   // in dst
	}
	newWalk := func(name byte, from, to, step int) walk {
		w := walk{stride: order.offset(name, 1), step: step}
		for i := from; i < to; i++ {
			w.offsets = append(w.offsets, order.offset(name, i))
		}
		return w
	}
	box, shape := dst.Box, dst.Box.Shape()
	walks := []walk{
		newWalk('Z', box.Min.Z, box.Max.Z, shape.Y*shape.X*dst.Size),
		newWalk('Y', box.Min.Y, box.Max.Y, shape.X*dst.Size),
		newWalk('X', box.Min.X, box.Max.X, dst.Size),
	}
	slices.SortFunc(walks, func(a, b walk) int { return cmp.Compare(b.stride, a.stride) })
	area, stride := r.width*r.height, r.interleaved()
	return chunk.Parallel(ctx, len(walks[0].offsets), func(i int) error {
		buffer := chunk.NewBuffer()
		defer buffer.Release()
		// Rows of one plane are held at a time.
		rows := chunk.View{Size: dst.Size}
		heldPlane, start, end := -1, 0, 0
		for j, middle := range walks[1].offsets {
			for k, inner := range walks[2].offsets {
				at := origin + walks[0].offsets[i] + middle + inner
				index, pixel := at/(area*stride)*stride+at%stride, at/stride%area
				if index != heldPlane || pixel < start || pixel >= end {
					p, y := r.at(index/r.samples), pixel/r.width
					p.sample = index % r.samples
					rows.Box = volume.Box{
						Min: volume.Point{Y: y},
						Max: volume.Point{Z: 1, Y: min(r.height, y+1+4096/r.width), X: r.width},
					}
					rows.Data = buffer.Bytes(rows.Box.Shape().Len() * dst.Size)
					if err := readPlanes(ctx, rows, cache, func(int) plane { return p }); err != nil {
						return err
					}
					heldPlane, start, end = index, y*r.width, rows.Box.Max.Y*r.width
				}
				copy(dst.Data[i*walks[0].step+j*walks[1].step+k*walks[2].step:][:dst.Size], rows.Data[(pixel-start)*dst.Size:])
			}
		}
		return nil
	})
}
