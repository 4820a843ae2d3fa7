package engine

import (
	"testing"
	"testing/fstest"
)

func TestCgroupLimit(t *testing.T) {
	for _, c := range []struct {
		name  string
		files map[string]string
		want  int64
	}{
		{"no groups", nil, 0},
		{"unlimited", map[string]string{"proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"}, 0},
		{"a parent's limit", map[string]string{
			"proc/self/cgroup": "0::/job/task\n", "sys/fs/cgroup/job/task/memory.max": "900\n", "sys/fs/cgroup/job/memory.max": "500\n",
			"sys/fs/cgroup/other/memory.max": "100\n",
		}, 500},
		{"version 1 in a container", map[string]string{
			"proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/abc\n0::/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "700\n",
			"sys/fs/cgroup/memory/x/memory.limit_in_bytes": "100\n",
		}, 700},
	} {
		root := fstest.MapFS{}
		for name, text := range c.files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root); got != c.want {
			t.Errorf("%s: %d, want %d", c.name, got, c.want)
		}
	}
}

func TestSlurmMemory(t *testing.T) {
	for want, env := range map[int64]map[string]string{
		0:         {"SLURM_CPUS_ON_NODE": "4", "SLURM_MEM_PER_NODE": "0"},
		512 << 20: {"SLURM_MEM_PER_NODE": "512"},
		400 << 20: {"SLURM_MEM_PER_CPU": "100", "SLURM_CPUS_ON_NODE": "4"},
	} {
		if got := slurmMemory(func(name string) string { return env[name] }); got != want {
			t.Errorf("%v: %d, want %d", env, got, want)
		}
	}
}
