package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/expr"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/noise"
	"github.com/voxcl/voxcl/volume"
)

func (a *app) simulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate phantom|perlin [flags] -o OUTPUT",
		Short: "Make a synthetic image with a known truth",
		Long: `Make a synthetic image: a phantom of beads and filaments, or Perlin noise. Its
values, from background to background + peak, are expected photoelectrons. It can
then be blurred, and recorded by a camera as gain * (Poisson + read noise) + offset.

The same seed gives the same scene, so a run without blur and camera is the truth
for one with them. For a real PSF, follow it with the steps convolve and camera.`,
		Example: `  voxcl simulate phantom --shape 32,256,256 -o truth.tif
  voxcl simulate phantom --shape 32,256,256 --blur 2 --gain 2.2 --offset 100 --dtype uint16 -o raw.tif`,
		Args: needs("a scene, phantom or perlin", 1, 1),
	}
	p := new(step.Params)
	s := declareSimulation(p)
	fill, out := addParams(cmd, p), addOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// The second time, lengths can be converted with the shape and voxel size.
		info := volume.Info{Shape: volume.Cube(2), Type: volume.Float32, Spacing: volume.Iso(1)}
		for range 2 {
			if err := fill(info); err != nil {
				return err
			}
			info.Shape, info.Spacing = *s.shape, *s.spacing
		}
		scene, op, err := s.build(step.Fold(args[0]), info)
		if err != nil {
			return err
		}
		device, err := a.openDevice(cmd.Context())
		if err != nil {
			return err
		}
		return a.writeVolume(cmd.Context(), out, device, scene, op)
	}
	return cmd
}

type simulation struct {
	params                                                 *step.Params
	shape                                                  *volume.Shape
	spacing, cell, blur                                    *volume.Vec
	seed, beads, filaments, octaves                        *int
	peak, background, persistence, gain, offset, readNoise *float64
	camera                                                 *bool
}

func declareSimulation(p *step.Params) simulation {
	return simulation{
		params:      p,
		shape:       p.Counts("shape", "32,256,256", "size in voxels"),
		spacing:     p.Spacing("spacing", "", "voxel size, in µm or with units"),
		seed:        p.Int("seed", "0", "chooses the scene and the noise"),
		peak:        p.Float("peak", "1000", "the most that the scene adds to the background"),
		background:  p.Float("background", "0", "the level of the darkest parts"),
		beads:       p.Int("beads", "", "phantom: how many beads (default: by size, unless --filaments is given)"),
		filaments:   p.Int("filaments", "", "phantom: how many filaments (default: by size, unless --beads is given)"),
		cell:        p.Voxels("cell", "32", "perlin: the size of the coarsest features"),
		octaves:     p.Int("octaves", "1", "perlin: how many layers, each twice as fine"),
		persistence: p.Float("persistence", "0.5", "perlin: each layer's strength relative to the one before"),
		blur:        p.Voxels("blur", "", "the sigma of a Gaussian blur"),
		camera:      p.Bool("camera", "add photon noise; --gain, --offset and --read-noise imply it"),
		gain:        p.Float("gain", "1", "counts per electron"),
		offset:      p.Float("offset", "0", "the count in the dark"),
		readNoise:   p.Float("read-noise", "0", "its standard deviation, in electrons"),
	}
}

func (s simulation) anyGiven(names ...string) bool { return slices.ContainsFunc(names, s.params.Given) }

func (s simulation) build(scene string, info volume.Info) (src volume.Reader, op compute.Op, err error) {
	if min(*s.peak, *s.persistence, *s.gain, float64(*s.octaves)) <= 0 || *s.background < 0 {
		return nil, nil, step.Invalidf("--peak, --octaves, --persistence and --gain must be above 0, and --background at least 0")
	}
	switch scene {
	case "phantom":
		src, op, err = s.phantom(info)
	case "perlin":
		src, op, err = s.perlin(info)
	default:
		err = step.Invalidf("the scene is phantom or perlin, not %q", scene)
	}
	if s.anyGiven("blur") {
		op = compute.Chain(op, filter.Gaussian{Sigma: *s.blur})
	}
	if *s.camera || s.anyGiven("gain", "offset", "read-noise") {
		op = compute.Chain(op, noise.Camera{Gain: *s.gain, Offset: *s.offset, ReadNoise: *s.readNoise, Seed: uint64(*s.seed)})
	}
	return src, op, err
}

func (s simulation) phantom(info volume.Info) (volume.Reader, compute.Op, error) {
	if s.anyGiven("cell", "octaves", "persistence") {
		return nil, nil, step.Invalidf("--cell, --octaves and --persistence are for perlin")
	}
	if s.anyGiven("beads", "filaments") && *s.beads == 0 && *s.filaments == 0 {
		return compute.Blank{Shape: info.Shape, Spacing: info.Spacing}, s.levels("background"), nil
	}
	phantom, err := noise.NewPhantom(info.Shape, &noise.PhantomOptions{
		Seed: uint64(*s.seed), Beads: *s.beads, Filaments: *s.filaments, Peak: *s.peak, Background: *s.background, Spacing: info.Spacing,
	})
	return phantom, compute.Chain(), err
}

func (s simulation) perlin(info volume.Info) (volume.Reader, compute.Op, error) {
	if s.anyGiven("beads", "filaments") {
		return nil, nil, step.Invalidf("--beads and --filaments are for phantom")
	}
	perlin := noise.Perlin{Cell: *s.cell, Octaves: *s.octaves, Persistence: *s.persistence, Seed: uint64(*s.seed)}
	return compute.Blank{Shape: info.Shape, Spacing: info.Spacing}, compute.Chain(perlin, s.levels("background + peak*clip((a + 1)/2, 0, 1)")), nil
}

func (s simulation) levels(text string) compute.Op {
	return expr.Map{Expr: text, Scalars: map[string]float64{"peak": *s.peak, "background": *s.background}}
}
