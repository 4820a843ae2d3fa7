package engine

import (
	"os"
	"strconv"
	"sync"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/internal/nvml"
)

// DefaultBudget leaves room for the driver on a GPU, and for the caller's own
// images where the device's memory is the host's. OpenCL does not say how much
// memory other programs hold, so that is known only for NVIDIA.
func DefaultBudget(device *cl.Device) int64 {
	if device == nil || device.SharesHostMemory {
		return max(usableHostMemory()/2, leastBudget)
	}
	free := device.Memory
	if status, ok := nvml.Query(device); ok {
		free = min(free, status.Free)
	}
	return max(free/5*4, leastBudget)
}

const (
	// leastBudget lets a full device try, and fail with an error of its own.
	leastBudget = 16 << 20
	// assumedHostMemory serves where the system does not say.
	assumedHostMemory = 8 << 30
)

// usableHostMemory is what the process may take before it is killed.
var usableHostMemory = sync.OnceValue(func() int64 {
	return least(hostMemory(), processLimit(), slurmMemory(os.Getenv))
})

// least returns the smallest limit, where 0 means none.
func least(limits ...int64) (smallest int64) {
	for _, limit := range limits {
		if limit > 0 && (smallest == 0 || limit < smallest) {
			smallest = limit
		}
	}
	return smallest
}

// slurmMemory returns the job's allocation, which not every cluster backs with a
// cgroup, or 0.
func slurmMemory(getenv func(string) string) int64 {
	number := func(name string) int64 {
		value, _ := strconv.ParseUint(getenv(name), 10, 32)
		return int64(value)
	}
	return least(number("SLURM_MEM_PER_NODE"), number("SLURM_MEM_PER_CPU")*number("SLURM_CPUS_ON_NODE")) << 20
}
