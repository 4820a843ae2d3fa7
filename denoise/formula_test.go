package denoise_test

import (
	"fmt"
	"iter"
	"math"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

var local = optest.Tolerance{Oracle: 1e-5}

func points(box volume.Box) iter.Seq[volume.Point] {
	return func(yield func(volume.Point) bool) {
		for z := box.Min.Z; z < box.Max.Z; z++ {
			for y := box.Min.Y; y < box.Max.Y; y++ {
				for x := box.Min.X; x < box.Max.X; x++ {
					if !yield(volume.Point{Z: z, Y: y, X: x}) {
						return
					}
				}
			}
		}
	}
}

func offsets(radius volume.Shape) iter.Seq[volume.Point] {
	r := volume.Point(radius)
	return points(volume.Box{Min: volume.Point{}.Sub(r), Max: r.Add(volume.Point(volume.Cube(1)))})
}

// extended reads an image anywhere, by an edge rule with a fill of 0.5.
type extended struct {
	*volume.Volume[float32]
	edge volume.Edge
}

func (e extended) at(p volume.Point) float64 {
	z, y, x := engine.EdgeIndex(p.Z, e.Shape.Z, e.edge), engine.EdgeIndex(p.Y, e.Shape.Y, e.edge), engine.EdgeIndex(p.X, e.Shape.X, e.edge)
	if min(z, y, x) < 0 {
		return 0.5
	}
	return float64(e.Data[(z*e.Shape.Y+y)*e.Shape.X+x])
}

// weightedMeans is what non-local means and the bilateral filter have in common.
func (e extended) weightedMeans(radius volume.Shape, weight func(p, d volume.Point) float64) *volume.Volume[float32] {
	out := &volume.Volume[float32]{Shape: e.Shape}
	for p := range points(e.Shape.Box()) {
		var sum, total float64
		for d := range offsets(radius) {
			w := weight(p, d)
			sum, total = sum+w*e.at(p.Add(d)), total+w
		}
		out.Data = append(out.Data, float32(sum/total))
	}
	return out
}

func directNLM(src *volume.Volume[float32], n denoise.NLM) *volume.Volume[float32] {
	e := extended{src, n.Edge}
	return e.weightedMeans(n.SearchRadius, func(p, d volume.Point) float64 {
		var sum, count float64
		for q := range offsets(n.PatchRadius) {
			difference := e.at(p.Add(q)) - e.at(p.Add(q).Add(d))
			sum, count = sum+difference*difference, count+1
		}
		return math.Exp(-max(0, sum/count-2*n.Sigma*n.Sigma) / (n.H * n.H))
	})
}

func directBilateral(src *volume.Volume[float32], b denoise.Bilateral) *volume.Volume[float32] {
	e := extended{src, b.Edge}
	bell := func(v, sigma float64) float64 { return math.Exp(-v * v / (2 * sigma * sigma)) }
	return e.weightedMeans(b.Radius, func(p, d volume.Point) float64 {
		return bell(float64(d.Z), b.SigmaSpace.Z) * bell(float64(d.Y), b.SigmaSpace.Y) * bell(float64(d.X), b.SigmaSpace.X) *
			bell(e.at(p.Add(d))-e.at(p), b.SigmaRange)
	})
}

// Each patch radius is a program of its own on a GPU, so the tests share these.
var (
	nlm3D       = denoise.NLM{H: 0.25, Sigma: 0.2, PatchRadius: volume.Cube(1), SearchRadius: volume.Shape{Z: 1, Y: 1, X: 2}, Edge: volume.Reflect, Fill: 0.5}
	nlm2D       = denoise.NLM{H: 0.3, PatchRadius: volume.Shape{Y: 2, X: 2}, SearchRadius: volume.Shape{Y: 2, X: 1}, Edge: volume.Reflect}
	bilateral3D = denoise.Bilateral{Radius: volume.Shape{Z: 1, Y: 2, X: 3}, SigmaSpace: volume.Vec{Z: 0.7, Y: 1, X: 2}, SigmaRange: 0.3, Edge: volume.Reflect, Fill: 0.5}
)

func checkEach(t *testing.T, name string, src volume.Reader, op compute.Op, want *volume.Volume[float32]) {
	t.Run(name, func(t *testing.T) {
		optest.Each(t, func(t *testing.T, device *compute.Device) { optest.Check(t, device, src, op, want, local) })
	})
}

func TestFormulasAcrossBlocks(t *testing.T) {
	stack, image := optest.Random[float32](t, 1, volume.Shape{Z: 9, Y: 33, X: 67}), optest.Random[float32](t, 2, volume.Shape{Z: 1, Y: 117, X: 35})
	checkEach(t, "nlm", stack, nlm3D, directNLM(stack, nlm3D))
	checkEach(t, "nlm in 2-D", image, nlm2D, directNLM(image, nlm2D))
	checkEach(t, "bilateral", stack, bilateral3D, directBilateral(stack, bilateral3D))
	planes := optest.Random[float32](t, 3, volume.Shape{Z: 3, Y: 8, X: 9})
	checkEach(t, "nlm plane by plane", planes, nlm2D, directNLM(planes, nlm2D))
}

func TestFormulasAtEdges(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Shape{Z: 2, Y: 2, X: 13})
	for edge := volume.Reflect; edge <= volume.Constant; edge++ {
		n, b := nlm3D, bilateral3D
		n.Edge, b.Edge = edge, edge
		checkEach(t, "nlm "+edge.String(), src, n, directNLM(src, n))
		checkEach(t, "bilateral "+edge.String(), src, b, directBilateral(src, b))
	}
}

func TestAxesOfLengthOneAreIgnored(t *testing.T) {
	src, flat := optest.Random[float32](t, 1, volume.Shape{Z: 1, Y: 7, X: 9}), nlm2D
	flat.Edge, flat.Fill = volume.Constant, 0.5
	deep := flat
	deep.PatchRadius.Z, deep.SearchRadius.Z = 2, 2
	checkEach(t, "nlm", src, deep, directNLM(src, flat))
}

func TestOutliersStayLocal(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Shape{Z: 4, Y: 7, X: 24})
	src.Set(1, 2, 4, float32(math.NaN()))
	checkEach(t, "nlm with a NaN", src, nlm3D, directNLM(src, nlm3D))
	checkEach(t, "bilateral with a NaN", src, bilateral3D, directBilateral(src, bilateral3D))

	// Running sums would keep the rounding error of its square.
	const hot = 1e6
	src.Set(1, 2, 4, hot)
	want := directNLM(src, nlm3D)
	want.Set(1, 2, 4, 0)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		got := optest.Run[float32](t, device, src, nlm3D)
		got.Set(1, 2, 4, got.At(1, 2, 4)-hot)
		optest.Equal(t, "beside a hot pixel", got, want, local.Oracle)
	})
}

func TestLargeRadii(t *testing.T) {
	optest.Long(t)
	src := optest.Random[float32](t, 1, volume.Shape{Z: 9, Y: 31, X: 33})
	for _, patch := range []volume.Shape{volume.Cube(2), {Z: 3, Y: 4, X: 5}, {Z: 10, Y: 1}, {Y: 10, X: 10}, {X: 1}} {
		n := nlm3D
		n.PatchRadius = patch
		checkEach(t, fmt.Sprint("nlm ", patch), src, n, directNLM(src, n))
	}
	b := bilateral3D
	b.Radius, b.SigmaSpace = volume.Shape{Y: 9, X: 12}, volume.Iso(5)
	checkEach(t, "bilateral", src, b, directBilateral(src, b))
}

func TestKernels(t *testing.T) {
	src, n := optest.Random[float32](t, 1, volume.Shape{Z: 3, Y: 4, X: 9}), nlm3D
	n.SearchRadius = volume.Shape{Z: 1}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, op := range []compute.Op{n, bilateral3D, denoise.TV{Iterations: 3}, denoise.DCT{Sigma: 0.1, Block: volume.Shape{Z: 2, Y: 4, X: 4}}} {
			want := optest.Run[float32](t, optest.Device(t, optest.Go), src, op)
			optest.Equal(t, fmt.Sprintf("%T", op), optest.Run[float32](t, device, src, op), want, local.Oracle)
		}
	})
}
