package resample

import (
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// spline is a cubic affine transform that takes its input as the spline's
// coefficients, and so does without the prefilter's programs.
type spline struct {
	matrix Matrix
	edge   volume.Edge
}

func (s spline) Definition() engine.Definition {
	return engine.Define("spline", func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		out, err := Affine(d, in, s.matrix, volume.Shape{Z: 9, Y: 3, X: 18}, Method{Order: 3, Edge: s.edge})
		if err == nil {
			out.Inputs[0] = in
		}
		return out, err
	})
}

func TestKernelsBrickMatchesTheTwin(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Shape{Z: 5, Y: 6, X: 19})
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		simulated := device.Info().Kind == compute.Simulator
		if !optest.Engine(device).Traits().GPU || testing.Short() && !simulated {
			return
		}
		// The second matrix takes a smaller block, and the third has rows of over 32 taps.
		for _, op := range []spline{
			{Matrix{{0.9, 0.1, 0.1, -2}, {-0.1, 0.8, 0.3, 1}, {0, -0.3, 0.9, 3}}, volume.Mirror},
			{Matrix{{0.7, -0.4, 0.7, 1}, {0.7, 0.7, -0.4, 0}, {-0.4, 0.7, 0.7, -5}}, volume.Wrap},
			{Matrix{{0.3, 0, 0.05, 0}, {0, 0.3, 0, 0}, {0, 0.1, -2.2, 30}}, volume.Reflect},
		} {
			ctx, profile := compute.WithProfile(t.Context())
			got, err := compute.Run[float32](ctx, device, src, op)
			if err != nil || !strings.Contains(profile.String(), "affine_brick") {
				t.Fatalf("error %v, and these kernels ran:\n%v", err, profile)
			}
			optest.Equal(t, "brick", got, optest.Run[float32](t, optest.Device(t, optest.Go), src, op), 1e-5)
			if !simulated {
				optest.Check(t, device, src, op, got, optest.Tolerance{})
			}
		}
	})
}
