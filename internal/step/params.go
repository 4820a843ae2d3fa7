package step

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/volume"
)

// Required stands for the default of a parameter that must be given.
const Required = "(required)"

// Params collects a step's parameters. Each method takes a name, a default as the
// user would write it, and a line of help in lower case with no full stop. With
// the default "" the value stays zero unless it is given.
type Params struct {
	List  []*Param
	given []string
	edge  *volume.Edge // nil unless one was declared
}

// Kind is the form of a parameter's value, as help shows it.
type Kind string

// The kinds that callers tell apart.
const (
	KindBool    Kind = "bool"
	KindLength  Kind = "LENGTH"
	KindAxes    Kind = "Z,Y,X"
	KindNumbers Kind = "N,N,..."
	KindImage   Kind = "IMAGE"
	KindFile    Kind = "FILE"
	kindFloat   Kind = "NUMBER"
	kindInt     Kind = "N"
	kindName    Kind = "NAME"
)

// Param describes a parameter.
type Param struct {
	Name, Default, Help string
	Kind                Kind
	Choices             []string
	// Companions, which a KindFile has, lists the further files that are read with one.
	Companions func(path string) []string
	// parse checks text, and returns what stores its value once the image is known.
	parse func(text string) (store func(at *place) error, err error)
}

// IsList reports whether one value consists of several numbers.
func (p *Param) IsList() bool { return p.Kind == KindAxes || p.Kind == KindNumbers }

// IsPath reports whether the value names a file.
func (p *Param) IsPath() bool { return p.Kind == KindImage || p.Kind == KindFile }

// Given reports whether the user set a parameter. It is for a [Build] to call.
func (p *Params) Given(name string) bool { return slices.Contains(p.given, name) }

// declare adds a parameter whose value depends on the image.
func declare[T any](p *Params, param Param, parse func(string) (func(*place) (T, error), error)) *T {
	value := new(T)
	param.parse = func(text string) (func(*place) error, error) {
		resolve, err := parse(text)
		return func(at *place) (err error) {
			*value, err = resolve(at)
			return err
		}, err
	}
	p.List = append(p.List, &param)
	return value
}

// Custom declares a parameter with a syntax of its own. parse runs before any file
// is opened. kind is a word for the help, such as "EXPR".
func Custom[T any](p *Params, name string, kind Kind, standard, help string, parse func(text string) (T, error)) *T {
	return declare(p, Param{Name: name, Kind: kind, Default: standard, Help: help}, func(text string) (func(*place) (T, error), error) {
		value, err := parse(text)
		return func(*place) (T, error) { return value, nil }, err
	})
}

// Float declares a finite number.
func (p *Params) Float(name, standard, help string) *float64 {
	return Custom(p, name, kindFloat, standard, help, parseNumber)
}

// Int declares a whole number.
func (p *Params) Int(name, standard, help string) *int {
	return Custom(p, name, kindInt, standard, help, func(text string) (int, error) {
		value, err := parseNumber(text)
		if err != nil {
			return 0, err
		}
		return whole(value)
	})
}

// Bool declares a switch that is off unless it is given.
func (p *Params) Bool(name, help string) *bool {
	return Custom(p, name, KindBool, "", help, ParseBool)
}

// Text declares free text.
func (p *Params) Text(name, standard, help string) *string {
	return Custom(p, name, "TEXT", standard, help, func(text string) (string, error) { return text, nil })
}

// Choice declares one of some words, matched in any letter case.
func (p *Params) Choice(name, standard, help string, choices ...string) *string {
	return choose(p, name, standard, help, choices, choices)
}

// Enum declares one of some values, each named by its String method.
func Enum[T fmt.Stringer](p *Params, name, standard, help string, values ...T) *T {
	var choices []string
	for _, value := range values {
		choices = append(choices, value.String())
	}
	return choose(p, name, standard, help, choices, values)
}

func choose[T any](p *Params, name, standard, help string, choices []string, values []T) *T {
	value := Custom(p, name, kindName, standard, help, func(text string) (none T, _ error) {
		if i := Find(text, choices); i >= 0 {
			return values[i], nil
		}
		return none, fmt.Errorf("%q is not one of %s%s", text, strings.Join(choices, ", "), Suggest(text, choices))
	})
	p.List[len(p.List)-1].Choices = choices
	return value
}

// Edge declares edge and fill.
func (p *Params) Edge(standard volume.Edge) (edge *volume.Edge, fill *float64) {
	edge = Enum(p, "edge", standard.String(), "how the image continues past its borders",
		volume.Reflect, volume.Mirror, volume.Nearest, volume.Wrap, volume.Constant)
	p.edge = edge
	return edge, p.Float("fill", "0", "the value past the borders when the edge is constant")
}

// Length declares a length such as 520nm, and gives it in micrometres, which is
// also the unit of a bare number.
func (p *Params) Length(name, standard, help string) *float64 {
	return Custom(p, name, KindLength, standard, help, func(text string) (float64, error) {
		q, err := parseQuantity(text)
		return q.value, err
	})
}

// Numbers declares a list of count numbers, or of any length for 0.
func (p *Params) Numbers(name, standard, help string, count int) *[]float64 {
	return Custom(p, name, KindNumbers, standard, help, func(text string) ([]float64, error) {
		var numbers []float64
		for _, item := range splitList(text) {
			number, err := parseNumber(item)
			if err != nil {
				return nil, err
			}
			numbers = append(numbers, number)
		}
		if count > 0 && len(numbers) != count {
			return nil, fmt.Errorf("%d numbers are needed, not %d", count, len(numbers))
		}
		return numbers, nil
	})
}

var errNoPath = errors.New("the file name is empty")

// File declares the path of a file that the step reads. Like the image itself, the
// file and its companions are never overwritten, and a change makes outputs stale.
func (p *Params) File(name, standard, help string, companions func(path string) []string) *string {
	value := Custom(p, name, KindFile, standard, help, func(path string) (string, error) {
		if path == "" {
			return "", errNoPath
		}
		return path, nil
	})
	p.List[len(p.List)-1].Companions = companions
	return value
}

// Image declares an image file, and gives its volume for the frame and channel at
// hand. A file with one frame serves all frames, and likewise for channels. The
// Reader stays valid to the end of the batch.
func (p *Params) Image(name, standard, help string) *volume.Reader {
	return declare(p, Param{Name: name, Kind: KindImage, Default: standard, Help: help}, func(path string) (func(*place) (volume.Reader, error), error) {
		if path == "" {
			return nil, errNoPath
		}
		return func(at *place) (volume.Reader, error) { return at.image(path) }, nil
	})
}

// ParseBool reads true or false as flags and YAML write them.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is not true or false", text)
}

func parseNumber(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), "\u2212", "-", 1), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%q is not a finite number", text)
	}
	return value, nil
}

func whole(value float64) (int, error) {
	if value != math.Trunc(value) {
		return 0, fmt.Errorf("%v is not a whole number", value)
	}
	if math.Abs(value) > min(1<<53, math.MaxInt/2) {
		return 0, fmt.Errorf("%v is too large", value)
	}
	return int(value), nil
}

func splitList(text string) []string {
	return strings.Split(strings.ReplaceAll(text, ";", ","), ",")
}
