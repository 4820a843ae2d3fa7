package compute_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// copying is an op that calls before on each tile and then copies it. whole makes it
// work on the whole volume only.
type copying struct {
	before func(x *engine.Exec) error
	whole  bool
}

func (c copying) Definition() engine.Definition {
	return engine.Define("copying", func(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		stage := &engine.Stage{Name: "copying", Info: in.Info, Inputs: []*engine.Stage{in}}
		if c.whole {
			stage.Expand = func(volume.Box) volume.Box { return in.Info.Shape.Box() }
		}
		stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
			if err := c.before(x); err != nil {
				return err
			}
			return x.CopyBox(out, out.Box.Min, in[0], out.Box)
		}
		return stage, nil
	})
}

func TestAFailedBuildHasItsLogAndSparesOtherKernels(t *testing.T) {
	broken := engine.NewProgram().Generated(func() string { return "__kernel void k() { undeclared_name; }" })
	op := copying{before: func(x *engine.Exec) error { return x.Launch(broken, "k", engine.Line(1, 1)) }}
	optest.EachFresh(t, nil, func(t *testing.T, device *compute.Device) {
		if device.Info().Kind == compute.Go {
			return
		}
		src := optest.Line[uint16](1, 2)
		_, err := compute.Run[uint16](t.Context(), device, src, op)
		if failure, ok := errors.AsType[*compute.DriverError](err); !ok || !strings.Contains(failure.Log, "undeclared_name") {
			t.Errorf("got %v", err)
		}
		for range 2 {
			optest.Check(t, device, src, compute.Chain(), optest.Line[float32](1, 2), optest.Tolerance{})
		}
		if builds := optest.Engine(device).Builds(); builds != 2 {
			t.Errorf("two programs took %d builds", builds)
		}
	})
}

func TestAPanicInAStageIsAnError(t *testing.T) {
	op := copying{before: func(x *engine.Exec) error { return x.Parallel(9, func(int, int) { panic("planted") }) }}
	optest.EachFresh(t, nil, func(t *testing.T, device *compute.Device) {
		if _, err := compute.Run[uint8](t.Context(), device, optest.Line[uint8](1), op); err == nil || !strings.Contains(err.Error(), "planted") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAConstantIsFilledOnceUnlessThatFails(t *testing.T) {
	src := optest.Random[uint8](t, 1, volume.Cube(6))
	optest.EachFresh(t, nil, func(t *testing.T, device *compute.Device) {
		var fills atomic.Int64
		planted := errors.New("planted")
		op := copying{before: func(x *engine.Exec) error {
			buffer, err := x.Constant("answer", 1, func(b *engine.Buffer) error {
				if fills.Add(1) == 1 {
					return planted
				}
				return x.Write(b, []byte{42})
			})
			got := []byte{0}
			if err == nil {
				if err = x.Read(got, buffer); got[0] != 42 {
					t.Errorf("the constant holds %d", got[0])
				}
			}
			return err
		}}
		if _, err := compute.Run[uint8](t.Context(), device, src, op); !errors.Is(err, planted) {
			t.Errorf("got %v", err)
		}
		optest.Check(t, device, src, op, src, optest.Tolerance{})
		if fills.Load() != 2 {
			t.Errorf("filled %d times", fills.Load())
		}
	})
}

func TestWhatCannotBeTiledSaysHowMuchItNeeds(t *testing.T) {
	op := copying{before: func(*engine.Exec) error { return nil }, whole: true}
	optest.EachFresh(t, func(c *engine.Config) { c.Budget = 1 << 20 }, func(t *testing.T, device *compute.Device) {
		_, err := compute.Run[uint8](t.Context(), device, optest.Filled[uint8](volume.Cube(128), 1), compute.Chain(op, op))
		if !errors.Is(err, compute.ErrOutOfMemory) || !strings.Contains(err.Error(), "needs at least 2.0") && !strings.Contains(err.Error(), "needs at least 4.0") {
			t.Errorf("got %v", err)
		}
		small := optest.Random[uint8](t, 1, volume.Cube(5))
		optest.Check(t, device, small, op, small, optest.Tolerance{})
	})
}

func TestIdleMemoryStaysFlatOverManyShapes(t *testing.T) {
	op := copying{before: func(*engine.Exec) error { return nil }}
	optest.EachFresh(t, nil, func(t *testing.T, device *compute.Device) {
		for i := range 60 {
			optest.Run[uint8](t, device, optest.Filled[uint8](volume.Shape{Z: 1, Y: 1000, X: 1000 + i}, 1), compute.Chain(op, op))
		}
		if usage := optest.Engine(device).Usage(); usage.Idle > 64<<20 {
			t.Errorf("usage is %+v", usage)
		}
	})
}
