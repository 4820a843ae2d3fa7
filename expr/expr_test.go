package expr_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/expr"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/formula"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

// One expression has every function, each in a row of its own, to save builds.
func TestFunctionsMatchNumPy(t *testing.T) {
	c := optest.Load[struct {
		P, Q, Want optest.Array
		Exprs      []string
	}](t, "expr")[0]
	var terms []string
	for row, text := range c.Exprs {
		terms = append(terms, fmt.Sprintf("where(y == %d, %s, 0)", row, text))
	}
	op := expr.Map{Expr: strings.Join(terms, " + "), Volumes: map[string]volume.Reader{"p": c.P.Image, "q": c.Q.Image}}
	for _, name := range formula.Functions() {
		if !strings.Contains(op.Expr, " "+name+"(") {
			t.Errorf("%s has no case", name)
		}
	}
	want := c.Want.Image.(*volume.Volume[float32])
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		got := optest.Run[float32](t, device, want, op)
		for i, w := range want.Data {
			g := got.Data[i]
			if g != w && !(g != g && w != w) && !(math.Abs(float64(g-w)) <= 2e-6*math.Abs(float64(w))+1e-37 && !math.IsInf(float64(w), 0)) {
				at := i % want.Shape.X
				t.Errorf("%s at p=%v, q=%v is %v, not %v", c.Exprs[i/want.Shape.X],
					engine.FromBytes[float32](c.P.Bytes())[at], engine.FromBytes[float32](c.Q.Bytes())[at], g, w)
			}
		}
		optest.Check(t, device, want, op, got, optest.Tolerance{})
	})
}

func TestKernelsMapRepeatsVolumesAndKnowsCoordinates(t *testing.T) {
	shape := volume.Shape{Z: 3, Y: 5, X: 43}
	raw := optest.Random[uint16](t, 1, shape)
	raw.Spacing = volume.Iso(0.2)
	flat := optest.Random[float32](t, 2, volume.Shape{Z: 1, Y: 5, X: 43})
	bleach := optest.Random[uint8](t, 3, volume.Shape{Z: 3, Y: 1, X: 1})
	op := expr.Map{
		Expr:    "(a - dark) / (flat + 1) + bleach + z*1000 - y*100 + x*nx",
		Volumes: map[string]volume.Reader{"flat": flat, "bleach": bleach},
		Scalars: map[string]float64{"dark": 9000},
	}
	want, clipped := optest.Filled[uint16](shape, 0), int64(0)
	for i := range want.Data {
		z, y, x := i/shape.X/shape.Y, i/shape.X%shape.Y, i%shape.X
		v := (float32(raw.Data[i])-9000)/(flat.At(0, y, x)+1) + float32(bleach.Data[z]) + float32(z*1000) - float32(y*100) + float32(x*43)
		if want.Data[i] = uint16(math.RoundToEven(float64(max(v, 0)))); v < -0.5 {
			clipped++
		}
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		tolerance := optest.Tolerance{}
		if openCL := optest.Engine(device).Config().OpenCL; openCL != nil && !openCL.ExactDivision {
			tolerance.Oracle = 2e-5 // one count
		}
		optest.Check(t, device, raw, op, want, tolerance)
		got, report := optest.Filled[uint16](shape, 0), compute.Report{}
		if err := device.RunTo(t.Context(), got, raw, op, &compute.RunOptions{Report: &report}); err != nil {
			t.Fatal(err)
		}
		if report.Clipped != clipped || got.Spacing != raw.Spacing {
			t.Errorf("clipped %d samples of %d, with voxels of %v", report.Clipped, clipped, got.Spacing)
		}
		builds, changed := optest.Engine(device).Builds(), op
		changed.Scalars = map[string]float64{"dark": 8000}
		if slices.Equal(optest.Run[uint16](t, device, raw, changed).Data, got.Data) || optest.Engine(device).Builds() != builds {
			t.Error("a new scalar must change the result, and not the program")
		}
	})
}

func TestMapInManyGroups(t *testing.T) {
	shape := volume.Shape{Z: 3, Y: 7, X: 2111}
	a, b, want := optest.Random[float32](t, 1, shape), optest.Random[int16](t, 2, shape), optest.Filled[float32](shape, 0)
	for i := range want.Data {
		want.Data[i] = float32(a.Data[i]*float32(b.Data[i])) + float32(i%shape.X)
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, a, expr.Map{Expr: "a*b + x", Volumes: map[string]volume.Reader{"b": b}}, want, optest.Tolerance{})
	})
}

func TestMapRefusesBadNamesAndVolumes(t *testing.T) {
	device, src := optest.Device(t, optest.Go), optest.Line[float32](1, 2, 3)
	with := func(name string, r volume.Reader) map[string]volume.Reader { return map[string]volume.Reader{name: r} }
	many := expr.Map{Expr: "a", Volumes: map[string]volume.Reader{}}
	for i := range 16 {
		many.Expr, many.Volumes[fmt.Sprint("v", i)] = fmt.Sprint(many.Expr, "+v", i), src
	}
	for cause, op := range map[string]expr.Map{
		`uses "b", and the names are a, z, y, x`: {Expr: "a+b"},
		`"a" is taken`:                           {Expr: "a", Volumes: with("a", src)},
		`"x" is taken`:                           {Expr: "x", Scalars: map[string]float64{"x": 1}},
		`"pi" is taken`:                          {Expr: "pi", Volumes: with("pi", src)},
		`"b" is taken`:                           {Expr: "b", Volumes: with("b", src), Scalars: map[string]float64{"b": 1}},
		`"a b" is not a name`:                    {Expr: "a", Volumes: with("a b", src)},
		"too large for float32":                  {Expr: "k", Scalars: map[string]float64{"k": 1e39}},
		"b: invalid argument: the volume is nil": {Expr: "b", Volumes: with("b", nil)},
		"1×1×2 does not fit 1×1×3":               {Expr: "b", Volumes: with("b", optest.Line[uint8](1, 2))},
		"real samples":                           {Expr: "b", Volumes: with("b", optest.Line[complex64](1))},
		"at most 16 volumes":                     many,
	} {
		optest.Refused(t, device, src, op, cause)
	}
}

func checkSummaries(t *testing.T, device *compute.Device, shape volume.Shape) {
	src := optest.Random[float32](t, 1, shape)
	want := slices.Repeat([]measure.Summary{{Min: math.Inf(1), Max: math.Inf(-1)}}, 3)
	for i, a := range src.Data {
		for k, v := range []float32{a + 1000, a * float32(i%shape.X), 0} {
			w := &want[k]
			if k == 2 || k == 1 && a <= 0.5 {
				w.NonFinite++
				continue
			}
			w.Count, w.Sum, w.Min, w.Max = w.Count+1, w.Sum+float64(v), min(w.Min, float64(v)), max(w.Max, float64(v))
		}
	}
	reduction := expr.Reduction{Exprs: []string{"a + 1000", "where(a > half, a*x, nan)", "1/0"}, Scalars: map[string]float64{"half": 0.5}}
	for _, ctx := range []context.Context{t.Context(), optest.Tiled(t.Context(), shape)} {
		got, err := expr.Reduce(ctx, device, src, reduction)
		if err != nil {
			t.Fatal(err)
		}
		same := func(a, b float64) bool { return cmp.Compare(a, b) == 0 } // NaN too
		for k, w := range want {
			if w.Count == 0 {
				w.Min, w.Max = math.NaN(), math.NaN()
			}
			if g := got[k]; g.Count != w.Count || g.NonFinite != w.NonFinite || !same(g.Min, w.Min) || !same(g.Max, w.Max) ||
				!(math.Abs(g.Sum-w.Sum) <= 1e-12*w.Sum) || !same(g.Mean, g.Sum/float64(w.Count)) {
				t.Errorf("%s: got %+v, want %+v", reduction.Exprs[k], g, w)
			}
		}
	}
}

func TestKernelsReduce(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) { checkSummaries(t, device, volume.Shape{Z: 2, Y: 3, X: 37}) })
}

func TestReduceInManyGroups(t *testing.T) {
	shape := volume.Shape{Z: 3, Y: 101, X: 701}
	optest.Each(t, func(t *testing.T, device *compute.Device) { checkSummaries(t, device, shape) })
	if !testing.Short() {
		optest.EachFresh(t, func(c *engine.Config) { c.Testing.NoDoubles = true }, func(t *testing.T, device *compute.Device) {
			checkSummaries(t, device, shape)
		})
	}
	if _, err := expr.Reduce(t.Context(), optest.Device(t, optest.Go), optest.Line[uint8](1), expr.Reduction{}); !errors.Is(err, volume.ErrInvalid) {
		t.Errorf("no expressions gave error %v", err)
	}
}
