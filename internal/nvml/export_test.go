package nvml

import "github.com/voxcl/voxcl/internal/cl"

// QueryLibrary is Query with another library.
func QueryLibrary(path string, device *cl.Device) (Status, bool) { return load(path).query(device) }
