package manual

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/voxcl/voxcl/"

var (
	public   = strings.Fields("volume compute tiff zarr measure fft filter transforms expr noise stats denoise deconv nn pipeline")
	standard = strings.Fields("context errors fmt log math os testing time")
)

// given declares the names that a fragment may use without saying where they come from.
const given = `
var (
	ctx context.Context
	dev, device *compute.Device
	stack, reference, moving, flat, points, weights volume.Reader
	psf *volume.Volume[float32]
	array *compute.Array[int32]
	op compute.Op
)
`

// checker type-checks against the packages as the go command compiles them.
type checker struct {
	files    *token.FileSet
	packages types.Importer
	imports  string
}

func newChecker(t *testing.T) checker {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("needs the go command, and a build of every package")
	}
	c, paths := checker{files: token.NewFileSet()}, append([]string{}, standard...)
	for _, name := range public {
		paths = append(paths, module+name)
	}
	for _, imported := range paths {
		c.imports += fmt.Sprintf("import %q\n", imported)
	}
	list := exec.Command("go", append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}"}, paths...)...)
	list.Stderr = os.Stderr
	lines, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(lines)) {
		imported, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		exports[imported] = file
	}
	c.packages = importer.ForCompiler(c.files, "gc", func(imported string) (io.ReadCloser, error) { return os.Open(exports[imported]) })
	return c
}

// check takes a block as a file, as declarations, or as the body of a function.
func (c checker) check(page string, block Block) (err error) {
	code, header := fmt.Sprintf("\n//line %s:%d\n%s", page, block.Line, block.Text), "package main\n"+c.imports+given
	var file *ast.File
	for _, source := range []string{code, header + code, header + "func _() error {" + code + "return nil }"} {
		if file, err = parser.ParseFile(c.files, "", source, 0); err == nil {
			break
		}
	}
	if err != nil {
		return err
	}
	config := types.Config{Importer: c.packages, Error: func(problem error) {
		if whole := strings.HasPrefix(block.Text, "package "); whole || !strings.Contains(problem.Error(), "and not used") {
			err = errors.Join(err, problem)
		}
	}}
	_, _ = config.Check("main", c.files, []*ast.File{file}, nil) // its errors went to config.Error
	return err
}

var goName = regexp.MustCompile("`(" + strings.Join(public, "|") + `)\.([A-Z]\w*)(?:\.([A-Z]\w*))?`)

// has reports whether a package exports a name, with the field or method if one is given.
func (c checker) has(packageName, name, member string) bool {
	imported, err := c.packages.Import(path.Join(module, packageName))
	if err != nil {
		return false
	}
	object := imported.Scope().Lookup(name)
	if object != nil && member != "" {
		object, _, _ = types.LookupFieldOrMethod(object.Type(), true, imported, member)
	}
	return object != nil
}

func TestGoInTheManualCompiles(t *testing.T) {
	c, blocks := newChecker(t), 0
	if c.check("wrong.md", Block{Text: "op := filter.Gaussian{Sigma: 2}\n", Line: 1}) == nil || c.has("compute", "Device", "Fly") {
		t.Fatal("mistakes go unnoticed")
	}
	for _, page := range Pages(t, "../..") {
		for _, block := range page.Blocks {
			if block.Language != "go" {
				continue
			}
			blocks++
			if err := c.check(page.Name, block); err != nil {
				t.Error(err)
			}
		}
		for _, name := range goName.FindAllStringSubmatch(page.Text, -1) {
			if !c.has(name[1], name[2], name[3]) {
				t.Errorf("%s names %s`, which does not exist", page.Name, name[0])
			}
		}
	}
	if blocks == 0 {
		t.Error("found no Go")
	}
}
