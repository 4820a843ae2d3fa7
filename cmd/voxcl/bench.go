package main

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/bench"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

// benchReport is what bench --json prints.
type benchReport struct {
	Device string     `json:"device"`
	Rows   []benchRow `json:"rows"`
}

type benchRow struct {
	bench.Result
	// Failure says why the row has no valid times.
	Failure string `json:"failure,omitempty"`
}

func (a *app) benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Time the benchmark rows on a device",
		Long: `Time the benchmark rows on seeded noise, as the median of at least seven runs, in
milliseconds. "resident" is from device array to device array, "host" from a host
volume to a new host volume, and "copy" a copy of the input on the device. "error"
is the largest difference from the Go twin, relative to the largest value. A wrong
result gives exit code 1.

Rows: ` + strings.Join(rowNames(), ", "),
		Example: "  voxcl bench --rows gauss5-f32,median3-u16 --shape 32,512,512",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	names := cmd.Flags().StringSlice("rows", nil, "the `NAMES` of the rows to time (default all)")
	p := new(step.Params)
	shape := p.Counts("shape", "", "the input's shape, in place of each row's own")
	fill := addParams(cmd, p)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := fill(volume.Info{}); err != nil {
			return err
		}
		rows, err := chooseRows(*names)
		if err != nil {
			return err
		}
		device, err := a.openDevice(cmd.Context())
		if err != nil {
			return err
		}
		return a.bench(cmd.Context(), device, rows, *shape, *asJSON)
	}
	return cmd
}

func rowNames() (names []string) {
	for _, row := range bench.Rows() {
		names = append(names, row.Name)
	}
	return names
}

func chooseRows(names []string) (rows []bench.Row, _ error) {
	if len(names) == 0 {
		return bench.Rows(), nil
	}
	for _, name := range names {
		i := step.Find(name, rowNames())
		if i < 0 {
			return nil, step.Invalidf("--rows: there is no row %q%s", name, step.Suggest(name, rowNames()))
		}
		rows = append(rows, bench.Rows()[i])
	}
	return rows, nil
}

func (a *app) bench(ctx context.Context, device *compute.Device, rows []bench.Row, shape volume.Shape, asJSON bool) error {
	report, code := benchReport{Device: device.Info().Name}, 0
	if !asJSON {
		fmt.Fprintf(a.stdout, "%-18s %11s %11s %9s %9s\n", "row", "resident ms", "host ms", "copy ms", "error")
	}
	for _, row := range rows {
		result, err := row.Run(ctx, device, shape)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		entry := benchRow{Result: result}
		if err != nil {
			// JSON has no infinity or NaN.
			if entry.Failure, code = err.Error(), exitCode(err); !(entry.Error < math.MaxFloat64) {
				entry.Error = math.MaxFloat64
			}
			fmt.Fprintf(a.stderr, "voxcl: %s: %v\n", row.Name, err)
		} else if !asJSON {
			fmt.Fprintf(a.stdout, "%-18s %11.3f %11.3f %9.3f %9.2g\n", row.Name, result.Resident, result.Host, result.Copy, result.Error)
		}
		report.Rows = append(report.Rows, entry)
	}
	if asJSON {
		if err := a.printJSON(report); err != nil {
			return err
		}
	}
	if code != 0 {
		return reported(code)
	}
	return nil
}
