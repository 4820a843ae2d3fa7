package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/volume"
)

func TestTIFFCorpus(t *testing.T) { checkInputs(t, stacktest.Corpus(t)) }

func TestTIFFFiles(t *testing.T) { checkInputs(t, stacktest.Manifest(t, "../../tiff/testdata/files")) }

// checkInputs holds info and convert to what a manifest says of each input.
func checkInputs(t *testing.T, entries []stacktest.Entry) {
	for _, e := range entries {
		t.Run(filepath.Base(e.Path), func(t *testing.T) {
			input := []string{e.Path}
			if info, err := os.Stat(e.Path); err == nil && info.IsDir() {
				input = append(input, "--sequence")
			}
			if e.Series > 0 {
				input = append(input, "--series", strconv.Itoa(e.Series))
			}
			if e.Axes != "" {
				input = append(input, "--axes", e.Axes)
			}
			folder := t.TempDir()
			output := filepath.Join(folder, "out.tif")
			printed, read := runOnInput(t, e, append([]string{"info", "--json"}, input...))
			if _, converted := runOnInput(t, e, append([]string{"convert", "--device", "go", "-o", output}, input...)); converted != read {
				t.Fatal("info and convert disagree on whether the file can be read")
			}
			if !read {
				if left := stacktest.Names(t, folder); left != nil {
					t.Errorf("convert left %q", left)
				}
				return
			}
			var summary stacktest.Summary
			if err := json.Unmarshal(printed, &summary); err != nil || !summary.Matches(e.Summary) {
				t.Errorf("info printed %s, want %+v", printed, e.Summary)
			}
			f, err := tiff.Open(output, nil)
			stacktest.Must(t, err)
			defer f.Close()
			result, err := stacktest.Read(f, volume.Shape{})
			stacktest.Must(t, err)
			e.Type, e.Provenance = strings.Replace(e.Type, "float16", "float32", 1), ""
			e.Expects(t, result, f.StoredType())
		})
	}
}

// runOnInput reports whether the command succeeded, and checks that it was right to.
func runOnInput(t *testing.T, e stacktest.Entry, args []string) (printed []byte, ok bool) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := execute(t.Context(), args, &stdout, &stderr)
	if code == 0 && e.Expect != "error" {
		return stdout.Bytes(), true
	}
	cause := e.Message
	if e.Expect == "read-or-named-refusal" {
		cause = "is not supported"
	}
	if message := stderr.String(); e.Expect == "read" || code != 3 || !strings.Contains(message, filepath.Base(e.Path)) || !strings.Contains(message, cause) {
		t.Fatalf("%s: exit code %d where %q is expected:\n%s", args[0], code, e.Expect, message)
	}
	return nil, false
}
