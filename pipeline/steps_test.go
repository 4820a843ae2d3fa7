package pipeline

import (
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/internal/step"
)

// commonFlags belong to the command, so no step can have them.
var commonFlags = strings.Fields(`output device dtype memory spacing overwrite quiet dry-run series axes sequence
	compression format report shard finish exclusive profile help`)

func TestTableIsWellFormed(t *testing.T) {
	var names []string
	for _, s := range table() {
		if slices.Contains(names, s.Name) || s.Name != step.Fold(s.Name) || s.Summary == "" || (s.Define == nil) == (s.DefineStack == nil) {
			t.Fatalf("%q needs a lower-case name of its own, a summary, and one of Define and DefineStack", s.Name)
		}
		names = append(names, s.Name)
		taken := slices.Clone(commonFlags)
		for _, p := range s.Params() {
			if slices.Contains(taken, p.Name) || p.Name != step.Fold(p.Name) || p.Help == "" {
				t.Errorf("%s: %q needs a lower-case name of its own, and help", s.Name, p.Name)
			}
			taken = append(taken, p.Name)
			if p.Default == "" || p.Default == step.Required {
				continue
			}
			if err := step.Check(s.Name, []*step.Param{p}, p.Settings(s.Name+" --"+p.Name, []string{p.Default})); err != nil {
				t.Errorf("bad default: %v", err)
			}
		}
	}
}
