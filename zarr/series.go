package zarr

import (
	"path/filepath"
	"strconv"
)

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
