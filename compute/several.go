package compute

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/internal/engine"
)

// OpenAll opens one or more devices. The choice is one that [Open] takes, or:
//
//   - "all": every GPU, or if there is none every OpenCL CPU device, or else Go
//   - a list such as "0,2" or "gpu,gpu", each item of which picks another device
//
// It opens all of them or none. Devices that use the host's memory share one
// default budget.
func OpenAll(choice string, options *OpenOptions) ([]*Device, error) {
	if wanted := normal(choice); wanted != "all" && !strings.Contains(wanted, ",") {
		device, err := Open(choice, options)
		if err != nil {
			return nil, err
		}
		return []*Device{device}, nil
	}
	wants, err := parseWants(choice)
	if err != nil {
		return nil, err
	}
	configs, _ := assign(wants, func(engine.Config) bool { return true })
	return openEach(configs, options)
}

func normal(choice string) string { return strings.ToLower(strings.TrimSpace(choice)) }

// A want lists the devices that would do for one item of a choice.
type want []engine.Config

// parseWants fails unless there are devices for all items at once.
func parseWants(choice string) (wants []want, _ error) {
	if normal(choice) == string(Go) {
		return []want{{{Index: -1}}}, nil
	}
	configs := candidates()
	for item := range strings.SplitSeq(cmp.Or(normal(choice), "auto"), ",") {
		switch item = strings.TrimSpace(item); item {
		case "auto":
			wants = append(wants, bestKind(configs))
		case "all":
			for _, config := range bestKind(configs) {
				wants = append(wants, want{config})
			}
		default:
			wants = append(wants, slices.DeleteFunc(slices.Clone(configs), func(c engine.Config) bool {
				return item == "" || !matches(describe(c), item)
			}))
		}
	}
	if _, ok := assign(wants, func(engine.Config) bool { return true }); !ok {
		return nil, noSuchDevice(choice, configs)
	}
	return wants, nil
}

// bestKind returns the devices that automatic selection would be equally glad of.
// A GPU inside the processor would only hold back one with its own memory.
func bestKind(configs []engine.Config) []engine.Config {
	configs = automatic(configs)
	first := configs[0]
	return slices.DeleteFunc(configs, func(c engine.Config) bool {
		return describe(c).Kind != describe(first).Kind || c.OpenCL != nil && c.OpenCL.SharesHostMemory != first.OpenCL.SharesHostMemory
	})
}

// automatic returns the devices that may be chosen without being named.
func automatic(configs []engine.Config) (allowed []engine.Config) {
	passedOver := ""
	for _, config := range configs {
		switch kind := describe(config).Kind; {
		case kind == GPU && slurmGaveNoGPU():
			passedOver = "Slurm allocated no GPU to this job"
		case kind != Simulator:
			config.Fallback = cmp.Or(passedOver, config.Fallback)
			allowed = append(allowed, config)
		}
	}
	return allowed
}

// slurmGaveNoGPU covers the one case that drivers do not: they hide the GPUs that
// these variables leave out, but show all if none is set.
func slurmGaveNoGPU() bool {
	return os.Getenv("SLURM_JOB_ID") != "" && !slices.ContainsFunc(slurmGPUVariables, func(name string) bool { return os.Getenv(name) != "" })
}

var slurmGPUVariables = []string{
	"SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK",
}

// assign gives each want a device of its own that take agrees to. Wants with the
// fewest devices choose first, so that "gpu,0" does not fail.
func assign(wants []want, take func(engine.Config) bool) ([]engine.Config, bool) {
	order := make([]int, len(wants))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(wants[a]) - len(wants[b]) })
	chosen, taken := make([]engine.Config, len(wants)), map[int]bool{}
	for _, i := range order {
		k := slices.IndexFunc(wants[i], func(c engine.Config) bool { return !taken[c.Index] && take(c) })
		if k < 0 {
			return nil, false
		}
		chosen[i], taken[wants[i][k].Index] = wants[i][k], true
	}
	return chosen, true
}

func openEach(configs []engine.Config, options *OpenOptions) (devices []*Device, _ error) {
	onHost := func(c engine.Config) bool { return c.OpenCL == nil || c.OpenCL.SharesHostMemory }
	sharers := int64(len(configs) - len(slices.DeleteFunc(slices.Clone(configs), onHost)))
	for _, config := range configs {
		if config.Budget = cmp.Or(options, &OpenOptions{}).Memory; config.Budget == 0 && onHost(config) {
			config.Budget = engine.DefaultBudget(config.OpenCL) / sharers
		}
		device, err := engine.Open(config)
		if err != nil {
			for _, opened := range devices {
				opened.Close()
			}
			return nil, err
		}
		devices = append(devices, (*Device)(device))
	}
	return devices, nil
}

func noSuchDevice(choice string, configs []engine.Config) error {
	var listed []string
	for _, config := range configs {
		listed = append(listed, strconv.Itoa(config.Index)+": "+describe(config).String())
	}
	if reason := configs[len(configs)-1].Fallback; reason != "" {
		listed = append(listed, reason)
	}
	return fmt.Errorf("%w: %q is not among the devices (%s)", ErrNoDevice, choice, strings.Join(listed, "; "))
}
