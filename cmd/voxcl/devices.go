package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
)

// deviceReport is an entry of devices --json. Null means unknown.
type deviceReport struct {
	Index         int          `json:"index"`
	Kind          compute.Kind `json:"kind"`
	Name          string       `json:"name"`
	Vendor        string       `json:"vendor"`
	Platform      string       `json:"platform"`
	Driver        string       `json:"driver"`
	Version       string       `json:"opencl_version"`
	Memory        int64        `json:"memory_bytes"`
	Used          *int64       `json:"used_bytes"`
	Free          *int64       `json:"free_bytes"`
	Load          *int         `json:"load_percent"`
	MaxAllocation int64        `json:"max_allocation_bytes"`
	LocalMemory   int64        `json:"local_memory_bytes"`
	MaxGroup      int          `json:"max_group"`
	ComputeUnits  int          `json:"compute_units"`
	Float64       bool         `json:"float64"`
}

func reportDevice(d compute.DeviceInfo) deviceReport {
	r := deviceReport{
		Index: d.Index, Kind: d.Kind, Name: d.Name, Vendor: d.Vendor, Platform: d.Platform, Driver: d.Driver, Version: d.Version,
		Memory: d.Memory, MaxAllocation: d.MaxAllocation, LocalMemory: d.LocalMemory, MaxGroup: d.MaxGroup, ComputeUnits: d.ComputeUnits, Float64: d.Float64,
	}
	if usage, ok := d.Usage(); ok {
		if r.Used, r.Free = &usage.Used, &usage.Free; usage.Load >= 0 {
			r.Load = &usage.Load
		}
	}
	return r
}

func (r deviceReport) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d: %s (%s)\n", r.Index, r.Name, r.Kind)
	if r.Kind == compute.Go {
		return text.String() + fmt.Sprintf("   %s, %s, no driver needed\n", r.Driver, count(r.ComputeUnits, "thread"))
	}
	fmt.Fprintf(&text, "   driver: %s %s; %s\n   memory: %s", r.Platform, r.Driver, r.Version, engine.FormatBytes(r.Memory))
	if r.Used != nil {
		fmt.Fprintf(&text, "; %d MiB used, %d MiB free", *r.Used>>20, *r.Free>>20)
	}
	if r.Load != nil {
		fmt.Fprintf(&text, "\n   load:   %d%%", *r.Load)
	}
	doubles := "float64"
	if !r.Float64 {
		doubles = "no float64"
	}
	fmt.Fprintf(&text, "\n   limits: %s, buffers of %s, groups of %d, %s of local memory, %s\n", count(r.ComputeUnits, "compute unit"),
		engine.FormatBytes(r.MaxAllocation), r.MaxGroup, engine.FormatBytes(r.LocalMemory), doubles)
	return text.String()
}

func (a *app) devicesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List the devices that --device can choose",
		Long: `List the devices, best first, with their drivers and limits. NVIDIA GPUs also show
the memory and load of all processes, as nvidia-smi does. If a driver seems to be
missing, say how to install it.`,
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(*cobra.Command, []string) error {
		devices := compute.Devices()
		var list []deviceReport
		for _, d := range devices {
			if list = append(list, reportDevice(d)); !*asJSON {
				fmt.Fprint(a.stdout, list[len(list)-1])
			}
			if d.Fallback != "" {
				a.notef("%s", d.Fallback)
			}
		}
		for _, advice := range driverAdvice(runtime.GOOS, installedGPUs(os.DirFS("/sys/bus/pci/devices")), devices) {
			a.notef("\n%s", advice)
		}
		if *asJSON {
			return a.printJSON(list)
		}
		return nil
	}
	return cmd
}
