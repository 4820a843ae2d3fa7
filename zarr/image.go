package zarr

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/internal/units"
	"github.com/voxcl/voxcl/volume"
)

// readAttributes returns a node's attributes, with OME's at the top.
func readAttributes(folder string) (*attributes, error) {
	v3, err := readJSON[node](folder, "zarr.json")
	var attrs *attributes
	if v3 != nil {
		attrs = v3.Attributes
	} else if err == nil {
		attrs, err = readJSON[attributes](folder, ".zattrs")
	}
	if attrs == nil {
		return new(attributes), err
	}
	if attrs.OME != nil {
		attrs.ome = *attrs.OME
	}
	return attrs, nil
}

// listSeries returns the folders of the images in a plate, a well or a
// bioformats2raw collection, or else the folder itself.
func listSeries(folder string) ([]string, error) {
	attrs, err := readAttributes(folder)
	switch {
	case err != nil:
		return nil, err
	case attrs.Plate != nil:
		return listPlate(folder, attrs.Plate.Wells)
	case attrs.Well != nil:
		return children(folder, attrs.Well.Images)
	case attrs.Multiscales != nil || attrs.Layout == nil:
		return []string{folder}, nil
	}
	if attrs, err = readAttributes(filepath.Join(folder, "OME")); err != nil {
		return nil, err
	}
	var images []dataset
	for _, name := range attrs.Series {
		images = append(images, dataset{Path: name})
	}
	for attrs.Series == nil && isNode(filepath.Join(folder, strconv.Itoa(len(images)))) {
		images = append(images, dataset{Path: strconv.Itoa(len(images))})
	}
	return children(folder, images)
}

func listPlate(folder string, wells []dataset) ([]string, error) {
	folders, err := children(folder, wells)
	if err != nil {
		return nil, err
	}
	var images []string
	seen := map[string]bool{}
	for _, well := range folders {
		attrs, err := readAttributes(well)
		if err != nil {
			return nil, err
		}
		if attrs.Well == nil || seen[well] {
			return nil, badFile(well, "the well is missing, or the plate lists it twice")
		}
		seen[well] = true
		fields, err := children(well, attrs.Well.Images)
		if err != nil {
			return nil, err
		}
		if images = append(images, fields...); len(images) > maxSeries {
			return nil, badFile(folder, "it has more than the limit of %d images", maxSeries)
		}
	}
	return images, nil
}

func children(folder string, nodes []dataset) (paths []string, err error) {
	if len(nodes) == 0 {
		return nil, badFile(folder, "its metadata lists no images")
	}
	paths = make([]string, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		paths[i], err = child(folder, nodes[i].Path)
	}
	return paths, err
}

// openImage opens the full resolution of a multiscale image, or a bare array.
func openImage(folder, userAxes string) (*level, volume.Metadata, error) {
	var meta volume.Metadata
	attrs, err := readAttributes(folder)
	if err != nil {
		return nil, meta, err
	}
	a, image, err := findArray(folder, attrs)
	if err == nil {
		err = a.checkNotEmpty()
	}
	if err != nil {
		return nil, meta, err
	}
	dimensions, err := nameDimensions(a, image.Axes, attrs.DimensionNames, userAxes)
	if err != nil {
		return nil, meta, err
	}
	l := newLevel(a, dimensions)
	meta.Frames, meta.Channels, meta.Shape, meta.Type = l.sizes[0], l.sizes[1], l.sizes.volume(), a.sample.read
	if meta.Validate() != nil || product(l.sizes[:2]) > maxVolumes || product(a.shape) > 1<<50 {
		return nil, meta, badFile(a.folder, "its shape %v is over the limits", a.shape)
	}
	if err := checkStored(folder, image, l); err != nil {
		return nil, meta, err
	}
	given := strings.ToLower(userAxes)
	if t, z := strings.Contains(given, "t"), strings.Contains(given, "z"); t && !z && meta.Frames == 1 && meta.Shape.Z > 1 || z && !t && meta.Shape.Z == 1 && meta.Frames > 1 {
		return nil, meta, fmt.Errorf("%w: the axes are given as %s, and %s names its own, with %d frames of %d planes", volume.ErrInvalid, userAxes, folder, meta.Frames, meta.Shape.Z)
	}
	if err := calibrate(&meta, image, dimensions); err != nil {
		return nil, meta, badFile(folder, "%w", err)
	}
	if attrs.Omero != nil {
		for _, c := range attrs.Omero.Channels {
			meta.ChannelNames = append(meta.ChannelNames, c.Label)
		}
		meta.ChannelNames = chunk.Names(meta.ChannelNames, meta.Channels)
	}
	if attrs.Own != nil {
		meta.Provenance = cmp.Or(string(attrs.Own.ProvenanceBytes), attrs.Own.Provenance)
	}
	return l, meta, nil
}

// checkStored looks, in an image that has all its chunks, for those that a power cut
// or an unfinished copy left missing or empty, at every level.
func checkStored(folder string, image multiscale, full *level) error {
	if !full.complete {
		return nil
	}
	levels := []*level{full}
	for _, dataset := range image.Datasets[min(1, len(image.Datasets)):] {
		path, _ := child(folder, dataset.Path) // findArray checked it
		a, err := openArray(path)
		if err == nil && (a == nil || len(a.shape) != len(full.shape) || product(a.shape) > product(full.shape)) {
			err = badFile(path, "this level of the pyramid is missing or damaged")
		}
		if err != nil {
			return err
		}
		levels = append(levels, newLevel(a, full.dimensions))
	}
	for _, l := range levels {
		if !l.complete || l.shards != nil || l.chunkSizes[0]*l.chunkSizes[1] > 1 {
			continue // another program has rewritten it, and kept the attributes
		}
		err := chunk.Parallel(context.Background(), l.chunkCount(), func(i int) error {
			stored, err := l.locate(l.position(l.nthChunk(i)), nil)
			if err != nil {
				return err
			}
			defer stored.Close()
			return l.check(stored, int(product(l.chunks))*l.sample.size)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func findArray(folder string, attrs *attributes) (*array, multiscale, error) {
	var image multiscale
	arrayFolder := folder
	if len(attrs.Multiscales) > 0 {
		if image = attrs.Multiscales[0]; image.Systems != nil {
			return nil, image, badFile(folder, "OME-Zarr version %.20s is not supported", attrs.Version)
		}
		levels, err := children(folder, image.Datasets)
		if err != nil {
			return nil, image, err
		}
		arrayFolder = levels[0]
	}
	a, err := openArray(arrayFolder)
	switch {
	case a != nil || err != nil:
	case isNode(folder) && image.Datasets == nil:
		err = badFile(folder, "it is a Zarr group with no OME-Zarr image, or one that was never finished")
	default:
		err = badFile(arrayFolder, "it is not a Zarr image: zarr.json, .zgroup or .zarray is missing")
	}
	return a, image, err
}

// nameDimensions returns the role of each dimension, from the best source there is.
func nameDimensions(a *array, axes []axis, xarrayNames []string, userAxes string) (string, error) {
	n := len(a.shape)
	if axes != nil {
		dimensions := rolesOf(axes)
		if !validRoles(dimensions, n) {
			return "", badFile(a.folder, "its %d dimensions are not time, channel and space as the axes %v have them", n, axes)
		}
		return dimensions, nil
	}
	for _, names := range [][]string{a.names, xarrayNames} {
		if dimensions := strings.ToLower(strings.Join(names, "")); len(names) == n && validRoles(dimensions, n) {
			return dimensions, nil
		}
	}
	if userAxes == "" {
		if n == 4 {
			return "", badFile(a.folder, "nothing says what its four dimensions are; give the axes, such as TZYX or CZYX")
		}
		return roles[len(roles)-n:], nil
	}
	for _, dimensions := range []string{strings.ToLower(userAxes), strings.ToLower(userAxes) + "yx"} {
		if validRoles(dimensions, n) {
			return dimensions, nil
		}
	}
	return "", fmt.Errorf("%w: axes %q must have one of T, C, Z, Y and X for each of the %d dimensions of %s", volume.ErrInvalid, userAxes, n, a.folder)
}

func validRoles(dimensions string, n int) bool {
	distinct := slices.Compact(slices.Sorted(slices.Values([]byte(dimensions))))
	return len(dimensions) == n && len(distinct) == n && strings.Trim(dimensions, roles) == ""
}

// rolesOf goes by type. Space axes that are not called z, y and x are taken to be
// in that order, and an axis of no known type holds channels.
func rolesOf(axes []axis) string {
	dimensions := make([]byte, len(axes))
	var space []int
	named := true
	for i, a := range axes {
		name := strings.ToLower(a.Name)
		spatialName := name == "z" || name == "y" || name == "x"
		switch {
		case a.Type == "time" || a.Type == "" && name == "t":
			dimensions[i] = 't'
		case a.Type == "space" || a.Type == "" && spatialName:
			if space, named = append(space, i), named && spatialName; named {
				dimensions[i] = name[0]
			}
		default:
			dimensions[i] = 'c'
		}
	}
	if !named && len(space) <= 3 {
		for j, i := range space {
			dimensions[i] = roles[len(roles)-len(space)+j]
		}
	}
	return string(dimensions)
}

func calibrate(meta *volume.Metadata, image multiscale, dimensions string) error {
	for i, a := range image.Axes {
		step, scaled := 1.0, false
		for _, t := range slices.Concat(image.Datasets[0].Transforms, image.Transforms) {
			if t.Type != "scale" {
				continue
			}
			if len(t.Scale) != len(image.Axes) {
				return fmt.Errorf("its scale %v does not have a number for each of %d axes", t.Scale, len(image.Axes))
			}
			step, scaled = step*t.Scale[i], true
		}
		switch role := dimensions[i]; {
		case !scaled:
		case role == 't' && meta.Frames > 1:
			meta.FrameInterval = units.Seconds(step, a.Unit)
		case role == 'z':
			meta.Spacing.Z = units.Micrometres(step, a.Unit)
		case role == 'y':
			meta.Spacing.Y = units.Micrometres(step, a.Unit)
		case role == 'x':
			meta.Spacing.X = units.Micrometres(step, a.Unit)
		}
	}
	return nil
}
