package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/pipeline"
	"github.com/voxcl/voxcl/volume"
)

var update = flag.Bool("update", false, "add today's flags and recipe keys to the stored list")

const promisesFile = "testdata/release/promises.txt"

var statedDefault = regexp.MustCompile(`\(default (.*)\)$`)

const required = "required"

func promise(name, form, value string) string {
	return fmt.Sprintf("%s %s default %q", name, form, value)
}

// promises has a line for each thing that a user's script or recipe can rely on.
func promises() (lines []string) {
	root := (&app{stdout: io.Discard, stderr: io.Discard}).root()
	for _, cmd := range append(root.Commands(), root) {
		lines = append(lines, cmd.CommandPath())
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			name, value := cmd.CommandPath()+" --"+f.Name, f.DefValue
			if stated := statedDefault.FindStringSubmatch(f.Usage); stated != nil {
				value = stated[1]
			}
			if strings.HasSuffix(f.Usage, "(required)") {
				value = required
			}
			if f.Shorthand != "" {
				lines = append(lines, name+" is -"+f.Shorthand)
			}
			lines = append(lines, promise(name, f.Value.Type(), value))
		})
	}
	for _, s := range pipeline.Steps() {
		lines = append(lines, "recipe "+s.Name)
		for _, p := range s.Params {
			name := "recipe " + s.Name + " " + p.Name
			if p.Required {
				p.Default = required
			}
			lines = append(lines, promise(name, p.Form, p.Default))
			for _, choice := range p.Choices {
				lines = append(lines, name+" takes "+choice)
			}
		}
	}
	return lines
}

func TestReleasedFlagsAndRecipeKeysStay(t *testing.T) {
	text, err := os.ReadFile(promisesFile)
	if err != nil {
		t.Fatal(err)
	}
	stored, today := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' }), promises()
	if *update {
		stored = slices.Compact(slices.Sorted(slices.Values(append(stored, today...))))
		if err := os.WriteFile(promisesFile, []byte(strings.Join(stored, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if len(stored) == 0 {
		t.Fatalf("%s is empty", promisesFile)
	}
	for _, line := range stored {
		if !slices.Contains(today, line) {
			t.Errorf("no longer true: %s", line)
		}
	}
	for _, s := range pipeline.Steps() {
		for _, p := range s.Params {
			if p.Required && slices.Contains(stored, "recipe "+s.Name) && !slices.Contains(stored, promise("recipe "+s.Name+" "+p.Name, p.Form, required)) {
				t.Errorf("%s has a new required parameter, %s", s.Name, p.Name)
			}
		}
	}
}

// The first release wrote the stored outputs from the recipe and the input beside them.
func TestReleasedOutputsOpenAndTheirRecipeStillGivesThem(t *testing.T) {
	today := filepath.Join(t.TempDir(), "today.tif")
	t.Chdir("testdata/release")
	mustRun(t, "run", "--device", "go", "recipe.yaml", "input.ome.tif", "-o", today)
	info := volume.Info{Shape: volume.Shape{Z: 3, Y: 4, X: 5}, Type: volume.Float32, Spacing: volume.Vec{Z: 0.5, Y: 0.5, X: 0.25}}
	const steps = `voxcl: devel
steps:
  - median: {size: '1,3,3'}
  - gaussian: {sigma: {nucleus: 0.3um, default: '0,1,1'}, edge: mirror}
  - bin: {size: '1,2,2'}
`
	const input = "input: {name: input.ome.tif, fingerprint: fa7619f808a1c2474f72ffca}\n"
	for path, options := range map[string]string{"imagej.tif": "", "image.ome.tif": "options: {compression: deflate}\n", "image.zarr": ""} {
		stored, err := stackfile.Open(path, stackfile.Reading{})
		if err != nil {
			t.Fatal(err)
		}
		defer stored.Close()
		if m := stored.Metadata; m.Shape != info.Shape || m.Type != info.Type || m.Spacing != info.Spacing || m.Frames != 2 || m.FrameInterval != 1.5 ||
			!slices.Equal(m.ChannelNames, []string{"nucleus", "spots"}) || m.Provenance != steps+options+input {
			t.Errorf("%s has the metadata %+v", path, m)
		}
		if difference, err := compareImages(today, path); err != nil || !(difference.Relative() <= 1e-6) {
			t.Errorf("%s: %v, %v", path, difference, err)
		}
	}
}
