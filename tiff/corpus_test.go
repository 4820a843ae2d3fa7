package tiff

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/internal/stacktest"
	"github.com/voxcl/voxcl/volume"
)

var must = stacktest.Must

func TestCorpus(t *testing.T) { checkEntries(t, stacktest.Corpus(t)) }

// testdata/make_files.py writes these.
func TestFiles(t *testing.T) { checkEntries(t, stacktest.Manifest(t, "testdata/files")) }

func checkEntries(t *testing.T, entries []stacktest.Entry) {
	for _, e := range entries {
		t.Run(filepath.Base(e.Path), func(t *testing.T) {
			open := Open
			if info, err := os.Stat(e.Path); err == nil && info.IsDir() {
				open = OpenSequence
			}
			f, err := open(e.Path, &OpenOptions{Series: e.Series, Axes: e.Axes})
			if e.Expect == "error" {
				expectBadFile(t, err, filepath.Base(e.Path), e.Message)
				return
			}
			if err != nil && e.Expect == "read-or-named-refusal" {
				expectBadFile(t, err, filepath.Base(e.Path), "is not supported")
				return
			}
			must(t, err)
			defer f.Close()
			whole, err := stacktest.Read(f, volume.Shape{})
			must(t, err)
			e.Expects(t, whole, f.StoredType())
			whole.Expect(t, f)
			if e.SeriesCount != 0 && f.SeriesCount() != e.SeriesCount {
				t.Errorf("%d series, want %d", f.SeriesCount(), e.SeriesCount)
			}
		})
	}
}

func expectBadFile(t *testing.T, err error, mentions ...string) {
	t.Helper()
	if !errors.Is(err, volume.ErrBadFile) {
		t.Fatalf("got %v, want ErrBadFile", err)
	}
	t.Log(err)
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error does not mention %q", text)
		}
	}
}
