package step

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Voxels declares a distance along each axis, such as a sigma or a shift, in voxels
// or with a unit, and gives it in voxels. One number is 0 along Z on a 2-D image.
func (p *Params) Voxels(name, standard, help string) *volume.Vec {
	return declareAxes(p, name, standard, help, axisRule{convert: func(voxels float64) float64 { return voxels }}, engine.VecOf)
}

// Window declares a size in whole voxels. One with a unit becomes the nearest odd
// size, which keeps the window centred. One number is 1 along Z on a 2-D image.
func (p *Params) Window(name, standard, help string) *volume.Shape {
	nearestOdd := func(voxels float64) float64 { return 2*math.Floor(voxels/2+1e-9) + 1 }
	return declareAxes(p, name, standard, help, axisRule{flat: 1, least: 1, whole: true, convert: nearestOdd}, shapeOf)
}

// Radius declares a whole number of voxels that is not negative. One with a unit is
// rounded. One number is 0 along Z on a 2-D image.
func (p *Params) Radius(name, standard, help string) *volume.Shape {
	return declareAxes(p, name, standard, help, axisRule{whole: true, convert: math.Round}, shapeOf)
}

// Counts declares positive whole numbers with no unit, such as a shape or a stride.
// One number is 1 along Z on a 2-D image.
func (p *Params) Counts(name, standard, help string) *volume.Shape {
	return declareAxes(p, name, standard, help, axisRule{flat: 1, least: 1, whole: true}, shapeOf)
}

// Indexes declares whole numbers from 0 with no unit, such as a voxel's position.
// One number is 0 along Z on a 2-D image.
func (p *Params) Indexes(name, standard, help string) *volume.Point {
	return declareAxes(p, name, standard, help, axisRule{whole: true}, func(a [3]float64) volume.Point { return volume.Point(shapeOf(a)) })
}

// Factors declares real numbers with no unit. One number is 1 along Z on a 2-D
// image.
func (p *Params) Factors(name, standard, help string) *volume.Vec {
	return declareAxes(p, name, standard, help, axisRule{flat: 1}, engine.VecOf)
}

// Spacing declares a voxel size, and gives it in micrometres, which is also the
// unit of a bare number.
func (p *Params) Spacing(name, standard, help string) *volume.Vec {
	return Custom(p, name, KindAxes, standard, help, ParseSpacing)
}

// ParseSpacing reads a voxel size: one length, y,x or z,y,x.
func ParseSpacing(text string) (volume.Vec, error) {
	given, err := parseAxes(text)
	var sizes [3]float64
	for axis, q := range given.values {
		if sizes[axis] = q.value; q.value < 0 {
			return volume.Vec{}, fmt.Errorf("%q is negative", q.text)
		}
	}
	return engine.VecOf(sizes), err
}

// axisRule says how numbers for each axis are read.
type axisRule struct {
	// flat is the value that leaves an axis alone.
	flat float64
	// whole asks for integers from least up.
	whole bool
	least int
	// convert rounds a length that was divided by the voxel size. Nil forbids units.
	convert func(voxels float64) float64
}

func shapeOf(a [3]float64) volume.Shape {
	return volume.Shape{Z: int(a[0]), Y: int(a[1]), X: int(a[2])}
}

func declareAxes[T any](p *Params, name, standard, help string, rule axisRule, pack func([3]float64) T) *T {
	return declare(p, Param{Name: name, Kind: KindAxes, Default: standard, Help: help}, func(text string) (func(*place) (T, error), error) {
		given, err := parseAxes(text)
		for _, q := range given.values {
			if err == nil && q.text != "" {
				err = rule.check(q)
			}
		}
		return func(at *place) (T, error) {
			values, err := rule.resolve(given, at.stack.Info)
			return pack(values), err
		}, err
	})
}

func (r axisRule) check(q quantity) error {
	switch {
	case q.physical && r.convert == nil:
		return fmt.Errorf("%q has a unit, and a plain number is needed", q.text)
	case !r.whole:
		return nil
	case q.value < 0 || !q.physical && q.value < float64(r.least):
		return fmt.Errorf("%q is less than %d", q.text, r.least)
	case q.physical:
		return nil
	}
	_, err := whole(q.value)
	return err
}

func (r axisRule) resolve(given perAxis, info volume.Info) (values [3]float64, err error) {
	if given.count == 2 && info.Shape.Z > 1 {
		return values, fmt.Errorf("the image is %v, so one number or z,y,x is needed", info.Shape)
	}
	for axis, q := range given.values {
		size := engine.VecAxes(info.Spacing)[axis]
		switch {
		case axis == engine.Z && given.count < 3 && info.Shape.Z == 1:
			values[axis] = r.flat
		case !q.physical:
			values[axis] = q.value
		case q.value == 0:
			values[axis] = r.convert(0)
		case size == 0:
			return values, fmt.Errorf("%s %w", q.text, errNoSpacing(axis))
		case math.Abs(q.value/size) > math.MaxInt32:
			return values, fmt.Errorf("%s is too many voxels of %v µm", q.text, size)
		default:
			values[axis] = r.convert(q.value / size)
		}
	}
	return values, nil
}

// perAxis is one, two or three quantities, spread over Z, Y and X.
type perAxis struct {
	values [3]quantity
	count  int
}

func parseAxes(text string) (perAxis, error) {
	items := splitList(text)
	given := perAxis{count: len(items)}
	if len(items) > 3 {
		return given, fmt.Errorf("%q is not one number or z,y,x", text)
	}
	if len(items) == 1 {
		items = []string{text, text, text}
	}
	withUnit, without := 0, 0
	for i, item := range items {
		q, err := parseQuantity(item)
		if err != nil {
			return given, err
		}
		given.values[3-len(items)+i] = q
		if q.physical {
			withUnit++
		} else if q.value != 0 {
			without++
		}
	}
	// In "0.5,0.1,0.1um" the unit might be meant for all, or for x alone.
	if withUnit == 1 && without > 0 && given.values[engine.X].physical {
		return given, fmt.Errorf("%q has a unit on its last number only: give each number its unit", text)
	}
	return given, nil
}

// quantity is a bare number, or if physical a length in micrometres.
type quantity struct {
	text     string
	value    float64
	physical bool
}

// lengthUnits holds powers of ten relative to a micrometre.
var lengthUnits = map[string]int{
	"nm": -3, "um": 0, "\u00b5m": 0, "\u03bcm": 0, "micron": 0, "microns": 0, "mm": 3,
}

func parseQuantity(text string) (quantity, error) {
	q := quantity{text: strings.TrimSpace(text)}
	number := strings.TrimRightFunc(q.text, unicode.IsLetter)
	unit := q.text[len(number):]
	var err error
	if q.value, err = parseNumber(number); err != nil {
		return q, fmt.Errorf("%q is not a number, or a length such as 0.3um", q.text)
	}
	if unit == "" {
		return q, nil
	}
	exponent, known := lengthUnits[strings.ToLower(unit)]
	if !known {
		return q, fmt.Errorf("the unit of %q is not nm, um or mm", q.text)
	}
	// Dividing makes 300nm exactly 0.3.
	q.value, q.physical = q.value*math.Pow10(max(exponent, 0))/math.Pow10(max(-exponent, 0)), true
	return q, nil
}
