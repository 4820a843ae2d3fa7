package compute_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

const hungrySource = `
__kernel void hungry(__global int *data, __local int *more) {
    __local volatile int own[4096];
    own[data[0]] = more[0] = 7;
    data[0] = own[data[0] / 2];
}
__kernel void count(__global int *data) { atomic_inc(data); }`

func TestLaunchesKeepToASmallDevicesLimits(t *testing.T) {
	small := func(config *engine.Config) { config.Testing.Small = true }
	optest.EachFresh(t, small, func(t *testing.T, device *compute.Device) {
		traits := optest.Engine(device).Traits()
		if traits.Go {
			return
		}
		program, err := device.Build(t.Context(), hungrySource)
		if err != nil {
			t.Fatal(err)
		}
		data := onDevice(t, device, optest.Line[int32](0))
		defer data.Close()
		hungry := func(kib int) error {
			return device.Launch(t.Context(), program, "hungry", compute.Grid{Items: volume.Cube(1)}, data, compute.Local[int32](kib*256))
		}
		count := func(items, group volume.Shape) error {
			return device.Launch(t.Context(), program, "count", compute.Grid{Items: items, Group: group}, data)
		}
		refusals := map[string]error{
			"bytes of local memory, and the limit is 32768": hungry(17),
			"512 items in a group":                          count(volume.Cube(8), volume.Cube(8)),
		}
		if !traits.GPU {
			refusals["2 items along dimension 1"] = count(volume.Cube(2), volume.Cube(2))
		}
		for cause, err := range refusals {
			if !errors.Is(err, compute.ErrUnsupported) || !strings.Contains(err.Error(), cause) {
				t.Errorf("got error %v, want %q", err, cause)
			}
		}
		if err := errors.Join(hungry(15), count(volume.Cube(8), volume.Shape{})); err != nil {
			t.Fatal(err)
		}
		optest.Equal(t, "what fits", optest.Run[int32](t, device, data, compute.Chain()), optest.Line[int32](7+512), 0)
	})
}
