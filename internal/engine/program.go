package engine

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/kernels"
	"github.com/voxcl/voxcl/volume"
)

// Program names some kernel sources and the macros to compile them with. It is
// cheap to make; a device builds each distinct one once, at its first launch.
type Program struct {
	files, defines string
	generate       func() string
	registers      int
	doubles, exact bool
}

// NewProgram returns the program made of the named files of package kernels.
func NewProgram(files ...string) Program { return Program{files: strings.Join(files, " ")} }

// With adds files after those that the program has.
func (p Program) With(files ...string) Program {
	p.files += " " + strings.Join(files, " ")
	return p
}

// Registers bounds the registers of an item on NVIDIA's GPUs, so that more groups
// run at once. A kernel that names its group size is exempt.
func (p Program) Registers(most int) Program {
	p.registers = most
	return p.Int("MOST_REGISTERS", most)
}

// Define adds a macro. The value must never be a user's text.
func (p Program) Define(name, value string) Program {
	p.defines += "#define " + name + " " + value + "\n"
	return p
}

// Int adds an integer macro.
func (p Program) Int(name string, value int) Program {
	if value < 0 {
		return p.Define(name, "("+strconv.Itoa(value)+")")
	}
	return p.Define(name, strconv.Itoa(value))
}

// Flag adds a macro that is 1 or 0.
func (p Program) Flag(name string, on bool) Program {
	if on {
		return p.Int(name, 1)
	}
	return p.Int(name, 0)
}

var cTypes = [...]struct{ name, least, most string }{
	volume.Int8: {"char", "(-128)", "127"}, volume.Uint8: {"uchar", "0", "255"},
	volume.Int16: {"short", "(-32768)", "32767"}, volume.Uint16: {"ushort", "0", "65535"},
	volume.Int32: {"int", "INT_MIN", "INT_MAX"}, volume.Uint32: {"uint", "0u", "UINT_MAX"},
	volume.Int64: {"long", "LONG_MIN", "LONG_MAX"}, volume.Uint64: {"ulong", "0ul", "ULONG_MAX"},
	volume.Float32: {name: "float"}, volume.Float64: {name: "double"},
	volume.Complex64: {name: "float"}, volume.Complex128: {name: "double"},
}

// Type adds the macros that common.cl describes for a sample type.
func (p Program) Type(prefix string, t volume.Type) Program {
	c, bits := cTypes[t], 8*t.Size()
	if t.IsComplex() {
		bits /= 2
	}
	p.doubles = p.doubles || c.name == "double"
	p = p.Define(prefix+"_T", c.name).Int(prefix+"_BITS", bits).Flag(prefix+"_IS_INT", t.IsInteger()).
		Flag(prefix+"_IS_SIGNED", c.name[0] != 'u').Flag(prefix+"_IS_COMPLEX", t.IsComplex())
	if t.IsInteger() {
		p = p.Define(prefix+"_MIN", c.least).Define(prefix+"_MAX", c.most)
	}
	return p
}

// Generated adds text between common.cl and the program's files. generate runs
// only for a build, so its result must follow from the files and macros alone.
func (p Program) Generated(generate func() string) Program {
	p.generate = generate
	return p
}

// Exact asks for correctly rounded division and square roots, as Go has them,
// where the device offers that.
func (p Program) Exact() Program {
	p.exact = true
	return p.Flag("EXACT_DIVISION", true)
}

// Source returns the text that is compiled for a device.
func (p Program) Source(traits Traits) (string, error) {
	if p.files == userFiles {
		return userSource(p.defines)
	}
	var source strings.Builder
	source.WriteString(p.Int("VW", traits.VectorWidth).Flag("NVIDIA", traits.NVIDIA).Int("NVIDIA_MAJOR", traits.NVIDIAMajor).defines)
	for i, name := range strings.Fields("common.cl " + p.files) {
		text, err := kernels.Source(name)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&source, "#line 1 %q\n%s", name, text)
		if i == 0 && p.generate != nil {
			fmt.Fprintf(&source, "#line 1 \"generated\"\n%s\n", p.generate())
		}
	}
	return source.String(), nil
}
