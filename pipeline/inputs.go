package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

// job is an input and the path of its output.
type job struct {
	input, output string
	// export, if set, is the input that stands for this one, which then has no output.
	export string
}

// listJobs expands the inputs, and names their outputs. direct says that the
// batch's Output is the name of the one output.
func listJobs(b Batch) (jobs []job, direct bool, err error) {
	if len(b.Inputs) == 0 || b.Output == "" {
		return nil, false, step.Invalidf("an input and an output are needed")
	}
	var inputs []string
	for _, given := range b.Inputs {
		found, err := expand(given, b.Sequence)
		if err != nil {
			return nil, false, err
		}
		inputs = append(inputs, found...)
	}
	format := stackfile.FormatOf(b.Output)
	namesFolder := os.IsPathSeparator(b.Output[len(b.Output)-1]) && format != stackfile.Zarr
	if len(b.Inputs) == 1 && inputs[0] == filepath.Clean(b.Inputs[0]) && format != "" && !namesFolder {
		if b.Format != "" && b.Format != format {
			return nil, false, step.Invalidf("the format is %s, and the output is named %s", b.Format, b.Output)
		}
		return []job{{input: inputs[0], output: filepath.Clean(b.Output)}}, true, nil
	}
	if info, err := os.Stat(b.Output); err == nil && !info.IsDir() {
		return nil, false, step.Invalidf("the outputs need a folder, and %s is a file", b.Output)
	}
	slices.Sort(inputs)
	inputs = slices.Compact(inputs)
	takenBy := map[string]string{}
	for _, input := range inputs {
		if export := exportOf(input, inputs); export != "" {
			jobs = append(jobs, job{input: input, export: export})
			continue
		}
		output := filepath.Join(b.Output, stackfile.OutputName(input, b.Format))
		if other, taken := takenBy[pathKey(output)]; !taken {
			takenBy[pathKey(output)] = input
			jobs = append(jobs, job{input: input, output: output})
		} else if pathKey(other) != pathKey(input) {
			return nil, false, step.Invalidf("%s and %s would both be written to %s", other, input, output)
		}
	}
	return jobs, false, nil
}

// exportOf returns, for a file in a microscope's own format, an image among the
// sorted inputs that is named after it, as cell_ch0.tif is after cell.lif.
func exportOf(input string, sorted []string) string {
	if !stackfile.IsForeign(input) {
		return ""
	}
	stem := strings.TrimSuffix(input, filepath.Ext(input))
	for i, _ := slices.BinarySearch(sorted, stem); i < len(sorted) && strings.HasPrefix(sorted[i], stem); i++ {
		if other := sorted[i]; stackfile.IsImage(other) && strings.IndexAny(other[len(stem):], "._- ") == 0 {
			return other
		}
	}
	return ""
}

// pathKey is equal for two spellings of a path. It does not follow links.
func pathKey(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return strings.ToLower(path)
	}
	return path
}

// expand returns the images that one argument stands for. A missing file is kept,
// and so is one in a microscope's own format, so that it fails alone.
func expand(given string, sequence bool) ([]string, error) {
	if given == "" {
		return nil, step.Invalidf("an input's name is empty")
	}
	given = filepath.Clean(given)
	var found []string
	switch info, err := os.Stat(given); {
	case err == nil && info.IsDir() && !sequence && !stackfile.IsZarr(given):
		entries, err := os.ReadDir(given)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", volume.ErrBadFile, err)
		}
		for _, entry := range entries {
			if stackfile.IsImage(entry.Name()) || stackfile.IsForeign(entry.Name()) {
				found = append(found, filepath.Join(given, entry.Name()))
			}
		}
	case err != nil && strings.ContainsAny(given, "*?["):
		matches, _ := filepath.Glob(given) // a malformed pattern is a name that matches nothing
		for _, match := range matches {
			if info, err := os.Stat(match); err == nil && info.IsDir() && !strings.HasPrefix(filepath.Base(match), ".") {
				inside, err := expand(match, sequence)
				if _, empty := err.(noImages); err != nil && !empty { //nolint:errorlint // expand returns it bare
					return nil, err
				}
				found = append(found, inside...)
			} else if stackfile.IsImage(match) || stackfile.IsForeign(match) {
				found = append(found, match)
			}
		}
	default:
		return []string{given}, nil
	}
	if found == nil {
		return nil, noImages(given)
	}
	return found, nil
}

// noImages is a folder or pattern that gave nothing.
type noImages string

func (n noImages) Error() string {
	return fmt.Sprintf("no TIFF or OME-Zarr images were found at %s", string(n))
}

func (noImages) Unwrap() error { return volume.ErrBadFile }

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
