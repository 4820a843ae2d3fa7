package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/outfile"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/internal/version"
	"github.com/voxcl/voxcl/volume"
)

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

// suggestOverwrite rewords an error about a file that is in the way.
func suggestOverwrite(err error, path string, overwrite bool) error {
	if errors.Is(err, fs.ErrExist) && !overwrite {
		return fmt.Errorf("%s exists; --overwrite replaces it", path)
	}
	return err
}

// writeFile stores an output that is not a stack, and makes its folder.
func writeFile(path string, data []byte, overwrite bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return suggestOverwrite(outfile.WriteFile(path, data, overwrite), path, overwrite)
}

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
	if err != nil {
		return suggestOverwrite(err, f.path, f.Overwrite)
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
		a.warn(f.path, fmt.Sprintf("clipped samples: %d were NaN or outside the range of %v", report.Clipped, meta.Type))
	}
	a.notef("%s: %s", f.path, describeStack(meta))
	return nil
}
