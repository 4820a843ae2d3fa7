package engine

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/cl"
)

// lower caps local memory, and a group in each dimension and as a whole.
func (t *Traits) lower(localMemory int, along [3]int) {
	t.LocalMemory, t.MaxGroup = min(t.LocalMemory, localMemory), min(t.MaxGroup, along[0])
	for i, most := range along {
		t.MaxGroupAlong[i] = min(t.MaxGroupAlong[i], most)
	}
}

// FitGroup shrinks a group to the device's limits, for a kernel that takes any.
func (t Traits) FitGroup(group [3]int) [3]int {
	room := t.MaxGroup
	for i := range group {
		group[i] = max(min(group[i], t.MaxGroupAlong[i], room), 1)
		room /= group[i]
	}
	return group
}

func (t Traits) checkGroup(name string, group [3]int) error {
	if items := group[0] * group[1] * group[2]; items > t.MaxGroup {
		return beyondLimit(name, "items in a group", items, t.MaxGroup)
	}
	for i, most := range t.MaxGroupAlong {
		if group[i] > most {
			return beyondLimit(name, fmt.Sprintf("items along dimension %d of a group", i), group[i], most)
		}
	}
	return nil
}

// checkKernel refuses a launch that a driver may refuse without saying why, or
// answer by ending the process.
func (x *Exec) checkKernel(name string, kernel *cl.Kernel, group [3]int, args []Arg) error {
	// NVIDIA's driver runs larger groups than it reports for a kernel, and refuses
	// what it cannot run.
	if x.NVIDIA {
		return nil
	}
	const pointerBytes, leastArgumentRoom = 8, 1024
	local, passed := kernel.LocalMemory, 0
	for _, arg := range args {
		switch arg := arg.(type) {
		case Local:
			local, passed = local+int(arg), passed+pointerBytes
		case Value:
			passed += len(arg)
		case Int, Float:
			passed += 4
		default:
			passed += pointerBytes
		}
	}
	switch items := group[0] * group[1] * group[2]; {
	case items > kernel.MaxGroup:
		return beyondLimit(name, "items in a group", items, kernel.MaxGroup)
	case local > x.LocalMemory:
		return beyondLimit(name, "bytes of local memory", local, x.LocalMemory)
	case passed > leastArgumentRoom && x.device.config.Testing.Small:
		return beyondLimit(name, "bytes of arguments", passed, leastArgumentRoom)
	}
	return nil
}

func beyondLimit(kernel, what string, needed, most int) error {
	return fmt.Errorf("%w: kernel %s needs %d %s, and the limit is %d", ErrUnsupported, kernel, needed, what, most)
}
