package pipeline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/internal/textfile"
)

// LoadRecipe reads and parses a recipe file.
func LoadRecipe(path string) (*Recipe, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, step.Invalidf("recipe: %w", err)
	}
	return ParseRecipe(path, text)
}

// ParseRecipe checks a recipe in YAML, as far as that needs no image:
//
//	steps:
//	  - median: {size: [1, 3, 3]}
//	  - gaussian: {sigma: {DAPI: 0.2um, default: 0.1um}}
//
// Errors wrap package volume's ErrInvalid, and start with path and the line. Files that the
// recipe names are looked for from path's folder; path itself is not opened.
func ParseRecipe(path string, text []byte) (*Recipe, error) {
	p := &parser{path: path}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(textfile.Decode(text))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, step.Invalidf("%s: not a recipe in YAML: %s%s", path, strings.TrimPrefix(err.Error(), "yaml: "), textfile.Hint(text))
		}
		if node := document.Content[0]; !isNull(node) && root != nil {
			return nil, p.errorf(node, "a second recipe starts here, and a file holds one")
		} else if !isNull(node) {
			root = node
		}
	}
	if root == nil {
		return nil, step.Invalidf("%s: the recipe is empty", path)
	}
	list, err := p.stepList(root)
	if err != nil {
		return nil, err
	}
	recipe := new(Recipe)
	var mistakes []error
	for _, item := range children(list) {
		mistakes = append(mistakes, p.step(recipe, item))
	}
	if err := errors.Join(mistakes...); err != nil {
		return nil, err
	}
	return recipe, nil
}

// Limits that keep aliases from multiplying a small file into a long wait.
const (
	mostSteps  = 200
	mostValues = 1000
)

type parser struct{ path string }

func (p *parser) at(node *yaml.Node) string { return fmt.Sprintf("%s: line %d: ", p.path, node.Line) }

func (p *parser) errorf(node *yaml.Node, format string, args ...any) error {
	return step.Invalidf("%s%s", p.at(node), fmt.Sprintf(format, args...))
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// children returns a list's items, or a mapping's keys and values in turn.
func children(node *yaml.Node) []*yaml.Node {
	nodes := slices.Clone(node.Content)
	for i, child := range nodes {
		if child.Kind == yaml.AliasNode {
			nodes[i] = child.Alias
		}
	}
	return nodes
}

func (p *parser) stepList(root *yaml.Node) (*yaml.Node, error) {
	list := root
	if root.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(children(root), 2) {
			if key := pair[0]; step.Fold(key.Value) != "steps" {
				return nil, p.errorf(key, `there is no key %q: a recipe has only "steps"`, key.Value)
			} else if list != root {
				return nil, p.errorf(key, "steps is given twice")
			}
			list = pair[1]
		}
	}
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 || len(list.Content) > mostSteps {
		return nil, p.errorf(list, `"steps:" and a list of 1 to %d steps are needed, each like "- gaussian: {sigma: 2}"`, mostSteps)
	}
	return list, nil
}

func (p *parser) step(recipe *Recipe, item *yaml.Node) error {
	name, params := item, &yaml.Node{Kind: yaml.MappingNode}
	if parts := children(item); item.Kind == yaml.MappingNode && len(parts) > 2 {
		return p.errorf(parts[2], `%q stands beside %q: indent a parameter further than its step, and start each step with "- "`, parts[2].Value, parts[0].Value)
	} else if item.Kind == yaml.MappingNode && len(parts) == 2 {
		if name = parts[0]; !isNull(parts[1]) {
			params = parts[1]
		}
	}
	if name.Kind != yaml.ScalarNode || isNull(name) {
		return p.errorf(item, `a step is needed, like "- gaussian: {sigma: 2}"`)
	}
	s, err := findStep(p.at(name), name.Value)
	if err != nil {
		return err
	}
	if params.Kind != yaml.MappingNode {
		return p.errorf(params, `the parameters of %s need names, as in "{name: value}"`, s.Name)
	}
	var settings []step.Setting
	for pair := range slices.Chunk(children(params), 2) {
		key, value := pair[0], pair[1]
		param, err := findParam(p.at(key), s, key.Value)
		switch {
		case err != nil && isNull(value) && strings.Contains(key.Value, ":"):
			return p.errorf(key, "%q needs a space after the colon", key.Value)
		case err != nil && isNull(value) && strings.IndexAny(key.Value, "0123456789") == 0:
			return p.errorf(key, "%q follows a comma: write a list in brackets, as in [1, 3, 3], and decimals with a point", key.Value)
		case err != nil:
			return err
		case slices.ContainsFunc(settings, func(s step.Setting) bool { return s.Name == param.Name }):
			return p.errorf(key, "%s is given twice", param.Name)
		}
		more, err := p.settings(s.Name+" "+param.Name, param, value)
		if err != nil {
			return err
		}
		settings = append(settings, more...)
	}
	return recipe.add(s, p.at(name)+s.Name, settings)
}

// settings reads a parameter's value: one, a list of one for each channel, or a
// mapping from channels to values.
func (p *parser) settings(label string, param *step.Param, node *yaml.Node) ([]step.Setting, error) {
	items := children(node)
	if len(items) > mostValues || len(items) == 0 && node.Kind != yaml.ScalarNode {
		return nil, p.errorf(node, "%s needs 1 to %d values", label, mostValues)
	}
	if node.Kind == yaml.MappingNode && byAxis(param, node) == nil {
		var settings []step.Setting
		for pair := range slices.Chunk(items, 2) {
			text, err := p.value(label, param, pair[1])
			if err != nil {
				return nil, err
			}
			channel := strings.TrimSpace(pair[0].Value)
			if channel == "" {
				return nil, p.errorf(pair[0], "%s: a channel's name or index is needed", label)
			} else if step.Fold(channel) == otherChannels {
				channel = ""
			}
			settings = append(settings, step.Setting{Name: param.Name, Channel: channel, Text: text, Where: p.at(pair[0]) + label})
		}
		return settings, nil
	}
	nested := slices.ContainsFunc(items, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode })
	if perChannel := node.Kind == yaml.SequenceNode && (!param.IsList() || param.Kind == step.KindAxes && nested); !perChannel {
		items = []*yaml.Node{node}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		var err error
		if texts[i], err = p.value(label, param, item); err != nil {
			return nil, err
		}
	}
	return param.Settings(p.at(node)+label, texts), nil
}

// byAxis returns the values of a mapping like {z: 1, y: 3, x: 3} in order, or nil.
func byAxis(param *step.Param, node *yaml.Node) []*yaml.Node {
	items := children(node)
	if param.Kind != step.KindAxes || node.Kind != yaml.MappingNode || len(items) != 4 && len(items) != 6 {
		return nil
	}
	axes := []string{"z", "y", "x"}[3-len(items)/2:]
	values := make([]*yaml.Node, len(axes))
	for pair := range slices.Chunk(items, 2) {
		axis := step.Find(pair[0].Value, axes)
		if axis < 0 || values[axis] != nil {
			return nil
		}
		values[axis] = pair[1]
	}
	return values
}

// value returns one value as the command line would have it.
func (p *parser) value(label string, param *step.Param, node *yaml.Node) (string, error) {
	items := []*yaml.Node{node}
	if axes := byAxis(param, node); axes != nil {
		items = axes
	} else if node.Kind == yaml.SequenceNode && param.IsList() {
		items = nil
		for _, item := range children(node) {
			if item.Kind == yaml.SequenceNode && param.Kind == step.KindNumbers { // a row of a matrix
				items = append(items, children(item)...)
			} else {
				items = append(items, item)
			}
			if len(items) > mostValues {
				return "", p.errorf(node, "%s has more than %d values", label, mostValues)
			}
		}
	}
	var texts []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode || isNull(item) {
			return "", p.errorf(item, "%s needs a value of the form %s", label, param.Kind)
		}
		texts = append(texts, strings.TrimSpace(item.Value))
	}
	text := strings.Join(texts, ",")
	if param.IsPath() && text != "" {
		return p.locate(text), nil
	}
	return text, nil
}

// locate finds a file from the recipe's folder, also if Windows wrote its path.
func (p *parser) locate(name string) string {
	from := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(filepath.Dir(p.path), name)
	}
	if _, err := os.Stat(from(name)); err == nil {
		return from(name)
	}
	return from(strings.ReplaceAll(name, `\`, "/"))
}
