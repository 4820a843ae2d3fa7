package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/outfile"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/internal/version"
	"github.com/voxcl/voxcl/volume"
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

// outputFlags say where and how images are written.
type outputFlags struct {
	path, dtype string
	stackfile.Writing
}

func addOutputFlags(cmd *cobra.Command) *outputFlags {
	f, flags := new(outputFlags), cmd.Flags()
	flags.StringVarP(&f.path, "output", "o", "", "the `OUTPUT`: a name that ends in .tif, .ome.tif or .zarr, or for a batch a folder (required)")
	flags.StringVar(&f.dtype, "dtype", "", "the output's sample `TYPE`, such as uint16, or same for the input's (default the result's own)")
	flags.StringVar(&f.Compression, "compression", "", "the `METHOD`: none (default), deflate or lzw for TIFF; zstd (default), gzip or none for OME-Zarr")
	flags.BoolVar(&f.Overwrite, "overwrite", false, "replace existing outputs that are not up to date")
	flags.BoolVar(&f.Sync, "sync", false, "wait for each output to reach the disk before naming it, so that a power cut cannot damage it")
	return f
}

var errNoOutput = step.Invalidf("an output is needed: give it with -o")

// writeVolume stores the result of op on src as the output of a subcommand that
// makes one volume from no file.
func (a *app) writeVolume(ctx context.Context, f *outputFlags, device *compute.Device, src volume.Reader, op compute.Op) error {
	if f.path == "" {
		return errNoOutput
	}
	plan, err := device.Plan(ctx, src, op)
	if err != nil {
		return err
	}
	meta := volume.Metadata{Info: plan.Output, Frames: 1, Channels: 1, Provenance: fmt.Sprintf("voxcl: %s\ncommand: %q\n", version.String(), a.commandLine)}
	if f.dtype != "" && step.Fold(f.dtype) != "same" {
		if meta.Type, err = volume.ParseType(f.dtype); err != nil {
			return err
		}
	}
	out, err := stackfile.Create(f.path, meta, f.Writing)
	if errors.Is(err, fs.ErrExist) && !f.Overwrite {
		return fmt.Errorf("%s exists; --overwrite replaces it", f.path)
	} else if err != nil {
		return err
	}
	defer out.Close()
	_ = outfile.Sweep(filepath.Dir(f.path)) // what a killed run left does no harm
	dst, err := out.Volume(0, 0)
	if err != nil {
		return err
	}
	var report compute.Report
	if err := device.RunTo(ctx, dst, src, op, &compute.RunOptions{Report: &report}); err != nil {
		return err
	}
	if err := out.Commit(ctx); err != nil {
		return err
	}
	for _, note := range report.Notes {
		a.notef("%s", note)
	}
	if report.Clipped > 0 {
		a.notef("clipped samples: %d were NaN or outside the range of %v", report.Clipped, meta.Type)
	}
	a.notef("%s: %s", f.path, describeStack(meta))
	return nil
}
