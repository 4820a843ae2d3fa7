package pipeline

import (
	"io/fs"
	"path/filepath"

	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
)

// stores holds the paths of OME-Zarr folders, by their resolved keys.
type stores map[string]string

func (s stores) add(path string) {
	if stackfile.IsZarr(path) {
		s[resolvedKey(path)] = path
	}
}

// around returns the store that has path inside it, or "".
func (s stores) around(path string) string {
	if len(s) == 0 {
		return ""
	}
	for key := resolvedKey(path); key != filepath.Dir(key); {
		if key = filepath.Dir(key); s[key] != "" {
			return s[key]
		}
	}
	return ""
}

// resolvedKey is pathKey after following links, as far as the path exists.
func resolvedKey(path string) string {
	key := pathKey(path)
	if resolved, err := filepath.EvalSymlinks(key); err == nil {
		return pathKey(resolved)
	}
	if parent := filepath.Dir(key); parent != key {
		return filepath.Join(resolvedKey(parent), filepath.Base(key))
	}
	return key
}

// refuseNesting keeps what a run reads and what it writes out of each other's
// folders, because an OME-Zarr is replaced, and fingerprinted, as a whole.
func (r *run) refuseNesting() error {
	var read []string
	for _, named := range r.Recipe.files() {
		read = append(read, named.path)
	}
	inputs, outputs := stores{}, stores{}
	for _, j := range r.jobs {
		read = append(read, j.input)
		outputs.add(j.output)
	}
	for _, path := range read {
		if output := outputs.around(path); output != "" {
			return step.Invalidf("%s is inside the output, %s, and would be lost with it (%w)", path, output, fs.ErrExist)
		}
		inputs.add(path)
	}
	for _, j := range r.jobs {
		if input := inputs.around(j.output); input != "" {
			return step.Invalidf("the output, %s, would be inside %s, which is being read", j.output, input)
		}
	}
	return nil
}
