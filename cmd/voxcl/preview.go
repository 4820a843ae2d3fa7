package main

import (
	"bytes"
	"context"
	"image/png"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/internal/preview"
	"github.com/voxcl/voxcl/internal/step"
)

func (a *app) previewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "preview [flags] INPUT... -o OUTPUT.png",
		Short: "Draw maximum projections as a PNG",
		Long: `Draw each input's maximum projections along z, along y (below) and along x (to the
right), at true aspect and with a scale bar. Inputs stand side by side at one
scale, with a row for each channel. The numbers under each are the intensities
shown as black and as white.`,
		Example: "  voxcl preview raw/cell.tif done/cell.tif -o cell.png",
		Args:    needs("an INPUT", 1, many),
	}
	var (
		style preview.Style
		pick  preview.Selection
	)
	flags := cmd.Flags()
	output := flags.StringP("output", "o", "", "the `OUTPUT`, whose name ends in .png (required)")
	overwrite := flags.Bool("overwrite", false, "replace an existing output")
	flags.IntVar(&style.Size, "size", 512, "the longest side of a view, in `PIXELS`")
	flags.Float64Var(&style.Gamma, "gamma", 1, "raise brightness to this `POWER`; below 1 shows faint detail")
	flags.BoolVar(&style.SameRange, "same-range", false, "show all inputs with one range of intensities")
	flags.IntVar(&pick.Frame, "frame", 0, "draw time point `N`, counted from 0")
	flags.StringVar(&pick.Channel, "channel", "", "draw only this `CHANNEL`, by name or counted from 0")
	inputs := addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *output == "" {
			return errNoOutput
		}
		if !strings.EqualFold(filepath.Ext(*output), ".png") {
			return step.Invalidf("the output's name must end in .png, and %s does not", *output)
		}
		if err := style.Validate(); err != nil {
			return err
		}
		columns := make([][]*preview.Projections, len(paths))
		for i, path := range paths {
			var err error
			if columns[i], err = a.projectFile(cmd.Context(), inputs, path, pick); err != nil {
				return err
			}
		}
		picture, err := preview.Draw(columns, style)
		if err != nil {
			return err
		}
		var encoded bytes.Buffer
		if err := png.Encode(&encoded, picture); err != nil {
			return err
		}
		if err := writeFile(*output, encoded.Bytes(), *overwrite); err != nil {
			return err
		}
		a.notef("%s: %d×%d pixels", *output, picture.Rect.Dx(), picture.Rect.Dy())
		return nil
	}
	return cmd
}

func (a *app) projectFile(ctx context.Context, inputs *inputFlags, path string, pick preview.Selection) ([]*preview.Projections, error) {
	in, err := a.openAndWarn(inputs, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return pick.Project(ctx, path, in.Stack)
}
