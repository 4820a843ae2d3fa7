package volume

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/enum"
)

// Edge is the rule that extends an image past its borders. The names are those
// of scipy.ndimage's filters, and mean the same in every operation:
//
//	Reflect    d c b a | a b c d | d c b a
//	Mirror     c d c b | a b c d | c b a b
//	Nearest    a a a a | a b c d | d d d d
//	Wrap       a b c d | a b c d | a b c d
//	Constant   k k k k | a b c d | k k k k
//
// The patterns repeat as far as they are needed. The zero Edge asks for the
// operation's own default.
type Edge uint8

// The edge rules.
const (
	Reflect Edge = iota + 1
	Mirror
	Nearest
	Wrap
	Constant
)

var edgeNames = enum.Names[Edge]{"reflect", "mirror", "nearest", "wrap", "constant"}

// ParseEdge returns the rule with the given name, in any letter case.
func ParseEdge(name string) (Edge, error) {
	if e := edgeNames.Find(name); e != 0 {
		return e, nil
	}
	return 0, fmt.Errorf("%w: edge %q is not one of %v", ErrInvalid, name, edgeNames)
}

// String returns the rule's name in lower case.
func (e Edge) String() string { return edgeNames.Of(e) }
