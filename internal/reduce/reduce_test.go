package reduce_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

var odd = volume.Shape{Z: 3, Y: 11, X: 37}

// withStage calls work with the stage that reads src.
func withStage(ctx context.Context, t *testing.T, device *compute.Device, src volume.Reader, work func(*engine.Job, *engine.Stage) error) error {
	t.Helper()
	stage, err := engine.Source(src)
	if err != nil {
		t.Fatal(err)
	}
	return optest.Engine(device).Do(ctx, func(job *engine.Job) error { return work(job, stage) })
}

func checkSummary(t *testing.T, device *compute.Device, src volume.Reader) {
	t.Helper()
	values := optest.Run[float64](t, optest.Device(t, optest.Go), src, compute.Chain()).Data
	var sum, size float64
	for _, v := range values {
		sum, size = sum+v, size+math.Abs(v)
	}
	near := func(got, want, scale float64) bool { return math.Abs(got-want) <= 1e-13*math.Abs(scale) }
	least, most := slices.Min(values), slices.Max(values)
	for _, ctx := range []context.Context{t.Context(), optest.Tiled(t.Context(), src.Info().Shape)} {
		err := withStage(ctx, t, device, src, func(job *engine.Job, stage *engine.Stage) error {
			got, err := reduce.Summarize(job, stage)
			if got.Count != int64(len(values)) || !near(got.Sum, sum, size) || !near(got.Min, least, least) || !near(got.Max, most, most) {
				t.Errorf("%v: got %+v, want sum %v from %v to %v", stage.Info.Type, got, sum, least, most)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestKernelsSummarize(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if optest.EveryVariant(device) || optest.Engine(device).Traits().GPU && !testing.Short() {
			checkSummary(t, device, optest.Random[int16](t, 1, odd))
		}
		checkSummary(t, device, optest.Random[float32](t, 1, odd))
		checkSummary(t, device, optest.Line[float32](-3))
	})
}

func TestSummarizeInManyGroups(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		checkSummary(t, device, optest.Random[float32](t, 1, volume.Shape{Z: 3, Y: 301, X: 303}))
	})
}

func TestSummarizeEveryType(t *testing.T) {
	optest.Long(t)
	for _, noDoubles := range []bool{false, true} {
		optest.EachFresh(t, func(c *engine.Config) { c.Testing.NoDoubles = noDoubles }, func(t *testing.T, device *compute.Device) {
			for typ := volume.Int8; typ <= volume.Float32 || typ == volume.Float64 && !noDoubles; typ++ {
				checkSummary(t, device, optest.RandomImage(t, 1, odd, typ))
			}
		})
	}
}

func checkTiles(t *testing.T, device *compute.Device) {
	checkScaledTiles(t, device, 1)
	checkScaledTiles(t, device, 1e-25) // the squares are below any float32
}

func checkScaledTiles(t *testing.T, device *compute.Device, scale float32) {
	src := optest.Random[float32](t, 1, odd)
	var wantSum, wantDot float64
	for i := range src.Data {
		src.Data[i] *= scale
		v := src.Data[i]
		wantSum, wantDot = wantSum+float64(v), wantDot+float64(v)*float64(v)
	}
	err := withStage(t.Context(), t, device, src, func(job *engine.Job, stage *engine.Stage) error {
		return job.Scan(&engine.Stage{Info: stage.Info, Inputs: []*engine.Stage{stage}, Run: func(x *engine.Exec, in []engine.Tile, _ engine.Tile) error {
			sum, sumErr := reduce.SumTile(x, in[0])
			dot, dotErr := reduce.DotTiles(x, in[0], in[0])
			if !(math.Abs(sum/wantSum-1) < 1e-13 && math.Abs(dot/wantDot-1) < 1e-13) {
				t.Errorf("got sum %v and dot %v, want %v and %v", sum, dot, wantSum, wantDot)
			}
			return errors.Join(sumErr, dotErr)
		}})
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestKernelsSumTiles(t *testing.T) { optest.Each(t, checkTiles) }

func TestKernelsWithoutDoubles(t *testing.T) {
	optest.EachFresh(t, func(c *engine.Config) { c.Testing.NoDoubles = true }, func(t *testing.T, device *compute.Device) {
		if optest.EveryVariant(device) || !optest.Engine(device).Traits().GPU {
			checkTiles(t, device)
		} else {
			optest.Long(t)
		}
	})
}

func TestRequireFinite(t *testing.T) {
	floats := optest.Random[float32](t, 1, odd)
	floats.Set(1, 2, 36, float32(math.Inf(-1)))
	floats.Set(1, 3, 0, float32(math.NaN()))
	floats.Set(2, 10, 36, float32(math.Inf(1)))
	complexes := optest.Random[complex64](t, 1, odd)
	complexes.Set(2, 0, 5, complex(1, float32(math.Inf(1))))
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, ctx := range []context.Context{t.Context(), optest.Tiled(t.Context(), odd)} {
			for want, src := range map[string]volume.Reader{
				"3 voxels are NaN or infinite, the first at (z,y,x) = (1,2,36)": floats,
				"1 voxel is NaN or infinite, at (z,y,x) = (2,0,5)":              complexes,
			} {
				if src == complexes && !optest.EveryVariant(device) {
					continue
				}
				err := withStage(ctx, t, device, src, reduce.RequireFinite)
				if !errors.Is(err, volume.ErrInvalid) || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}
			if err := withStage(ctx, t, device, optest.Random[float32](t, 1, odd), reduce.RequireFinite); err != nil {
				t.Error(err)
			}
		}
	})
}
