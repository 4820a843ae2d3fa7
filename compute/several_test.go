package compute

import (
	"slices"
	"testing"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/internal/engine"
)

func TestAllMeansTheBestKindThatSlurmAllows(t *testing.T) {
	configs := []engine.Config{
		{Index: 0, OpenCL: &cl.Device{}}, {Index: 1, OpenCL: &cl.Device{}}, {Index: 2, OpenCL: &cl.Device{SharesHostMemory: true}},
		{Index: 3, OpenCL: &cl.Device{CPU: true, SharesHostMemory: true}}, {Index: 4, OpenCL: &cl.Device{Simulated: true}}, {Index: 5},
	}
	for _, name := range slurmGPUVariables {
		t.Setenv(name, "")
	}
	for _, c := range []struct {
		job, gpus string
		from      int
		want      []int
	}{{"", "", 0, []int{0, 1}}, {"7", "0,1", 0, []int{0, 1}}, {"7", "", 0, []int{3}}, {"", "", 4, []int{5}}} {
		t.Setenv("SLURM_JOB_ID", c.job)
		t.Setenv("SLURM_JOB_GPUS", c.gpus)
		var got []int
		for _, config := range bestKind(configs[c.from:]) {
			if got = append(got, config.Index); (config.Fallback != "") != (c.job != "" && c.gpus == "") {
				t.Errorf("%+v: the reason given is %q", c, config.Fallback)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	chosen, ok := assign([]want{configs[:2], configs[:1]}, func(engine.Config) bool { return true })
	if !ok || chosen[0].Index != 1 || chosen[1].Index != 0 {
		t.Errorf("any GPU and GPU 0: %v, %v", chosen, ok)
	}
}
