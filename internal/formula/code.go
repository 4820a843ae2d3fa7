// Package formula compiles users' expressions, and runs them over stages.
//
// The text is parsed into a list of instructions on numbered registers. Kernel
// source is made from that list alone, so none of the user's text reaches a
// compiler, and numbers are passed as arguments, so new values need no new build.
package formula

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/internal/engine"
)

// The limits keep builds short, and a kernel's arguments within 1 KiB.
const (
	mostInstructions = 512
	mostNumbers      = 96
	mostVolumes      = 16
	mostResults      = 16
)

// Code is some compiled expressions, with what they have in common computed once.
type Code struct {
	// Variables are the names that are neither scalars nor constants, in the order of
	// their first use.
	Variables    []string
	numbers      []float32
	instructions []instruction
	results      []register
}

// register is a variable, a number, or the result of an instruction.
type register struct {
	bank  bank
	index int
}

type bank uint8

const (
	variables bank = iota + 1
	numbers
	temporaries
)

type instruction struct {
	function string
	args     [3]register
}

// operand is a register, or if that is zero a value that is already known.
type operand struct {
	register
	value float32
}

func constant(value float32) operand { return operand{value: value} }

var constants = map[string]float64{"pi": math.Pi, "inf": math.Inf(1), "nan": math.NaN()}

// CheckName refuses a name for a volume or scalar that an expression could not use.
func CheckName(text string) error {
	if _, taken := constants[text]; taken || hints[text] != "" {
		return engine.Invalidf("the name %q is taken", text)
	}
	if !isName(text) {
		return engine.Invalidf("%q is not a name: use letters, digits and _, with no digit first", text)
	}
	return nil
}

// Compile parses expressions that may use the given scalars.
func Compile(scalars map[string]float64, texts ...string) (*Code, error) {
	for _, name := range slices.Sorted(maps.Keys(scalars)) {
		if err := CheckName(name); err != nil {
			return nil, err
		}
		if value := scalars[name]; math.Abs(value) > math.MaxFloat32 && !math.IsInf(value, 0) {
			return nil, engine.Invalidf("%s, %v, is too large for float32", name, value)
		}
	}
	if len(texts) < 1 || len(texts) > mostResults {
		return nil, engine.Invalidf("there can be 1 to %d expressions, not %d", mostResults, len(texts))
	}
	b := &builder{scalars: scalars}
	for _, text := range texts {
		result, err := b.parse(text)
		if err != nil {
			return nil, err
		}
		b.results = append(b.results, b.place(result))
		if len(b.instructions) > mostInstructions || len(b.numbers) > mostNumbers {
			return nil, engine.Invalidf("the expression has %d operations and %d distinct numbers, and the limits are %d and %d",
				len(b.instructions), len(b.numbers), mostInstructions, mostNumbers)
		}
	}
	return &b.Code, nil
}

type builder struct {
	Code
	scalars map[string]float64
}

// intern returns the index of item in a list, adding it if need be.
func intern[T comparable](list *[]T, item T) int {
	if i := slices.Index(*list, item); i >= 0 {
		return i
	}
	*list = append(*list, item)
	return len(*list) - 1
}

func (b *builder) named(name string) operand {
	for _, known := range []map[string]float64{constants, b.scalars} {
		if value, ok := known[name]; ok {
			return constant(float32(value))
		}
	}
	return operand{register: register{variables, intern(&b.Variables, name)}}
}

// place gives a known value a register. Values compare by bits, as 0 is not -0.
func (b *builder) place(o operand) register {
	if o.bank != 0 {
		return o.register
	}
	i := slices.IndexFunc(b.numbers, func(v float32) bool { return math.Float32bits(v) == math.Float32bits(o.value) })
	if i < 0 {
		i, b.numbers = len(b.numbers), append(b.numbers, o.value)
	}
	return register{numbers, i}
}

func (b *builder) apply(name string, args ...operand) operand {
	if name == "pow" && args[1].bank == 0 {
		// The general power is many times slower, and not exact.
		switch base := args[0]; args[1].value {
		case 0.5:
			return b.apply("sqrt", base)
		case 1:
			return base
		case 2, 3, 4:
			return b.apply("multiply", b.apply("pow", base, constant(args[1].value-1)), base)
		}
	}
	if !slices.ContainsFunc(args, func(o operand) bool { return o.bank != 0 }) {
		var values [4]float32
		for i, arg := range args {
			values[i] = arg.value
		}
		functionNamed(name).row(values[3:], values[:1], values[1:2], values[2:3])
		return constant(values[3])
	}
	next := instruction{function: name}
	for i, arg := range args {
		next.args[i] = b.place(arg)
	}
	return operand{register: register{temporaries, intern(&b.instructions, next)}}
}

func (r register) String() string {
	around := [...][2]string{variables: {"v[", "]"}, numbers: {"(floats)numbers->at[", "]"}, temporaries: {"t", ""}}[r.bank]
	return around[0] + strconv.Itoa(r.index) + around[1]
}

// statements returns OpenCL C that sets results[i] from v and numbers.
func (c *Code) statements() string {
	var text strings.Builder
	for i, in := range c.instructions {
		var args []string
		for _, arg := range in.args[:functionNamed(in.function).arity] {
			args = append(args, arg.String())
		}
		text.WriteString("floats t" + strconv.Itoa(i) + " = op_" + in.function + "(" + strings.Join(args, ", ") + "); \\\n")
	}
	for i, result := range c.results {
		fmt.Fprintf(&text, "results[%d] = %v; ", i, result)
	}
	return text.String()
}
