package volume

import (
	"fmt"
	"reflect"
	"strings"
)

// Sample is the set of types that a voxel can have.
type Sample interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 |
		float32 | float64 | complex64 | complex128
}

// Type names a [Sample] type at run time. The zero Type is not a valid one.
type Type uint8

// The sample types.
const (
	Int8 Type = iota + 1
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float32
	Float64
	Complex64
	Complex128
)

var goTypes = [...]reflect.Type{
	Int8: reflect.TypeFor[int8](), Uint8: reflect.TypeFor[uint8](),
	Int16: reflect.TypeFor[int16](), Uint16: reflect.TypeFor[uint16](),
	Int32: reflect.TypeFor[int32](), Uint32: reflect.TypeFor[uint32](),
	Int64: reflect.TypeFor[int64](), Uint64: reflect.TypeFor[uint64](),
	Float32: reflect.TypeFor[float32](), Float64: reflect.TypeFor[float64](),
	Complex64: reflect.TypeFor[complex64](), Complex128: reflect.TypeFor[complex128](),
}

// TypeOf returns the Type that stands for T.
func TypeOf[T Sample]() Type {
	t := Int8
	for goTypes[t] != reflect.TypeFor[T]() {
		t++
	}
	return t
}

// ParseType returns the type with the given Go and NumPy name, such as
// "uint16", in any letter case.
func ParseType(name string) (Type, error) {
	var names []string
	for t := Int8; t <= Complex128; t++ {
		if strings.EqualFold(name, t.String()) {
			return t, nil
		}
		names = append(names, t.String())
	}
	return 0, fmt.Errorf("%w: sample type %q is not one of %s", ErrInvalid, name, strings.Join(names, ", "))
}

func (t Type) valid() bool { return t >= Int8 && t <= Complex128 }

// String returns the type's name in Go and NumPy.
func (t Type) String() string {
	if !t.valid() {
		return fmt.Sprintf("volume.Type(%d)", uint8(t))
	}
	return goTypes[t].Name()
}

// Size returns the number of bytes in a sample, or 0 for an invalid type.
func (t Type) Size() int {
	if !t.valid() {
		return 0
	}
	return int(goTypes[t].Size())
}

// IsInteger reports whether t is a signed or unsigned integer type.
func (t Type) IsInteger() bool { return t >= Int8 && t <= Uint64 }

// IsComplex reports whether t is Complex64 or Complex128.
func (t Type) IsComplex() bool { return t == Complex64 || t == Complex128 }
