package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/internal/textfile"
)

// config is the user's defaults.
type config struct {
	device string
	memory int64
}

var configKeys = []string{"device", "memory"}

// loadConfig reads the file that VOXCL_CONFIG names, or else the usual one if it
// exists.
func loadConfig() (config, error) {
	path := os.Getenv("VOXCL_CONFIG")
	if path == "" {
		folder, err := os.UserConfigDir()
		if err != nil { // an account with no home has no settings
			return config{}, nil
		}
		path = filepath.Join(folder, "voxcl", "config.yaml")
		if _, err := os.Stat(path); err != nil {
			return config{}, nil
		}
	}
	text, err := textfile.Read(path)
	if err != nil {
		return config{}, step.Invalidf("config file: %w", err)
	}
	return parseConfig(path, text)
}

func parseConfig(path string, text []byte) (c config, _ error) {
	var seen []string
	for decoder := yaml.NewDecoder(strings.NewReader(textfile.Decode(text))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return c, nil
		} else if err != nil {
			return c, step.Invalidf("%s: %w", path, err)
		}
		root := document.Content[0]
		if root.Kind != yaml.MappingNode && root.ShortTag() != "!!null" {
			return c, step.Invalidf(`%s: line %d: lines like "device: gpu" are needed`, path, root.Line)
		}
		for pair := range slices.Chunk(root.Content, 2) {
			key := step.Fold(pair[0].Value)
			if slices.Contains(seen, key) {
				return c, step.Invalidf("%s: line %d: %s is given twice", path, pair[0].Line, key)
			}
			seen = append(seen, key)
			if err := c.set(key, pair[1]); err != nil {
				return c, step.Invalidf("%s: line %d: %w", path, pair[0].Line, err)
			}
		}
	}
}

func (c *config) set(key string, value *yaml.Node) (err error) {
	if !slices.Contains(configKeys, key) {
		return step.Invalidf("there is no setting %q%s", key, step.Suggest(key, configKeys))
	}
	items := make([]string, 1)
	if value.Kind == yaml.SequenceNode {
		err = value.Decode(&items)
	} else {
		err = value.Decode(&items[0])
	}
	switch text := strings.Join(items, ","); {
	case err != nil || text == "":
		return step.Invalidf("%s needs a value", key)
	case key == "device":
		c.device = text
	default:
		c.memory, err = parseBytes(text)
	}
	return err
}
