package main

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
)

// inputFlags say how input files are read.
type inputFlags struct {
	series        int
	axes, spacing string
	sequence      bool
}

func addInputFlags(cmd *cobra.Command) *inputFlags {
	f, flags := new(inputFlags), cmd.Flags()
	flags.StringVar(&f.spacing, "spacing", "", "the voxel size as `Z,Y,X` in µm or with units, in place of the file's")
	flags.IntVar(&f.series, "series", 0, "read image `N`, counted from 0, of a file that has several")
	flags.StringVar(&f.axes, "axes", "", "the `AXES` of pages that the file does not label, slowest first: T, or TZ20C2 (default Z)")
	flags.BoolVar(&f.sequence, "sequence", false, "read a folder of planes as one stack")
	return f
}

// twoIntegers matches "0,065" and "6,5um", which are hardly meant as Y and X.
var twoIntegers = regexp.MustCompile(`^(\d+),(\d+)\pL*$`)

func (f *inputFlags) reading() (how stackfile.Reading, err error) {
	how = stackfile.Reading{Series: f.series, Axes: f.axes, Sequence: f.sequence}
	if parts := twoIntegers.FindStringSubmatch(f.spacing); parts != nil && parts[1] != parts[2] {
		return how, step.Invalidf("--spacing: %q looks like a decimal comma: write %s, or give z,y,x", f.spacing, strings.Replace(f.spacing, ",", ".", 1))
	}
	if f.spacing != "" {
		if how.Spacing, err = step.ParseSpacing(f.spacing); err != nil {
			return how, step.Invalidf("--spacing: %w", err)
		}
	}
	return how, nil
}

func (f *inputFlags) open(path string) (*stackfile.Input, error) {
	how, err := f.reading()
	if err != nil {
		return nil, err
	}
	return stackfile.Open(path, how)
}

// openAndWarn is for subcommands that would not otherwise show what they leave unread.
func (a *app) openAndWarn(f *inputFlags, path string) (*stackfile.Input, error) {
	in, err := f.open(path)
	if err == nil && in.Unread != "" {
		a.warn(path, in.Unread)
	}
	return in, err
}
