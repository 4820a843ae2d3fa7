package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
)

type deviceReport struct {
	Index  int          `json:"index"`
	Kind   compute.Kind `json:"kind"`
	Name   string       `json:"name"`
	Driver string       `json:"driver"`
	Memory int64        `json:"memory_bytes"`
}

func (a *app) devicesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "devices", Short: "List the devices that --device can choose", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(*cobra.Command, []string) error {
		var list []deviceReport
		for _, d := range compute.Devices() {
			if list = append(list, deviceReport{d.Index, d.Kind, d.Name, d.Driver, d.Memory}); !*asJSON {
				fmt.Fprintf(a.stdout, "%d: %v\n", d.Index, d)
			}
			if d.Fallback != "" {
				a.notef("%s", d.Fallback)
			}
		}
		if *asJSON {
			return a.printJSON(list)
		}
		return nil
	}
	return cmd
}
