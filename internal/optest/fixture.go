package optest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Testdata returns the path of a file in the repository's testdata folder.
func Testdata(t testing.TB, name string) string {
	t.Helper()
	folder, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return filepath.Join(folder, "testdata", name)
		}
	}
	t.Fatal("the tests must run inside the repository")
	return ""
}

// Load decodes the cases that testdata/generate/NAME.py stored. C is a struct with
// a field for each key; an array becomes an [Array].
func Load[C any](t testing.TB, name string) []C {
	t.Helper()
	packed, err := os.ReadFile(Testdata(t, name+".json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	var cases []C
	decoder := json.NewDecoder(text)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&cases); err != nil || len(cases) == 0 {
		t.Fatalf("%s has %d cases: %v", name, len(cases), err)
	}
	return cases
}

// Array is a NumPy array of up to three dimensions in a fixture. Its Image is a
// *volume.Volume of the array's type.
type Array struct{ check.Image }

// UnmarshalJSON implements [json.Unmarshaler].
func (a *Array) UnmarshalJSON(text []byte) error {
	var stored struct {
		Shape [3]int
		Type  string
		Data  []byte
	}
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	typ, err := volume.ParseType(stored.Type)
	if err != nil {
		return err
	}
	info := volume.Info{Shape: engine.ShapeOf(stored.Shape), Type: typ}
	if err := info.CheckBox(info.Shape.Box(), stored.Data); err != nil {
		return err
	}
	if a.Image, err = check.New(info); err == nil {
		copy(a.Bytes(), stored.Data)
	}
	return err
}
