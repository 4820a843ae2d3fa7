// Package enum names the values of the public enumerations, whose constants count
// from 1 so that the zero value can ask for a default.
package enum

import (
	"fmt"
	"slices"
	"strings"
)

// Names lists the names of a type's constants, in order.
type Names[T ~uint8] []string

// Of returns the name of a value.
func (n Names[T]) Of(value T) string {
	switch {
	case value == 0:
		return "default"
	case int(value) > len(n):
		return fmt.Sprintf("%T(%d)", value, uint8(value))
	}
	return n[value-1]
}

// Find returns the constant with a name, in any letter case, or 0 if there is none.
func (n Names[T]) Find(name string) T {
	return T(1 + slices.IndexFunc(n, func(known string) bool { return strings.EqualFold(name, known) }))
}

// String lists the names for a message.
func (n Names[T]) String() string { return strings.Join(n, ", ") }
