package engine

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// cgroupLimit returns the lowest memory limit of the process's Linux control group
// and those above it, in versions 1 and 2, or 0. root is the file system.
func cgroupLimit(root fs.FS) (limit int64) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		mount, files := "sys/fs/cgroup", []string{"memory.max", "memory.high"}
		switch {
		case len(fields) < 3:
			continue
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			mount, files = mount+"/memory", []string{"memory.limit_in_bytes"}
		case fields[1] != "":
			continue
		}
		// In a container the group itself is mounted as the root, where this ends.
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			for _, name := range files {
				text, _ := fs.ReadFile(root, path.Join(mount, group, name))
				bytes, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64) // "max" is none
				limit = least(limit, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
