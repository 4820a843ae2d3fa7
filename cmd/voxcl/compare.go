package main

import (
	"context"
	"fmt"
	"math"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

// scores say how far an image is from a reference.
type scores struct {
	Largest figure `json:"max_difference"`
	PSNR    figure `json:"psnr_db"`
	SSIM    figure `json:"ssim"`
}

type volumeScores struct {
	Frame   int `json:"frame"`
	Channel int `json:"channel"`
	scores
	MSE   figure `json:"mse"`
	Range figure `json:"range"`
}

// comparison is what compare --json prints: the worst scores, and those of each volume.
type comparison struct {
	scores
	Volumes []volumeScores `json:"volumes"`
}

func (a *app) compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare [flags] REFERENCE IMAGE",
		Short: "Measure how far an image is from a reference",
		Long: `Print the largest absolute difference, the PSNR and the SSIM for each time point
and channel. The images must have one shape and no NaN or infinite samples; their
sample types may differ. The exit code is 0 however much they differ.`,
		Example: "  voxcl compare truth.tif denoised.tif",
		Args:    needs("a REFERENCE and an IMAGE", 2, 2),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	var options measure.SSIMOptions
	cmd.Flags().Float64Var(&options.Range, "range", 0,
		"the `SPAN` of possible values (default that of the reference's integer type, or of its float samples)")
	cmd.Flags().BoolVar(&options.Scaled, "scaled", false, "for SSIM, first fit the image's gain and offset to the reference")
	flags := addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("range") && !(options.Range > 0) {
			return step.Invalidf("--range must be above 0")
		}
		reference, err := a.openAndWarn(flags, args[0])
		if err != nil {
			return err
		}
		defer reference.Close()
		image, err := a.openAndWarn(flags, args[1])
		if err != nil {
			return err
		}
		defer image.Close()
		if reference.Shape != image.Shape || reference.Frames != image.Frames || reference.Channels != image.Channels {
			return step.Invalidf("the shapes differ: %s has %s; %s has %s", args[0], describeStack(reference.Metadata), args[1], describeStack(image.Metadata))
		}
		result, err := a.compare(cmd.Context(), reference, image, options)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(result)
		}
		return a.printComparison(result)
	}
	return cmd
}

func (a *app) compare(ctx context.Context, reference, image *stackfile.Input, options measure.SSIMOptions) (comparison, error) {
	all := comparison{scores: scores{PSNR: figure(math.Inf(1)), SSIM: figure(math.Inf(1))}}
	device, err := a.openDevice(ctx)
	if err != nil {
		return all, err
	}
	for i := range reference.Frames * reference.Channels {
		s := volumeScores{Frame: i / reference.Channels, Channel: i % reference.Channels}
		err := withVolume(ctx, device, reference, s.Frame, s.Channel, func(first volume.Reader) error {
			return withVolume(ctx, device, image, s.Frame, s.Channel, func(second volume.Reader) error {
				return s.measure(ctx, device, first, second, options)
			})
		})
		if err != nil {
			return all, fmt.Errorf("frame %d, channel %d: %w", s.Frame, s.Channel, err)
		}
		all.scores = scores{max(all.Largest, s.Largest), min(all.PSNR, s.PSNR), min(all.SSIM, s.SSIM)}
		all.Volumes = append(all.Volumes, s)
	}
	return all, nil
}

func (s *volumeScores) measure(ctx context.Context, device *compute.Device, reference, image volume.Reader, options measure.SSIMOptions) error {
	const ssimWindow = 7
	difference, err := measure.Compare(ctx, device, reference, image, &measure.CompareOptions{Range: options.Range})
	if err != nil {
		return err
	}
	similarity := math.NaN()
	if shape := reference.Info().Shape; max(shape.Z, shape.Y, shape.X) >= ssimWindow {
		similarity, err = measure.SSIM(ctx, device, reference, image, &options)
	}
	s.scores = scores{figure(difference.Largest), figure(difference.PSNR), figure(similarity)}
	s.MSE, s.Range = figure(difference.MSE), figure(difference.Range)
	return err
}

func (a *app) printComparison(all comparison) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "frame\tchannel\tlargest difference\tPSNR (dB)\tSSIM\trange")
	for _, s := range all.Volumes {
		fmt.Fprintf(table, "%d\t%d\t%v\t%.2f\t%v\t%v\n", s.Frame, s.Channel, s.Largest, float64(s.PSNR), s.SSIM, s.Range)
	}
	return table.Flush()
}
