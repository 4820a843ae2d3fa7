package main

import (
	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optics"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

func (a *app) psfCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "psf [flags] -o OUTPUT",
		Short: "Compute a microscope's point spread function",
		Long: `Compute a microscope's point spread function, averaged over each pixel, with a sum
of 1 and its focus at the middle voxel. The deconvolve step takes the same optics,
and needs no file.`,
		Example: "  voxcl psf --na 1.4 --wavelength 520nm --immersion-index 1.515 --spacing 200nm,65nm,65nm -o psf.tif",
		Args:    needs("no INPUT", 0, 0),
	}
	p := new(step.Params)
	microscope := optics.Declare(p)
	spacing := p.Spacing("spacing", step.Required, "voxel size, in µm or with units; Y,X alone gives one plane")
	shape := p.Counts("shape", "", "size in voxels; by default as large as the PSF needs")
	fill, out := addParams(cmd, p), addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if err := fill(volume.Info{Shape: volume.Cube(2), Type: volume.Float32}); err != nil {
			return err
		}
		o, err := microscope.Optics()
		if err != nil {
			return err
		}
		if out.path == "" {
			return errNoOutput
		}
		if t, err := volume.ParseType(out.dtype); err == nil && t.IsInteger() {
			return step.Invalidf("--dtype %v cannot hold a PSF, whose values sum to 1", t)
		}
		if spacing.Z == 0 && shape.Z == 0 {
			shape.Z = 1
		}
		psf, err := o.PSF(ctx, *spacing, *shape)
		if err != nil {
			return err
		}
		if doubt := microscope.Doubt(); doubt != "" {
			a.warn(out.path, doubt)
		}
		host, err := compute.Open("go", nil)
		if err != nil {
			return err
		}
		defer host.Close()
		return a.writeVolume(ctx, out, host, psf, compute.Chain())
	}
	return cmd
}
