package volume

import "fmt"

// Axis names an axis of a volume. A field of this type takes one, or several, as in
// Y|X, if it is called Axes. The zero Axis asks for the operation's own default.
type Axis uint8

// The axes.
const (
	Z Axis = 1 << iota
	Y
	X
)

// String returns the axes' letters in lower case, such as "z" or "yx".
func (a Axis) String() string {
	if a > Z|Y|X {
		return fmt.Sprintf("volume.Axis(%d)", uint8(a))
	}
	return [...]string{"default", "z", "y", "zy", "x", "zx", "yx", "zyx"}[a]
}
