package compute

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Arg is an argument of a user's kernel: an [*Array], a [Value] or a [Local].
type Arg interface{ argument() argument }

// argument is an array, a value of count samples, or count samples of local memory.
type argument struct {
	isArray, isLocal bool
	array            *engine.Array
	value            engine.Value
	typ              volume.Type
	count            int
}

func (a argument) argument() argument { return a }

// Value passes one number as a scalar, or 2, 3, 4, 8 or 16 as a vector. The type
// must be the parameter's exactly: Value[float32](2) for a float.
func Value[T volume.Sample](numbers ...T) Arg {
	padded := slices.Clone(numbers)
	if len(padded) == 3 {
		padded = append(padded, 0)
	}
	return argument{value: engine.Values(padded...), typ: volume.TypeOf[T](), count: len(numbers)}
}

// Local passes room for count samples to a __local pointer.
func Local[T volume.Sample](count int) Arg {
	return argument{isLocal: true, typ: volume.TypeOf[T](), count: count}
}

// cName spells count samples as an OpenCL C scalar or vector.
func cName(t volume.Type, count int) string {
	if t.IsComplex() {
		count *= 2
	}
	if count == 1 {
		return engine.CName(t)
	}
	return engine.CName(t) + strconv.Itoa(count)
}

// String spells the parameter that the argument suits.
func (a argument) String() string {
	switch {
	case a.isArray:
		return "__global " + cName(a.typ, 1) + "*"
	case a.isLocal:
		return "__local " + cName(a.typ, 1) + "*"
	}
	return cName(a.typ, a.count)
}

func spell(p cl.Parameter) string {
	return map[cl.Space]string{cl.Global: "__global ", cl.Constant: "__constant ", cl.Local: "__local "}[p.Space] + p.Type
}

// suits lets memory be viewed as scalars or as vectors of its own type.
func (a argument) suits(p cl.Parameter) bool {
	if !a.isArray && !a.isLocal {
		return p.Space == cl.Private && p.Type == cName(a.typ, a.count)
	}
	pointee, isPointer := strings.CutSuffix(p.Type, "*")
	return isPointer && strings.TrimRight(pointee, "0123456789") == engine.CName(a.typ) && a.isLocal == (p.Space == cl.Local)
}

// binding is a checked list of arguments. Its arrays reach the kernel as the whole
// of a stage's inputs, which keeps them open and apart from a run's destination.
type binding struct {
	args   []argument
	arrays []*engine.Stage
}

func bind(d *engine.Device, parameters []cl.Parameter, args []Arg) (b binding, err error) {
	if len(args) != len(parameters) {
		var wanted []string
		for _, p := range parameters {
			wanted = append(wanted, spell(p)+" "+p.Name)
		}
		return b, engine.Invalidf("got %d arguments for the parameters (%s)", len(args), strings.Join(wanted, ", "))
	}
	localRoom := d.Traits().LocalMemory
	for i, p := range parameters {
		if args[i] == nil {
			return b, engine.Invalidf("the argument for %s is nil", p.Name)
		}
		a := args[i].argument()
		switch {
		case !a.suits(p):
			return b, engine.Invalidf("%s is a %s, and its argument a %v", p.Name, spell(p), a)
		case a.isArray && a.array.Device() != d:
			return b, engine.Invalidf("the array for %s is nil, or on another device", p.Name)
		case a.isLocal && (a.count < 1 || a.count > localRoom/a.typ.Size()):
			return b, engine.Invalidf("%s cannot have %d samples: %d bytes of local memory are left", p.Name, a.count, localRoom)
		case a.isLocal:
			localRoom -= a.count * a.typ.Size()
		case a.isArray:
			source, err := engine.Source(a.array)
			if err != nil {
				return b, fmt.Errorf("%s: %w", p.Name, err)
			}
			b.arrays = append(b.arrays, source)
		}
		b.args = append(b.args, a)
	}
	return b, nil
}

// with returns the kernel's arguments, given a tile for each of the arrays.
func (b binding) with(arrays []engine.Tile) (args []engine.Arg) {
	for _, a := range b.args {
		switch {
		case a.isArray:
			args, arrays = append(args, arrays[0]), arrays[1:]
		case a.isLocal:
			args = append(args, engine.Local(a.count*a.typ.Size()))
		default:
			args = append(args, a.value)
		}
	}
	return args
}
