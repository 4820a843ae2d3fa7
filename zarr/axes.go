package zarr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/internal/units"
	"github.com/voxcl/voxcl/volume"
)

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
