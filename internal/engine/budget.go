package engine

import "github.com/voxcl/voxcl/internal/cl"

// defaultBudget leaves room for the driver on a GPU, and for the caller's own
// images where the device's memory is the host's.
func defaultBudget(device *cl.Device) int64 {
	if device != nil && !device.SharesHostMemory {
		return device.Memory / 5 * 4
	}
	return hostMemory() / 2
}

// assumedHostMemory serves where the system does not say.
const assumedHostMemory = 8 << 30
