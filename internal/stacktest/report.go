package stacktest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/volume"
)

// Written is an output for an outside reader to check.
type Written struct {
	Path string
	Meta volume.Metadata
	// Hash is [Stack.Hash].
	Hash string
}

// Paths lists where the outputs are.
func Paths(outputs []Written) []string {
	paths := make([]string, len(outputs))
	for i, output := range outputs {
		paths[i] = output.Path
	}
	return paths
}

// ExpectReports checks what an outside reader printed: a JSON object for each
// output, with its text in base64.
func ExpectReports(t *testing.T, printed []byte, outputs []Written) {
	t.Helper()
	reports := json.NewDecoder(bytes.NewReader(printed))
	for _, output := range outputs {
		var got struct {
			Summary
			Hash       string
			Names      [][]byte
			Provenance []byte
		}
		if err := reports.Decode(&got); err != nil {
			t.Fatalf("%s: %v in\n%s", output.Path, err, printed)
		}
		meta := output.Meta
		if want := Summarize(meta, meta.Type.String()); !got.Matches(want) {
			t.Errorf("%s: got %+v, want %+v", output.Path, got.Summary, want)
		}
		if got.Hash != output.Hash {
			t.Errorf("%s: the samples differ", output.Path)
		}
		sameName := func(a []byte, b string) bool { return string(a) == b }
		if !slices.EqualFunc(got.Names, meta.ChannelNames, sameName) || strings.TrimSpace(string(got.Provenance)) != strings.TrimSpace(meta.Provenance) {
			t.Errorf("%s: channel names %q and provenance %q", output.Path, got.Names, got.Provenance)
		}
	}
}
