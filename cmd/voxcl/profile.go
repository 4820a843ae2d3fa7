package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
)

// startProfile makes a command's work report to a profile, if --profile is given.
func (a *app) startProfile(cmd *cobra.Command) {
	if a.profiled {
		ctx, profile := compute.WithProfile(cmd.Context())
		a.profile = profile
		cmd.SetContext(ctx)
	}
}

// printProfile speaks even under --quiet, and after a failure: it was asked for.
func (a *app) printProfile() {
	if a.profile == nil {
		return
	}
	fmt.Fprint(a.stderr, a.profile)
	for _, device := range a.opened {
		fmt.Fprintf(a.stderr, "memory on %v: %v\n", device.Info(), device.Memory())
	}
}
