// Package layout tests that the module keeps the structure that docs/architecture.md
// describes.
package layout

import (
	"go/build"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/voxcl/voxcl/"

// layers lists the packages from the bottom up. Each may import only from earlier
// layers, and from earlier in its own.
var layers = [][]string{
	{"internal/enum", "volume"},
	{"kernels"},
	{"internal/cl", "internal/nvml"},
	{"internal/units", "internal/textfile", "internal/version", "internal/outfile", "internal/chunk", "internal/codec", "tiff", "zarr"},
	{"internal/engine"},
	{"compute"},
	{"internal/*"},
	{"measure", "fft", "filter", "transforms", "expr", "noise", "stats", "denoise", "deconv", "nn"},
	{"internal/selftest", "internal/bench", "internal/preview", "internal/optics"},
	{"pipeline"},
	{"cmd/voxcl", "examples/*"},
}

// fileLayer knows nothing of devices.
const fileLayer = 3

// confined lists libraries with the only packages that may import them.
var confined = map[string][]string{
	"github.com/ebitengine/purego": {"internal/cl", "internal/nvml"},
	"github.com/spf13/":            {"cmd/voxcl"},
	"github.com/vbauerster/mpb":    {"cmd/voxcl"},
	"go.yaml.in/yaml":              {"cmd/voxcl", "pipeline"},
}

func place(t *testing.T, name string) (layer, position int) {
	top, _, _ := strings.Cut(name, "/")
	for _, entry := range []string{name, top + "/*"} {
		for layer, names := range layers {
			if position := slices.Index(names, entry); position >= 0 {
				return layer, position
			}
		}
	}
	t.Fatalf("package %s has no layer", name)
	return 0, 0
}

func checkImports(t *testing.T, name string, imports []string) {
	layer, position := place(t, name)
	for _, imported := range imports {
		for library, users := range confined {
			if strings.HasPrefix(imported, library) && !slices.Contains(users, name) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
		other, own := strings.CutPrefix(imported, module)
		if !own {
			continue
		}
		below, earlier := place(t, other)
		if below > layer || below == layer && earlier > position || layer == fileLayer && below != 0 && below != layer {
			t.Errorf("%s imports %s", name, other)
		}
	}
}

func TestPackagesImportOnlyFromBelow(t *testing.T) {
	const root = "../.."
	checked := 0
	err := filepath.WalkDir(root, func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || folder == root {
			return err
		}
		name := strings.TrimPrefix(filepath.ToSlash(folder), root+"/")
		if base := path.Base(name); base == "testdata" || name == "build" || name == "docs" || name == "bench" || base[0] == '.' {
			return filepath.SkipDir
		}
		if pkg, err := build.ImportDir(folder, 0); err == nil && len(pkg.GoFiles) > 0 {
			checkImports(t, name, pkg.Imports)
			checked++
		}
		return nil
	})
	if err != nil || checked < len(layers) {
		t.Fatalf("checked %d packages: %v", checked, err)
	}
}
