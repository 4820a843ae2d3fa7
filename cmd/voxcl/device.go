package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/step"
)

type deviceFlags struct {
	device, memory string
	exclusive      bool
}

func (d *deviceFlags) addDeviceFlags(flags *pflag.FlagSet) {
	flags.StringVar(&d.device, "device", "", "the `DEVICE`: auto, gpu, cpu, go, an index, part of a name, a list of these, or all (default $VOXCL_DEVICE, the config file, or auto)")
	flags.StringVar(&d.memory, "memory", "", "the most memory to use on each device, as a `SIZE` such as 512MiB (default a share of what is free)")
	flags.BoolVar(&d.exclusive, "exclusive", false, "wait for devices that no other exclusive run has, and hold them")
}

// deviceChoice settles the device and its budget from the flags, the environment
// and the config file. The choice is "" where none of them has one.
func (a *app) deviceChoice() (choice string, options *compute.OpenOptions, err error) {
	config, err := loadConfig()
	if err != nil {
		return "", nil, err
	}
	options = &compute.OpenOptions{Memory: config.memory}
	if a.memory != "" {
		if options.Memory, err = parseBytes(a.memory); err != nil {
			return "", nil, step.Invalidf("--memory: %w", err)
		}
	}
	return cmp.Or(a.device, os.Getenv("VOXCL_DEVICE"), config.device), options, nil
}

// openDevices opens the chosen devices, or failing a choice the standard one, and
// says which they are. They are closed when the command ends.
func (a *app) openDevices(ctx context.Context, standard string) ([]*compute.Device, error) {
	choice, options, err := a.deviceChoice()
	if err != nil {
		return nil, err
	}
	var devices []*compute.Device
	if choice = cmp.Or(choice, standard); a.exclusive {
		devices, err = a.lease(ctx, choice, options)
	} else {
		devices, err = compute.OpenAll(choice, options)
	}
	a.opened = append(a.opened, devices...)
	for _, device := range devices {
		if info := device.Info(); info.Fallback != "" {
			a.notef("device: %v, because %s", info, info.Fallback)
		} else {
			a.notef("device: %v", info)
		}
	}
	return devices, err
}

func (a *app) lease(ctx context.Context, choice string, options *compute.OpenOptions) ([]*compute.Device, error) {
	briefly, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	devices, err := compute.Lease(briefly, choice, options)
	if !errors.Is(err, context.DeadlineExceeded) {
		return devices, err
	}
	a.notef("waiting for a free device")
	return compute.Lease(ctx, choice, options)
}

// openDevice is openDevices for a subcommand that uses one.
func (a *app) openDevice(ctx context.Context) (*compute.Device, error) {
	devices, err := a.openDevices(ctx, "auto")
	if err != nil {
		return nil, err
	}
	if len(devices) > 1 {
		a.notef("this command uses only the first device")
	}
	return devices[0], nil
}
