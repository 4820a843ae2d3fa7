package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/stackfile"
)

// imageInfo is what info --json prints. Null means unknown.
type imageInfo struct {
	Shape         [5]int        `json:"shape"`
	Type          string        `json:"dtype"`
	Spacing       [3]*float64   `json:"spacing_um"`
	FrameInterval *float64      `json:"frame_interval_s"`
	ChannelNames  []string      `json:"channel_names,omitempty"`
	SeriesCount   int           `json:"series_count"`
	Provenance    string        `json:"provenance,omitempty"`
	Stats         []volumeStats `json:"stats,omitempty"`
}

func (a *app) infoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info [flags] INPUT",
		Short: "Show an image's shape, sample type and calibration",
		Args:  needs("one INPUT", 1, 1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	withStats := cmd.Flags().Bool("stats", false, "also measure each time point and channel: range, percentiles, mean and noise")
	flags := addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in, err := flags.open(args[0])
		if err != nil {
			return err
		}
		defer in.Close()
		info := describeImage(in)
		if *withStats {
			if info.Stats, err = a.measureStack(cmd.Context(), in); err != nil {
				return err
			}
		}
		if *asJSON {
			return a.printJSON(info)
		}
		if err := a.printImage(in); err != nil || !*withStats {
			return err
		}
		return a.printStats(info.Stats)
	}
	return cmd
}

func describeImage(in *stackfile.Input) imageInfo {
	known := func(value float64) *float64 {
		if value == 0 {
			return nil
		}
		return &value
	}
	return imageInfo{
		Shape:         [5]int{in.Frames, in.Channels, in.Shape.Z, in.Shape.Y, in.Shape.X},
		Type:          in.StoredType,
		Spacing:       [3]*float64{known(in.Spacing.Z), known(in.Spacing.Y), known(in.Spacing.X)},
		FrameInterval: known(in.FrameInterval),
		ChannelNames:  in.ChannelNames, SeriesCount: in.SeriesCount, Provenance: in.Provenance,
	}
}

func (a *app) printImage(in *stackfile.Input) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "shape (z, y, x)\t%v\ntype\t%s\nvoxels\t%s\nchannels\t%d", in.Shape, in.StoredType, describeSpacing(in.Spacing), in.Channels)
	if in.ChannelNames != nil {
		fmt.Fprintf(table, " %q", in.ChannelNames)
	}
	if fmt.Fprintf(table, "\nframes\t%d", in.Frames); in.FrameInterval != 0 {
		fmt.Fprintf(table, ", every %.6g s", in.FrameInterval)
	}
	fmt.Fprintf(table, "\nsize\t%s\n", engine.FormatBytes(stackBytes(in.Metadata)))
	if in.SeriesCount > 1 {
		fmt.Fprintf(table, "series\t%d; --series picks one, counted from 0\n", in.SeriesCount)
	}
	if len(in.Files) > 1 {
		fmt.Fprintf(table, "files\t%d\n", len(in.Files))
	}
	if in.Provenance != "" {
		fmt.Fprintf(table, "made by\t%s\n", strings.ReplaceAll(strings.TrimSpace(in.Provenance), "\n", "\n\t"))
	}
	return table.Flush()
}
