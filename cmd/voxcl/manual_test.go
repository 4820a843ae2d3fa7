package main

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/expr"
	"github.com/voxcl/voxcl/internal/manual"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/volume"
)

// TestManual runs the commands and recipes of each page in order, in a folder of its own, and
// makes up the inputs that they name.
func TestManual(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every step")
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("VOXCL_DEVICE", "go")
	t.Setenv("VOXCL_LOCK_DIR", t.TempDir())
	for _, page := range manual.Pages(t, root) {
		t.Run(page.Name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			r := pageRunner{t, root}
			r.write("recipe.yaml", "steps: [gaussian: {sigma: 1}]")
			for _, block := range page.Blocks {
				r.block(block)
			}
		})
	}
}

type pageRunner struct {
	*testing.T
	root string
}

func (r pageRunner) check(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r pageRunner) write(path, text string) {
	r.check(os.MkdirAll(filepath.Dir(path), 0o777))
	r.check(os.WriteFile(path, []byte(text), 0o666))
}

var (
	imageOrModel = regexp.MustCompile(`[\w./-]+\.(tif|onnx)`)
	assignment   = regexp.MustCompile(`(?m)^(\w+)=["'](.*)["']$`)
)

func (r pageRunner) block(block manual.Block) {
	switch {
	case block.Language == "yaml" && strings.Contains(block.Text, "steps:"):
		r.write("recipe.yaml", block.Text)
		for _, path := range imageOrModel.FindAllString(block.Text, -1) {
			r.provide(path, usualShape)
		}
		r.run(block, strings.Fields("run recipe.yaml raw/ -o done/"))
	case block.Language == "yaml":
		_, err := parseConfig("the block", []byte(block.Text))
		r.check(err)
	case block.Language == "sh":
		script := strings.ReplaceAll(block.Text, "\\\n", " ")
		for _, set := range assignment.FindAllStringSubmatch(script, -1) {
			script = strings.ReplaceAll(script, "$"+set[1], set[2])
		}
		for line := range strings.Lines(script) {
			for _, args := range commandsIn(line) {
				r.run(block, args)
			}
		}
	case block.Language == "console":
		for _, exchange := range strings.Split("\n"+block.Text, "\n$ ")[1:] {
			line, want, _ := strings.Cut(exchange, "\n")
			for _, args := range commandsIn(line) {
				// Only what info prints is the same on every machine.
				if got := r.run(block, args); args[0] == "info" && strings.TrimSpace(got) != strings.TrimSpace(want) {
					r.Errorf("line %d: %s prints\n%s", block.Line, line, got)
				}
			}
		}
	}
}

var shellWord = regexp.MustCompile(`'[^']*'|"[^"]*"|;|[^\s;]+`)

// commandsIn returns the arguments of each call of voxcl in a line of shell. A loop's variable
// stands for the folder of inputs.
func commandsIn(line string) (commands [][]string) {
	var words []string
	for _, word := range append(shellWord.FindAllString(line, -1), ";") {
		if !slices.Contains([]string{";", "&", "&&", "|", ">", "#", "do"}, word) {
			words = append(words, os.Expand(strings.Trim(word, `'"`), func(string) string { return "raw" }))
			continue
		}
		for len(words) > 0 && (strings.Contains(words[0], "=") || words[0] == "go" || words[0] == "run") {
			words = words[1:]
		}
		if len(words) > 1 && filepath.Base(words[0]) == "voxcl" {
			commands = append(commands, words[1:])
		}
		if words = nil; word == "#" {
			break
		}
	}
	return commands
}

func TestCommandsAreFoundInShell(t *testing.T) {
	for line, want := range map[string][]string{
		"voxcl calc --expr 'a > 1' x.tif # voxcl info": {"calc", "--expr", "a > 1", "x.tif"},
		"for d in a b; do ./voxcl info $d/ & done":     {"info", "raw/"},
		"A=1 go run ./cmd/voxcl devices > list":        {"devices"},
		"go build -o voxcl ./cmd/voxcl":                nil,
	} {
		if got := slices.Concat(commandsIn(line)...); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

var usualShape = volume.Shape{Z: 8, Y: 24, X: 24}

// run returns what a command printed. It uses neither a GPU nor Slurm, and keeps images small.
func (r pageRunner) run(block manual.Block, args []string) string {
	shape := usualShape
	switch args[0] {
	case "submit":
		args = slices.Insert(args, 1, "--dry-run")
	case "bench", "selftest", "devices": // their flags are parsed; other tests run them
		args = append(args, "--help")
	case "crop":
		shape = volume.Shape{Z: 20, Y: 356, X: 356}
		defer os.RemoveAll("raw")
		r.check(os.RemoveAll("raw"))
	}
	for i := 1; i < len(args); i++ {
		switch word := args[i]; {
		case args[i-1] == "--device":
			args[i] = "go"
		case args[i-1] == "--shape" && (args[0] == "simulate" || args[0] == "psf"):
			args[i] = "8,24,24"
		case args[i-1] == "-o" || args[i-1] == "--report":
			if !filepath.IsLocal(word) {
				args[i] = filepath.Base(word)
			}
			r.check(os.RemoveAll(args[i]))
		case strings.HasSuffix(word, "/") || strings.Contains(word, "*.tif"):
			r.provide(filepath.Join(filepath.Dir(word), "cell.tif"), shape)
		case slices.Contains([]string{".tif", ".zarr", ".onnx"}, filepath.Ext(word)):
			r.provide(word, shape)
		}
	}
	var stdout, stderr bytes.Buffer
	if code := execute(r.Context(), args, &stdout, &stderr); code != 0 {
		r.Errorf("line %d: voxcl %s: exit code %d\n%s", block.Line, shellLine(args), code, &stderr)
	}
	return stdout.String()
}

// provide makes an input unless it is there: a copy of the checkout's file, or else an image.
func (r pageRunner) provide(path string, shape volume.Shape) {
	if _, err := os.Stat(path); err == nil {
		return
	}
	if !filepath.IsLocal(path) {
		r.Fatalf("%s is outside the reader's folder", path)
	}
	stored := cmp.Or(map[string]string{"denoiser.onnx": "examples/denoiser/denoiser.onnx"}[path], path)
	if text, err := os.ReadFile(filepath.Join(r.root, stored)); err == nil {
		r.write(path, string(text))
		return
	}
	meta := volume.Metadata{Frames: 2, Channels: 2, ChannelNames: []string{"nucleus", "spots"}}
	meta.Shape, meta.Type, meta.Spacing = shape, volume.Uint16, volume.Vec{Z: 0.4, Y: 0.15, X: 0.15}
	if shape != usualShape {
		meta.Frames, meta.Channels, meta.ChannelNames = 1, 1, nil
	}
	samples := "200 + (x*y*7 + z*x*x + y*y*y) % 599"
	switch name := strings.TrimSuffix(filepath.Base(path), ".tif"); name {
	case "dark":
		samples = "100"
	case "kernel", "mosaic", "bead", "psf":
		meta.Shape, meta.Frames, meta.Channels, meta.ChannelNames = volume.Cube(9), 1, 1, nil
		samples = "5000*exp(-((z-4)^2 + (y-4)^2 + (x-4)^2)/2)"
	}
	r.check(os.MkdirAll(filepath.Dir(path), 0o777))
	out, err := stackfile.Create(path, meta, stackfile.Writing{})
	r.check(err)
	defer out.Close()
	for i := range meta.Frames * meta.Channels {
		dst, err := out.Volume(i/meta.Channels, i%meta.Channels)
		r.check(err)
		r.check(hostDevice.RunTo(r.Context(), dst, compute.Blank{Shape: meta.Shape}, expr.Map{Expr: samples}, nil))
	}
	r.check(out.Commit(r.Context()))
}
