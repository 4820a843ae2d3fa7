package tiff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/volume"
)

// OpenSequence opens the TIFF files in a folder as one stack, in natural order:
// plane2.tif comes before plane10.tif. Hidden files and other kinds of file are
// left out. All must have one shape and type. Unless [OpenOptions].Axes says
// otherwise, they are planes along Z, or frames if each is itself a stack.
// Calibration and channel names are those of the first file.
//
// Names that suggest a missing file, a stray one, or a second axis are an error,
// unless Axes gives every length.
func OpenSequence(folder string, options *OpenOptions) (*File, error) {
	req, err := newRequest(options)
	if err != nil {
		return nil, err
	}
	paths, err := listSequence(folder)
	if err != nil {
		return nil, err
	}
	var parts []*stack
	var names []string
	files, taken := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		if taken[path] { // a member of a set that is already open
			continue
		}
		part, src, err := openStack(path, request{series: req.series})
		if err != nil {
			return nil, err
		}
		src.park()
		parts, names = append(parts, part), append(names, filepath.Base(path))
		if got, want := part.extent(), parts[0].extent(); got != want {
			return nil, src.errorf("it has %s, and %s, the first of the sequence, has %s", got, paths[0], want)
		}
		for _, file := range part.files {
			files[file] = true
		}
		for _, file := range part.members {
			taken[file] = true
		}
	}
	along := byte('Z')
	if first := parts[0].meta; first.Shape.Z > 1 || first.Frames > 1 {
		along = 'T'
	}
	order, err := req.axes.fit(len(parts), along, folder)
	if err != nil {
		return nil, err
	}
	if flaw := namingFlaw(names, order); flaw != "" && !slices.Equal(req.axes, order) {
		return nil, fmt.Errorf("%w: %s: %s; to stack them all the same, give the axes with every length: %v",
			volume.ErrBadFile, folder, flaw, order)
	}
	s := join(parts, order)
	s.files = slices.Sorted(maps.Keys(files))
	s.members = s.files
	if err := s.meta.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	return &File{stack: s, cache: chunk.Cache[chunkKey]{Limit: req.cacheBytes}}, nil
}

func (s *stack) extent() string {
	return fmt.Sprintf("%d frames and %d channels of %v %v", s.meta.Frames, s.meta.Channels, s.meta.Shape, s.meta.Type)
}

func listSequence(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", volume.ErrBadFile, err)
	}
	var paths []string
	extensions := []string{".tif", ".tiff", ".btf", ".tf2", ".tf8", ".stk", ".lsm"}
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && name[0] != '.' && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	if paths == nil {
		return nil, fmt.Errorf("%w: %s: the folder has no TIFF files", volume.ErrBadFile, folder)
	}
	slices.SortStableFunc(paths, func(a, b string) int { return compareNaturally(filepath.Base(a), filepath.Base(b)) })
	return paths, nil
}

// compareNaturally orders runs of digits by value, and letters without case.
func compareNaturally(a, b string) int {
	const digits = "0123456789"
	a, b = strings.ToLower(a), strings.ToLower(b)
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		if len(restA) == len(a) || len(restB) == len(b) {
			if a[0] != b[0] {
				return cmp.Compare(a[0], b[0])
			}
			a, b = a[1:], b[1:]
			continue
		}
		x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
		if order := cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y)); order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return cmp.Compare(len(a), len(b))
}

// join lays like stacks out in the given order.
func join(parts []*stack, order axes) *stack {
	s, each := *parts[0], parts[0].meta
	s.meta.Frames *= order.size('T')
	s.meta.Channels *= order.size('C')
	s.meta.Shape.Z *= order.size('Z')
	s.meta.ChannelNames = chunk.Names(each.ChannelNames, s.meta.Channels)
	depth := each.Shape.Z
	s.read = func(ctx context.Context, t, c int, dst chunk.View, cache *chunk.Cache[chunkKey]) error {
		grid := chunk.Grid(each.Shape)
		return grid.Each(ctx, dst.Box, func(cell volume.Point) error {
			box := grid.Box(cell).Intersect(dst.Box)
			view := chunk.View{Box: box.Add(volume.Point{Z: -cell.Z * depth}), Size: dst.Size, Data: dst.Contiguous(box)}
			part := parts[order.index(t/each.Frames, c/each.Channels, cell.Z)]
			return part.read(ctx, t%each.Frames, c%each.Channels, view, cache)
		})
	}
	return &s
}
