package cl

import (
	"cmp"
	"strings"
	"unsafe"
)

// Space is where a kernel's parameter lives.
type Space uint32

// The address spaces. Private is for what is passed by value.
const (
	Global Space = 0x119B + iota
	Local
	Constant
	Private
)

// Parameter describes a parameter of a kernel.
type Parameter struct {
	// Type is spelt as in "uint", "float4" and "uchar*".
	Name, Type string
	Space      Space
}

// Signatures returns the parameters of each kernel of a program that was built
// with -cl-kernel-arg-info.
func (p *Program) Signatures() (map[string][]Parameter, error) {
	const kernelNames = 0x1168
	names, err := p.api.text(getProgramInfo, p.handle, kernelNames)
	if err != nil {
		return nil, err
	}
	signatures := map[string][]Parameter{}
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ';' || r == 0 }) {
		kernel, err := p.Kernel(name)
		if err != nil {
			return nil, err
		}
		signatures[name], err = kernel.parameters()
		kernel.Release()
		if err != nil {
			return nil, err
		}
	}
	return signatures, nil
}

var plainType = strings.NewReplacer("unsigned ", "u", "const ", "", "volatile ", "", " ", "", "\x00", "")

func (k *Kernel) parameters() ([]Parameter, error) {
	const argumentCount, addressSpace, typeName, argumentName = 0x1191, 0x1196, 0x1198, 0x119A
	count := new(uint32)
	if err := k.api.check(getKernelInfo, k.handle, argumentCount, 4, uintptr(unsafe.Pointer(count)), 0); err != nil {
		return nil, err
	}
	parameters := make([]Parameter, *count)
	for i := range parameters {
		name, nameErr := k.api.text(getKernelArgInfo, k.handle, uintptr(i), argumentName)
		typ, typeErr := k.api.text(getKernelArgInfo, k.handle, uintptr(i), typeName)
		parameters[i] = Parameter{Name: name, Type: plainType.Replace(typ)}
		spaceErr := k.api.check(getKernelArgInfo, k.handle, uintptr(i), addressSpace, 4, uintptr(unsafe.Pointer(&parameters[i].Space)), 0)
		if err := cmp.Or(nameErr, typeErr, spaceErr); err != nil {
			return nil, err
		}
	}
	return parameters, nil
}
