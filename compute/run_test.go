package compute_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/property"
	"github.com/voxcl/voxcl/volume"
)

// roll shifts an image periodically. It needs no kernel of its own, and takes the
// runner through boxes that wrap.
type roll struct{ by volume.Point }

func (r roll) Definition() engine.Definition {
	return engine.Define("roll", func(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		return &engine.Stage{
			Name: "roll", Info: in.Info, Inputs: []*engine.Stage{in},
			Need: func(out volume.Box, _ int) volume.Box {
				return volume.Box{Min: out.Min.Sub(r.by), Max: out.Max.Sub(r.by)}
			},
			Run: func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
				return x.CopyBox(out, out.Box.Min, in[0], in[0].Box)
			},
		}, nil
	})
}

func rolled(v *volume.Volume[uint16], by volume.Point) *volume.Volume[uint16] {
	s := v.Shape
	out := optest.Filled[uint16](s, 0)
	for i, sample := range v.Data {
		out.Set(engine.Mod(i/s.X/s.Y+by.Z, s.Z), engine.Mod(i/s.X%s.Y+by.Y, s.Y), engine.Mod(i%s.X+by.X, s.X), sample)
	}
	return out
}

func TestChainsGiveOneResultHoweverTheyAreTiled(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		property.Check(t, func(t *rapid.T) {
			length, offset := rapid.IntRange(1, 5), rapid.IntRange(-12, 12)
			src := optest.Random[uint16](t, 1, volume.Shape{Z: length.Draw(t, "z"), Y: length.Draw(t, "y"), X: length.Draw(t, "x")})
			want, ops := src, []compute.Op{}
			for range rapid.IntRange(0, 2).Draw(t, "ops") {
				by := volume.Point{Z: offset.Draw(t, "dz"), Y: offset.Draw(t, "dy"), X: offset.Draw(t, "dx")}
				want, ops = rolled(want, by), append(ops, roll{by})
			}
			tile := volume.Shape{Z: 4, Y: 4, X: rapid.IntRange(3, 5).Draw(t, "tile")}
			got, err := compute.Run[uint16](engine.WithMaxTile(t.Context(), tile), device, src, compute.Chain(ops...))
			if err != nil {
				t.Fatal(err)
			}
			optest.Equal(t, "result", got, want, 0)
		})
	})
}

func TestVolumesLargerThanTheBudgetAreTiled(t *testing.T) {
	const budget = 1 << 20
	src := optest.Random[uint16](t, 1, volume.Shape{Z: 40, Y: 300, X: 301})
	by := volume.Point{Z: 3, Y: -5, X: 7}
	optest.EachFresh(t, func(c *engine.Config) { c.Budget = budget }, func(t *testing.T, device *compute.Device) {
		var report compute.Report
		var fractions []float64
		got := optest.Filled[uint16](src.Shape, 0)
		options := &compute.RunOptions{Report: &report, Progress: func(p compute.Progress) { fractions = append(fractions, p.Fraction) }}
		if err := device.RunTo(t.Context(), got, src, roll{by}, options); err != nil {
			t.Fatal(err)
		}
		optest.Equal(t, "result", got, rolled(src, by), 0)
		if peak := optest.Engine(device).Usage().Peak; peak > budget || report.Tiles < 7 {
			t.Errorf("%d tiles took %d bytes", report.Tiles, peak)
		}
		if len(fractions) < report.Tiles || fractions[len(fractions)-1] != 1 || fractions[len(fractions)-2] >= 1 {
			t.Errorf("progress of %d tiles was %v", report.Tiles, fractions)
		}
	})
}

func TestLargeTransfersKeepEverySample(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, shape := range []volume.Shape{{Z: 70, Y: 500, X: 501}, {Z: 2, Y: 2100, X: 2101}, {Z: 1, Y: 2, X: 4_500_000}} {
			src := optest.Random[uint16](t, 2, shape)
			optest.Equal(t, "copy", optest.Run[uint16](t, device, src, compute.Chain()), src, 0)
		}
	})
}

func TestArraysSpanSeveralAllocations(t *testing.T) {
	src := optest.Random[uint16](t, 1, volume.Shape{Z: 9, Y: 20, X: 30})
	src.Spacing = volume.Vec{Z: 0.3, Y: 0.1, X: 0.1}
	by := volume.Point{Z: 1, Y: 2, X: 3}
	for _, limit := range []int64{1 << 20, 5000, 500} {
		optest.EachFresh(t, func(c *engine.Config) { c.Testing.MaxAllocation = limit }, func(t *testing.T, device *compute.Device) {
			ctx := t.Context()
			in := must(compute.Upload[uint16](ctx, device, src))
			defer in.Close()
			out := must(compute.NewArray[uint16](ctx, device, src.Shape))
			defer out.Close()
			if err := device.RunTo(ctx, out, in, roll{by}, nil); err != nil {
				t.Fatal(err)
			}
			got := must(out.Download(ctx))
			optest.Equal(t, "download", got, rolled(src, by), 0)
			if got.Spacing != src.Spacing {
				t.Errorf("spacing is %v", got.Spacing)
			}
			// Another device reaches the array through ReadBox and WriteBox.
			other := optest.Device(t, optest.Go)
			if err := other.RunTo(optest.Tiled(ctx, src.Shape), out, in, compute.Chain(), nil); err != nil {
				t.Fatal(err)
			}
			optest.Equal(t, "box by box", must(volume.Read[uint16](ctx, out)), src, 0)
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func checkConversion[S, D volume.Sample](t *testing.T, device *compute.Device, src []S, want []D, clipped int64) {
	t.Helper()
	var report compute.Report
	got := optest.Line(make([]D, len(want))...)
	if err := device.RunTo(t.Context(), got, optest.Line(src...), compute.Chain(), &compute.RunOptions{Report: &report}); err != nil {
		t.Fatal(err)
	}
	optest.Equal(t, got.Info().Type.String(), got, optest.Line(want...), 0)
	if report.Clipped != clipped {
		t.Errorf("%T to %T clipped %d samples, want %d", src, want, report.Clipped, clipped)
	}
}

func TestKernelsRoundHalfToEvenSaturateAndCount(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	optest.Each(t, func(t *testing.T, d *compute.Device) {
		checkConversion(t, d, []float32{0.5, 1.5, 2.5, -0.5, -0.6, 255.4, 255.5, nan, inf, -inf}, []uint8{0, 2, 2, 0, 0, 255, 255, 0, 255, 0}, 5)
		checkConversion(t, d, []float32{-1.5, -32768.5, -32769, 4e4, nan}, []int16{-2, -32768, -32768, 32767, 0}, 3)
		checkConversion(t, d, []float32{2.5, -1, 1 << 32, 1<<32 - 256, nan}, []uint32{2, 0, math.MaxUint32, 1<<32 - 256, 0}, 3)
		checkConversion(t, d, []float64{16777217.5, 2147483647.4, 2147483647.5, math.NaN()}, []int32{16777218, math.MaxInt32, math.MaxInt32, 0}, 2)
		checkConversion(t, d, []int64{-1, 1<<62 + 1}, []uint64{0, 1<<62 + 1}, 1)
		checkConversion(t, d, []uint16{127, 128, 65535}, []int8{127, 127, 127}, 2)
		checkConversion(t, d, []uint16{1, 65535}, []complex64{1, 65535}, 0)
		checkConversion(t, d, []complex128{1 + 2i, -3i}, []complex64{1 + 2i, -3i}, 0)
	})
}

func TestBadArgumentsAreErrors(t *testing.T) {
	device, ctx := optest.Device(t, optest.Go), t.Context()
	src, dst := optest.Line[float32](1, 2, 3), optest.Line[float32](0, 0, 0)
	var noVolume *volume.Volume[float32]
	var noArray *compute.Array[float32]
	var noDevice *compute.Device
	var noOp *roll
	short := &volume.Volume[float32]{Shape: volume.Cube(2), Data: []float32{1}}
	outside := &compute.RunOptions{Box: volume.Cube(2).Box()}
	for _, c := range []struct {
		cause string
		err   error
	}{
		{"nil", device.RunTo(ctx, dst, nil, compute.Chain(), nil)},
		{"nil", device.RunTo(ctx, nil, src, compute.Chain(), nil)},
		{"nil", device.RunTo(ctx, dst, noVolume, compute.Chain(), nil)},
		{"nil", device.RunTo(ctx, noArray, src, compute.Chain(), nil)},
		{"nil", device.RunTo(ctx, dst, src, nil, nil)},
		{"nil", device.RunTo(ctx, dst, src, compute.Chain(noOp), nil)},
		{"nil", noDevice.RunTo(ctx, dst, src, compute.Chain(), nil)},
		{"not opened", new(compute.Device).RunTo(ctx, dst, src, compute.Chain(), nil)},
		{"needs 8 samples, not 1", device.RunTo(ctx, dst, short, compute.Chain(), nil)},
		{"shape 1×1×3, and the destination 1×1×1", device.RunTo(ctx, optest.Line[float32](0), src, compute.Chain(), nil)},
		{"shares memory", device.RunTo(ctx, src, src, compute.Chain(), nil)},
		{"not inside", device.RunTo(ctx, dst, src, compute.Chain(), outside)},
		{"complex64 samples cannot", device.RunTo(ctx, dst, optest.Line[complex64](1, 2, 3), compute.Chain(), nil)},
	} {
		if !errors.Is(c.err, volume.ErrInvalid) || !strings.Contains(c.err.Error(), c.cause) {
			t.Errorf("got %v, want an invalid argument that mentions %q", c.err, c.cause)
		}
	}
}

func TestUseAfterCloseIsAnError(t *testing.T) {
	optest.EachFresh(t, nil, func(t *testing.T, device *compute.Device) {
		src := optest.Line[float32](1, 2)
		closed, open := must(compute.Upload[float32](t.Context(), device, src)), must(compute.Upload[float32](t.Context(), device, src))
		closed.Close()
		closed.Close()
		_, arrayErr := closed.Download(t.Context())
		device.Close()
		device.Close()
		_, deviceErr := open.Download(t.Context())
		if !errors.Is(arrayErr, compute.ErrClosed) || !errors.Is(deviceErr, compute.ErrClosed) {
			t.Errorf("got %v and %v", arrayErr, deviceErr)
		}
	})
}

func TestCancellationStopsARun(t *testing.T) {
	src := optest.Random[uint16](t, 1, volume.Cube(16))
	optest.EachFresh(t, nil, func(t *testing.T, device *compute.Device) {
		ctx, cancel := context.WithCancel(engine.WithMaxTile(t.Context(), volume.Cube(2)))
		reports := 0
		options := &compute.RunOptions{Progress: func(compute.Progress) { reports++; cancel() }}
		err := device.RunTo(ctx, optest.Filled[uint16](src.Shape, 0), src, compute.Chain(), options)
		if !errors.Is(err, context.Canceled) || reports > 4 {
			t.Errorf("got %v after %d tiles", err, reports)
		}
	})
}

func TestFailedAllocationsNeverGiveAWrongImage(t *testing.T) {
	src := optest.Random[uint16](t, 1, volume.Cube(40))
	by := volume.Point{Z: 1, Y: 1, X: 1}
	var countdown atomic.Int64
	var always atomic.Bool
	refuse := func(c *engine.Config) {
		c.Testing.FailAllocation = func() bool { return countdown.Add(-1) == 0 || always.Load() }
	}
	optest.EachFresh(t, refuse, func(t *testing.T, device *compute.Device) {
		always.Store(true)
		if _, err := compute.Run[uint16](t.Context(), device, src, roll{by}); !errors.Is(err, compute.ErrOutOfMemory) {
			t.Errorf("with no memory at all, got %v", err)
		}
		always.Store(false)
		for nth := int64(1); ; nth++ {
			countdown.Store(nth)
			optest.Equal(t, "after a retry", optest.Run[uint16](t, device, src, roll{by}), rolled(src, by), 0)
			if countdown.Load() > 0 {
				break
			}
		}
	})
}

func TestConcurrentRunsShareTheBudget(t *testing.T) {
	const budget = 512 << 10
	optest.EachFresh(t, func(c *engine.Config) { c.Budget = budget }, func(t *testing.T, device *compute.Device) {
		var group sync.WaitGroup
		for i := range 8 {
			src, by := optest.Random[uint16](t, uint64(i), volume.Cube(40+i)), volume.Point{X: i}
			group.Go(func() {
				got, err := compute.Run[float32](t.Context(), device, src, roll{by})
				if err != nil {
					t.Error(err)
					return
				}
				for k, want := range rolled(src, by).Data {
					if got.Data[k] != float32(want) {
						t.Errorf("run %d, sample %d is %v, want %v", i, k, got.Data[k], want)
						return
					}
				}
			})
		}
		group.Wait()
		if usage := optest.Engine(device).Usage(); usage.Peak > budget || usage.Idle > budget {
			t.Errorf("usage is %+v", usage)
		}
	})
}
