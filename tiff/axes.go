package tiff

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/volume"
)

// An axis is one dimension of the order in which a file stores its planes.
type axis struct {
	name byte // 'T', 'C' or 'Z'; 'Y' and 'X' where pages are not planes
	size int  // 0 where the user left it to be worked out
}

// axes lists dimensions, slowest first. A name may come twice, as C does for
// the channels of RGB pages.
type axes []axis

func parseAxes(text string) (axes, error) {
	if text == "" {
		return nil, nil
	}
	invalid := fmt.Errorf("%w: axes %q must list T, C or Z, each at most once, as in T, ZYX or TZ20C2", volume.ErrInvalid, text)
	term := regexp.MustCompile(`^([TCZ])(?:=?([1-9][0-9]{0,8}))?[, ]*`)
	var parsed axes
	for rest := strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text)), "YX"); rest != ""; {
		match := term.FindStringSubmatch(rest)
		if match == nil || slices.ContainsFunc(parsed, func(a axis) bool { return a.name == match[1][0] }) {
			return nil, invalid
		}
		size, _ := strconv.Atoi(match[2])
		parsed = append(parsed, axis{match[1][0], size})
		rest = rest[len(match[0]):]
	}
	if parsed == nil {
		return nil, invalid
	}
	return parsed, nil
}

// fit returns the axes with lengths that multiply to count. Nil axes give the
// one called fallback.
func (a axes) fit(count int, fallback byte, path string) (axes, error) {
	if a == nil {
		return axes{{fallback, count}}, nil
	}
	fitted, rest, open := slices.Clone(a), count, -1
	for i, dim := range a {
		switch {
		case dim.size == 0 && open >= 0:
			return nil, fmt.Errorf("%w: axes %v: all but one need a length, as in TZ20C2, to arrange %s", volume.ErrInvalid, a, path)
		case dim.size == 0:
			open = i
		case rest%dim.size == 0:
			rest /= dim.size
		default:
			rest = 0
		}
	}
	if open >= 0 && rest > 0 {
		fitted[open].size = rest
	} else if rest != 1 {
		return nil, fmt.Errorf("%w: axes %v do not fit the %d images of %s", volume.ErrInvalid, a, count, path)
	}
	return fitted, nil
}

// checkAgainst fails if the user took a stack's planes for frames, or the like.
func (a axes) checkAgainst(meta volume.Metadata, path string) error {
	found := axes{{'T', meta.Frames}, {'C', meta.Channels}, {'Z', meta.Shape.Z}}
	unnamed := func(name byte) bool {
		return found.size(name) > 1 && !slices.ContainsFunc(a, func(dim axis) bool { return dim.name == name })
	}
	for _, dim := range a {
		size := found.size(dim.name)
		// The samples of a pixel multiply the channels.
		otherSize := dim.size > 0 && size != dim.size && (dim.name != 'C' || size%dim.size != 0)
		if otherSize || dim.size == 0 && size == 1 && (unnamed('T') || unnamed('Z')) {
			return fmt.Errorf("%w: the axes are given as %v, and %s labels its pages as %v", volume.ErrInvalid, a, path, found)
		}
	}
	return nil
}

func (a axes) String() string {
	var text []byte
	for _, dim := range a {
		if text = append(text, dim.name); dim.size > 0 {
			text = strconv.AppendInt(text, int64(dim.size), 10)
		}
	}
	return string(text)
}

// count returns the product of the lengths, as a float so that it cannot wrap.
func (a axes) count() float64 {
	n := 1.0
	for _, dim := range a {
		n *= float64(dim.size)
	}
	return n
}

// size returns the whole length along the named axis.
func (a axes) size(name byte) int {
	n := 1
	for _, dim := range a {
		if dim.name == name {
			n *= dim.size
		}
	}
	return n
}

// offset returns how far position i along the named axis is from position 0.
func (a axes) offset(name byte, i int) int {
	offset, stride := 0, 1
	for _, dim := range slices.Backward(a) {
		if dim.name == name {
			offset += i % dim.size * stride
			i /= dim.size
		}
		stride *= dim.size
	}
	return offset
}

func (a axes) index(t, c, z int) int { return a.offset('T', t) + a.offset('C', c) + a.offset('Z', z) }
