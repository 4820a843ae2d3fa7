package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/selftest"
	"github.com/voxcl/voxcl/internal/step"
)

func (a *app) selftestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "selftest",
		Short: "Check every operation on a device against its Go twin",
		Long: `Check every operation on a device against its Go twin, so that you can trust a
driver that the project has never seen. A wrong result gives exit code 1.`,
		Args: cobra.NoArgs,
	}
	only := cmd.Flags().String("only", "", "run just the checks whose names contain `TEXT`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cases := slices.DeleteFunc(selftest.Cases(), func(c selftest.Case) bool { return !strings.Contains(step.Fold(c.Name), step.Fold(*only)) })
		if len(cases) == 0 {
			return step.Invalidf("--only: no check has %q in its name", *only)
		}
		devices, err := a.openDevices(cmd.Context(), "auto")
		if err != nil {
			return err
		}
		return a.selftest(cmd.Context(), devices, cases)
	}
	return cmd
}

func (a *app) selftest(ctx context.Context, devices []*compute.Device, cases []selftest.Case) error {
	failed := 0
	for _, device := range devices {
		passed := 0
		for _, c := range cases {
			switch difference, err := c.Run(ctx, device); {
			case ctx.Err() != nil:
				return ctx.Err()
			case err != nil:
				failed++
				fmt.Fprintf(a.stdout, "FAIL  %s: %v\n", c.Name, err)
			default:
				passed++
				fmt.Fprintf(a.stdout, "ok    %s (difference %.2g)\n", c.Name, difference)
			}
		}
		fmt.Fprintf(a.stdout, "%d of %d checks passed on %v\n", passed, len(cases), device.Info())
	}
	if failed > 0 {
		return fmt.Errorf("%s failed", count(failed, "check"))
	}
	return nil
}
