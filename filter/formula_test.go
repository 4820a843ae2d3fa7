package filter_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/property"
	"github.com/voxcl/voxcl/volume"
)

// windowCase is a filter that [windowCase.formula] can compute by its definition.
type windowCase struct {
	kind         string
	typ          volume.Type
	size, stride volume.Shape
	edge         volume.Edge
	fill         float64
}

// folded applies an edge rule one reflection at a time, unlike the code under test.
func folded(i, n int, edge volume.Edge) (index int, inside bool) {
	for i < 0 || i >= n {
		switch {
		case edge == volume.Constant:
			return 0, false
		case edge == volume.Nearest || n == 1:
			i = min(max(i, 0), n-1)
		case edge == volume.Wrap && i < 0:
			i += n
		case edge == volume.Wrap:
			i -= n
		case i < 0:
			i = -i - count(edge == volume.Reflect)
		default:
			i = 2*n - 2 - i + count(edge == volume.Reflect)
		}
	}
	return i, true
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// ramp returns uneven weights that sum to 1.
func ramp(n int) []float64 {
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = float64(2*(i+1)) / float64(n*(n+1))
	}
	return weights
}

// op returns the filter, and the same as a function of one window's samples.
func (c windowCase) op(t optest.T) (compute.Op, func(window []float64) float64) {
	weighted := func(weight func(i int) float64) func([]float64) float64 {
		return func(window []float64) (sum float64) {
			for i, v := range window {
				sum += weight(i) * v
			}
			return sum
		}
	}
	ranked := func(rank int) func([]float64) float64 {
		return func(window []float64) float64 {
			if slices.Sort(window); math.IsNaN(window[0]) {
				return window[0]
			}
			return window[rank]
		}
	}
	s, n := c.size, c.size.Len()
	box := filter.Mean{Size: s, Edge: c.edge, Fill: c.fill, Stride: c.stride}
	switch c.kind {
	case "separable":
		z, y, x := ramp(s.Z), ramp(s.Y), ramp(s.X)
		return filter.CorrelateSeparable{Z: z, Y: y, X: x, Edge: c.edge, Fill: c.fill, Stride: c.stride},
			weighted(func(i int) float64 { return z[i/s.X/s.Y] * y[i/s.X%s.Y] * x[i%s.X] })
	case "dense":
		kernel := optest.Random[float32](t, 5, s)
		if n > 1 {
			kernel.Data[0] = 0
		}
		return directCorrelation(kernel, c), weighted(func(i int) float64 { return float64(kernel.Data[i]) })
	case "mean":
		return box, weighted(func(int) float64 { return 1 / float64(n) })
	case "min":
		return filter.Min(box), ranked(0)
	case "max":
		return filter.Max(box), ranked(n - 1)
	case "median":
		return filter.Median(box), ranked(n / 2)
	}
	return filter.Rank{Size: s, Rank: n / 4, Edge: c.edge, Fill: c.fill, Stride: c.stride}, ranked(n / 4)
}

func directCorrelation(kernel *volume.Volume[float32], c windowCase) compute.Op {
	return filter.Correlate{Kernel: kernel, Edge: c.edge, Fill: c.fill, Stride: c.stride, Method: filter.Direct}
}

func (c windowCase) formula(src *volume.Volume[float64], reduce func([]float64) float64) *volume.Volume[float64] {
	in, size, stride := engine.Axes(src.Shape), engine.Axes(c.size), engine.Axes(c.stride)
	var shape [3]int
	var sources [3][]int // by extended index; -1 for the fill value
	for axis := range shape {
		stride[axis] = max(stride[axis], 1)
		shape[axis] = (in[axis]-1)/stride[axis] + 1
		for i := range in[axis] + size[axis] {
			at, inside := folded(i-size[axis]/2, in[axis], c.edge)
			sources[axis] = append(sources[axis], at-count(!inside))
		}
	}
	out := optest.Filled[float64](engine.ShapeOf(shape), 0)
	window := make([]float64, 0, c.size.Len())
	for i := range out.Data {
		window = window[:0]
		for _, z := range sources[0][i/shape[2]/shape[1]*stride[0]:][:size[0]] {
			for _, y := range sources[1][i/shape[2]%shape[1]*stride[1]:][:size[1]] {
				for _, x := range sources[2][i%shape[2]*stride[2]:][:size[2]] {
					if min(z, y, x) < 0 {
						window = append(window, c.fill)
					} else {
						window = append(window, src.At(z, y, x))
					}
				}
			}
		}
		out.Data[i] = reduce(window)
	}
	return out
}

// check compares the filter with its formula on noise, with a NaN among floats.
func (c windowCase) check(t optest.T, device *compute.Device, shape volume.Shape, tiled bool) {
	t.Helper()
	host := optest.Device(t, optest.Go)
	convert := func(src volume.Reader, typ volume.Type) check.Image {
		image, err := check.Run(t.Context(), host, src, compute.Chain(), typ)
		if err != nil {
			t.Fatalf("%v", err)
		}
		return image
	}
	wide := convert(optest.RandomImage(t, 3, shape, c.typ), volume.Float64).(*volume.Volume[float64])
	if !c.typ.IsInteger() {
		for i := range wide.Data {
			wide.Data[i] -= 0.25
		}
		if shape.Len() > 2*c.size.Len() {
			wide.Data[shape.Len()/3] = math.NaN()
		}
	}
	src := convert(wide, c.typ)
	op, reduce := c.op(t)
	typ, tolerance := c.typ, 0.0
	if c.kind == "separable" || c.kind == "dense" || c.kind == "mean" {
		typ, tolerance = volume.Float32, 1e-5
	}
	want := convert(c.formula(convert(src, volume.Float64).(*volume.Volume[float64]), reduce), typ)
	if tiled {
		optest.Check(t, device, src, op, want, optest.Tolerance{Oracle: tolerance})
		return
	}
	got, err := check.Run(t.Context(), device, src, op, 0)
	if err != nil {
		t.Fatalf("%v", err)
	}
	optest.Equal(t, fmt.Sprintf("%+v", c), got, want, tolerance)
}

func zyx(z, y, x int) volume.Shape { return volume.Shape{Z: z, Y: y, X: x} }

// windowForms reach each form of each kernel, and each kind of key.
var windowForms = []windowCase{
	{kind: "separable", typ: volume.Float32, size: zyx(2, 3, 6)},
	{kind: "separable", typ: volume.Float32, size: zyx(1, 1, 6)},
	{kind: "separable", typ: volume.Float32, size: zyx(2, 3, 4), stride: zyx(2, 3, 2)},
	{kind: "mean", typ: volume.Uint8, size: zyx(4, 4, 4)},
	{kind: "mean", typ: volume.Float32, size: zyx(1, 67, 1)},
	{kind: "mean", typ: volume.Float32, size: zyx(1, 1, 67), stride: zyx(1, 1, 2)},
	{kind: "min", typ: volume.Float32, size: zyx(3, 3, 3)},
	{kind: "max", typ: volume.Uint16, size: zyx(2, 5, 4)},
	{kind: "max", typ: volume.Float64, size: zyx(1, 1, 70)},
	{kind: "dense", typ: volume.Float32, size: zyx(2, 3, 4)},
	{kind: "dense", typ: volume.Float32, size: zyx(2, 2, 3), stride: zyx(1, 2, 3)},
	{kind: "median", typ: volume.Uint16, size: zyx(3, 3, 3)},
	{kind: "median", typ: volume.Int8, size: zyx(1, 2, 2)},
	{kind: "rank", typ: volume.Float32, size: zyx(1, 3, 4)},
	{kind: "median", typ: volume.Int64, size: zyx(1, 1, 3), stride: zyx(2, 2, 2)},
	{kind: "rank", typ: volume.Float32, size: zyx(2, 3, 38), stride: zyx(3, 4, 1)},
	{kind: "median", typ: volume.Int16, size: zyx(2, 7, 10), stride: zyx(3, 2, 3)},
	{kind: "median", typ: volume.Uint8, size: zyx(1, 1, 4100), stride: zyx(20, 40, 400)},
	{kind: "separable", typ: volume.Uint16, size: zyx(1, 1, 203), stride: zyx(3, 4, 1)},
	{kind: "separable", typ: volume.Float32, size: zyx(1, 209, 1), stride: zyx(1, 1, 9)},
	{kind: "max", typ: volume.Int32, size: zyx(10, 2, 2)},
}

func TestKernelsOfWindowFiltersMatchTheirFormulas(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for i, c := range windowForms {
			c.edge, c.fill = volume.Reflect+volume.Edge(i%5), 3
			c.check(t, device, zyx(3, 4, 41+3*(i%2)), false)
		}
	})
}

func TestWindowFiltersOnLongRowsAndColumns(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for i, c := range windowForms {
			c.edge, c.fill = volume.Reflect+volume.Edge((i+2)%5), 3
			c.check(t, device, zyx(2, 3, 1100+i%4), false)
			c.check(t, device, zyx(19, 37, 12), true)
		}
	})
}

// Shapes and edges are arguments of the kernels, so drawing them builds nothing new.
func TestWindowFiltersOnAnyShapeAndEdge(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		property.Check(t, func(t *rapid.T) {
			c := rapid.SampledFrom(windowForms).Draw(t, "filter")
			c.edge, c.fill = volume.Edge(rapid.IntRange(1, 5).Draw(t, "edge")), float64(rapid.IntRange(0, 100).Draw(t, "fill"))
			length := rapid.IntRange(2, 9)
			c.check(t, device, zyx(length.Draw(t, "z"), length.Draw(t, "y"), rapid.IntRange(2, 70).Draw(t, "x")), rapid.Bool().Draw(t, "tiled"))
		})
	})
}

// Most of these need a program of their own, which only a long run has time to build.
func TestWindowFiltersOfAnySizeAndType(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if device.Info().Kind != compute.Go {
			optest.Long(t)
		}
		property.Check(t, func(t *rapid.T) {
			size, stride, length := rapid.IntRange(1, 6), rapid.SampledFrom([]int{0, 1, 1, 1, 1, 2, 3}), rapid.IntRange(1, 9)
			sizes := [3]int{size.Draw(t, "kz"), size.Draw(t, "ky"), size.Draw(t, "kx")}
			if axis := rapid.IntRange(0, 7).Draw(t, "long axis"); axis < 3 {
				sizes[axis] = rapid.IntRange(7, 230).Draw(t, "long size")
			}
			windowCase{
				kind: rapid.SampledFrom([]string{"separable", "dense", "mean", "min", "max", "median", "rank"}).Draw(t, "kind"),
				typ:  volume.Type(rapid.IntRange(int(volume.Int8), int(volume.Float64)).Draw(t, "type")),
				size: engine.ShapeOf(sizes), stride: zyx(stride.Draw(t, "sz"), stride.Draw(t, "sy"), stride.Draw(t, "sx")),
				edge: volume.Edge(rapid.IntRange(1, 5).Draw(t, "edge")), fill: float64(rapid.IntRange(0, 100).Draw(t, "fill")),
			}.check(t, device, zyx(length.Draw(t, "z"), length.Draw(t, "y"), rapid.IntRange(1, 40).Draw(t, "x")), true)
		})
	})
}
