package pipeline

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/voxcl/voxcl/volume"
)

// record is what an output says of its making, in its Provenance.
type record struct {
	Version string    `yaml:"voxcl"`
	Steps   yaml.Node `yaml:"steps"`
	Options options   `yaml:"options,flow,omitempty"`
	Input   source    `yaml:"input,flow"`
	Files   []source  `yaml:"files,flow,omitempty"`
	// InPlace says that the output replaced its input.
	InPlace bool `yaml:"in-place,omitempty"`
	// Earlier is the input's own Provenance.
	Earlier string `yaml:"earlier,omitempty"`
}

// options are those of a batch that change its outputs.
type options struct {
	Series      int       `yaml:"series,omitempty"`
	Axes        string    `yaml:"axes,omitempty"`
	Spacing     []float64 `yaml:"spacing,omitempty"`
	Type        string    `yaml:"dtype,omitempty"`
	Compression string    `yaml:"compression,omitempty"`
}

type source struct {
	Name        string `yaml:"name"`
	Fingerprint string `yaml:"fingerprint"`
}

// checkUnchanged fails if the files that s was taken from are no longer as they were.
func (s source) checkUnchanged(name string, paths []string) error {
	if now, err := fingerprint(paths...); err != nil || now != s.Fingerprint {
		return fmt.Errorf("%w: %s changed while it was being read", volume.ErrBadFile, name)
	}
	return nil
}

// longestEarlier keeps a long history from outgrowing a file's header.
const longestEarlier = 32 << 10

func (r record) String() string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(r), encoder.Close()); err != nil {
		return "" // matches nothing
	}
	return text.String()
}

// parseRecord returns false for the Provenance of other programs.
func parseRecord(provenance string) (r record, ok bool) {
	err := yaml.Unmarshal([]byte(provenance), &r)
	return r, err == nil && r.Version != ""
}

// difference says why an output with record r is not what want describes, or gives
// "" if it is.
func (r record) difference(want record) string {
	recipe := func(r record) string { return record{Steps: r.Steps, Options: r.Options}.String() }
	// Reading want back gives its nodes the styles and tags that r's have.
	want, ok := parseRecord(want.String())
	switch {
	case !ok || recipe(r) != recipe(want):
		return "was made with other steps or options"
	case fmt.Sprint(r.Files) != fmt.Sprint(want.Files):
		return "was made before a file that the steps read changed"
	case r.Input != want.Input && (!r.InPlace || !want.InPlace):
		return "was made from another input, or before the input changed"
	}
	return ""
}
