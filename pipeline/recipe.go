package pipeline

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/voxcl/voxcl/internal/step"
)

// Recipe is a chain of steps with their parameters. The zero Recipe has no steps,
// and so copies images.
type Recipe struct{ entries []entry }

// entry is a step whose settings have been checked.
type entry struct {
	step     step.Step
	settings []step.Setting
}

// Add appends a step. A parameter's values are written as on the command line: one
// for all channels, or one for each.
func (r *Recipe) Add(name string, values map[string][]string) error {
	s, err := findStep("", name)
	if err != nil {
		return err
	}
	var settings []step.Setting
	for _, key := range slices.Sorted(maps.Keys(values)) {
		p, err := findParam("", s, key)
		if err != nil {
			return err
		}
		settings = append(settings, p.Settings(s.Name+" --"+p.Name, values[key])...)
	}
	return r.add(s, s.Name, settings)
}

func (r *Recipe) add(s step.Step, where string, settings []step.Setting) error {
	if _, err := step.NewCall(s, where, settings); err != nil {
		return err
	}
	r.entries = append(slices.Clip(r.entries), entry{s, settings})
	return nil
}

func findStep(prefix, name string) (step.Step, error) {
	var names []string
	for _, s := range table() {
		if s.Name == step.Fold(name) {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return step.Step{}, step.Invalidf("%sthere is no step %q%s", prefix, name, step.Suggest(name, names))
}

func findParam(prefix string, s step.Step, name string) (*step.Param, error) {
	var names []string
	for _, p := range s.Params() {
		if p.Name == strings.TrimPrefix(step.Fold(name), "--") {
			return p, nil
		}
		names = append(names, p.Name)
	}
	if names == nil {
		return nil, step.Invalidf("%s%s has no parameters, and %q is given", prefix, s.Name, name)
	}
	return nil, step.Invalidf("%s%s has no parameter %q%s (it has %s)", prefix, s.Name, name, step.Suggest(name, names), strings.Join(names, ", "))
}

// namedFile is a file that a parameter names.
type namedFile struct {
	path, where string
	param       *step.Param
}

func (r *Recipe) files() (files []namedFile) {
	for _, e := range r.entries {
		for _, p := range e.step.Params() {
			for _, s := range e.settings {
				if s.Name == p.Name && p.IsPath() {
					files = append(files, namedFile{s.Text, s.Where, p})
				}
			}
		}
	}
	return files
}

// canonical returns the steps as YAML that is the same however they were spelt.
func (r *Recipe) canonical() yaml.Node {
	scalar := func(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
	steps := yaml.Node{Kind: yaml.SequenceNode}
	for _, e := range r.entries {
		params := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
		for _, p := range e.step.Params() {
			value := &yaml.Node{Kind: yaml.MappingNode}
			for _, s := range e.settings {
				if s.Name == p.Name {
					value.Content = append(value.Content, scalar(channelKey(s.Channel)), scalar(p.Canonical(s.Text)))
				}
			}
			if len(value.Content) == 0 {
				continue
			}
			if len(value.Content) == 2 && value.Content[0].Value == otherChannels {
				value = value.Content[1]
			}
			params.Content = append(params.Content, scalar(p.Name), value)
		}
		steps.Content = append(steps.Content, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar(e.step.Name), params}})
	}
	return steps
}

// otherChannels is the key for the channels that have no value of their own.
const otherChannels = "default"

func channelKey(channel string) string {
	if channel == "" {
		return otherChannels
	}
	return step.Fold(channel)
}
