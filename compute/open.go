package compute

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// OpenOptions are settings for [Open]. Nil means the defaults.
type OpenOptions struct {
	// Memory is the most device memory to use, in bytes. 0 chooses a share of what
	// the device has.
	Memory int64
	_      [0]func()
}

// Devices lists the OpenCL devices, GPUs first, and last the Go back end.
func Devices() []DeviceInfo {
	var infos []DeviceInfo
	for _, config := range candidates() {
		infos = append(infos, describe(config))
	}
	return infos
}

// candidates is in order of preference, but for simulators.
func candidates() []engine.Config {
	devices, err := cl.Devices()
	rank := func(d *cl.Device) int {
		// A GPU with its own memory is faster than one inside the processor.
		if kindOf(d) == GPU && !d.SharesHostMemory {
			return -1
		}
		return slices.Index([]Kind{GPU, CPU, Simulator}, kindOf(d))
	}
	var configs []engine.Config
	for _, device := range slices.SortedStableFunc(slices.Values(devices), func(a, b *cl.Device) int { return rank(a) - rank(b) }) {
		configs = append(configs, engine.Config{OpenCL: device, Index: len(configs)})
	}
	builtIn := engine.Config{Index: len(configs)}
	if err != nil {
		builtIn.Fallback = err.Error()
	}
	return append(configs, builtIn)
}

// Open opens a device. The choice is one of:
//
//   - "auto" or "": the first that opens of a GPU, an OpenCL CPU device and Go
//   - "gpu", "cpu" or "go": the first device of that [Kind]
//   - an index into [Devices]
//   - part of a device's name, in any letter case
//
// Only "auto" ever settles for another device. If nothing matches, the error wraps
// [ErrNoDevice] and lists what there is. Choosing "go" loads no driver. In a Slurm
// job that was allocated no GPU, "auto" takes none.
func Open(choice string, options *OpenOptions) (*Device, error) {
	options = cmp.Or(options, &OpenOptions{})
	open := func(config engine.Config) (*Device, error) {
		config.Budget = options.Memory
		device, err := engine.Open(config)
		return (*Device)(device), err
	}
	wanted := normal(choice)
	switch wanted {
	case string(Go):
		return open(engine.Config{Index: -1})
	case "", "auto":
		return openFirst(open)
	}
	configs := candidates()
	for _, config := range configs {
		if matches(describe(config), wanted) {
			return open(config)
		}
	}
	return nil, noSuchDevice(choice, configs)
}

func matches(info DeviceInfo, wanted string) bool {
	if index, err := strconv.Atoi(wanted); err == nil {
		return index == info.Index
	}
	if kind := Kind(wanted); kind == GPU || kind == CPU || kind == Simulator || kind == Go {
		return kind == info.Kind
	}
	return strings.Contains(strings.ToLower(info.Name), wanted)
}

func openFirst(open func(engine.Config) (*Device, error)) (device *Device, err error) {
	var failures []string
	for _, config := range automatic(candidates()) {
		config.Fallback = cmp.Or(strings.Join(failures, "; "), config.Fallback)
		if device, err = open(config); err == nil || errors.Is(err, volume.ErrInvalid) {
			break
		}
		failures = append(failures, err.Error())
	}
	return device, err
}

var defaultDevice atomic.Pointer[Device]

// Default returns a device that the whole process shares, chosen as by "auto" on
// the first call.
func Default() *Device { return openDefault() }

var openDefault = sync.OnceValue(func() *Device {
	device, _ := Open("auto", nil) // the last resort, Go, always opens
	defaultDevice.Store(device)
	return device
})
