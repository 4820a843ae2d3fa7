package zarr

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/voxcl/voxcl/internal/chunk"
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
