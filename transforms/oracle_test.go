package transforms_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

// oracleCase is a case of testdata/generate/transforms.py.
type oracleCase struct {
	Op, Edge                           string
	Order                              int
	Matrix                             transforms.Matrix
	Vector                             [3]float64
	Angle, Step                        float64
	Expand, AlongX, Reverse, Coverslip bool
	Coordinates                        [3]*optest.Array
	Image, Want                        optest.Array
}

func (c oracleCase) op(t *testing.T) compute.Op {
	const fill = 7
	edge, err := volume.ParseEdge(c.Edge)
	if err != nil {
		t.Fatal(err)
	}
	how := map[int]transforms.Interpolation{0: transforms.Nearest, 1: transforms.Linear, 3: transforms.Cubic}[c.Order]
	vector, shape := volume.Vec{Z: c.Vector[0], Y: c.Vector[1], X: c.Vector[2]}, c.Want.Info().Shape
	var axes [3]volume.Reader
	for axis, array := range c.Coordinates {
		if array != nil {
			axes[axis] = array.Image
		}
	}
	return map[string]compute.Op{
		"affine": transforms.Affine{Matrix: c.Matrix, Shape: shape, Interpolation: how, Edge: edge, Fill: fill},
		"shift":  transforms.Shift{By: vector, Interpolation: how, Edge: edge, Fill: fill},
		"zoom":   transforms.Zoom{Factor: vector, Interpolation: how, Edge: edge, Fill: fill},
		"resize": transforms.Zoom{Shape: shape, AntiAlias: true, Interpolation: how, Edge: edge},
		"rotate": transforms.Rotate{Angle: c.Angle, Axis: vector, Expand: c.Expand, Interpolation: how, Edge: edge, Fill: fill},
		"remap":  transforms.MapCoordinates{Z: axes[0], Y: axes[1], X: axes[2], Interpolation: how, Edge: edge, Fill: fill},
		"warp":   transforms.Warp{Z: axes[0], Y: axes[1], X: axes[2], Interpolation: how, Edge: edge, Fill: fill},
		"pad":    transforms.Pad{Before: volume.Shape{Y: 7, X: 2}, After: volume.Shape{Z: 1, X: 3}, Edge: edge, Fill: fill},
		"deskew": transforms.Deskew{Angle: c.Angle, Step: c.Step / 8, PixelSize: 1.0 / 8, Axis: map[bool]volume.Axis{false: volume.Y, true: volume.X}[c.AlongX], Reverse: c.Reverse,
			Coverslip: c.Coverslip, Interpolation: how, Edge: edge, Fill: fill},
	}[c.Op]
}

func TestMatchesSciPy(t *testing.T) {
	cases := optest.Load[oracleCase](t, "transforms")
	each(t, func(t *testing.T, device *compute.Device) {
		for _, c := range cases {
			// The kernels that only GPUs have are compared with the Go twins elsewhere.
			basic := c.Order == 1 && c.Op != "resize"
			if !basic && buildsSlowly(device) && (isAsGPU(t) || testing.Short()) {
				continue
			}
			t.Run(fmt.Sprintf("%s order %d %s", c.Op, c.Order, c.Edge), func(t *testing.T) {
				var tolerance optest.Tolerance
				if c.Order > 0 {
					tolerance.Oracle = 1e-5
				}
				optest.Check(t, device, c.Image.Image, c.op(t), c.Want.Image, tolerance)
			})
		}
	})
}

func TestAffineMatchesItsFormula(t *testing.T) {
	each(t, func(t *testing.T, device *compute.Device) {
		for seed := range uint64(30) {
			random := rand.New(rand.NewPCG(seed, 1))
			shape := func() volume.Shape {
				return volume.Shape{Z: 1 + random.IntN(11), Y: 1 + random.IntN(20), X: 1 + random.IntN(70)}
			}
			src := optest.Random[float32](t, seed, shape())
			op := transforms.Affine{Shape: shape(), Edge: volume.Edge(1 + seed%5), Fill: -1}
			for i := range op.Matrix {
				for j := range 3 {
					if i == j || seed%3 != 0 {
						op.Matrix[i][j] = random.NormFloat64() / 2
					}
				}
				op.Matrix[i][3] = random.NormFloat64() * math.Pow(4, float64(seed%4))
			}
			want := imageOf(op.Shape, func(z, y, x int) float32 {
				return float32(formula(src, op.Edge, op.Fill, op.Matrix.Apply(vec(z, y, x))))
			})
			optest.Check(t, device, src, op, want, optest.Tolerance{Oracle: 1e-5})
		}
	})
}

func TestPositionsStayAccurateFarFromTheOrigin(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Shape{Z: 5, Y: 7, X: 11})
	const far = 3_000_000
	box := volume.Shape{Z: 2, Y: 3, X: 40}.Box().Add(volume.Point{Z: 90, Y: 40_000, X: far})
	tilted := transforms.Matrix{{0.9, 0.1, 0.07, -1e5}, {-0.1, 0.8, 0.41, 3.3}, {0.03, -0.43, 1.7, 2e6}}
	straight := transforms.Scaling(volume.Vec{Z: 0.7, Y: 1.1, X: 1.3})
	shape := volume.Shape{Z: 1, Y: 1, X: 200_000}
	displacements, positions := optest.Random[float32](t, 2, shape), optest.Random[float64](t, 3, src.Shape)
	for i := range positions.Data {
		positions.Data[i] += far
	}
	long := optest.Random[float32](t, 4, shape)
	eachOwnForm(t, func(t *testing.T, device *compute.Device) {
		for _, m := range []transforms.Matrix{tilted, straight} {
			op := transforms.Affine{Matrix: m, Shape: volume.Shape(box.Max), Edge: volume.Wrap}
			want := imageOf(box.Shape(), func(z, y, x int) float32 {
				return float32(formula(src, op.Edge, 0, m.Apply(vec(box.Min.Z+z, box.Min.Y+y, box.Min.X+x))))
			})
			optest.Check(t, device, src, compute.Chain(op, transforms.Crop{Box: box}), want, optest.Tolerance{Oracle: 1e-5})
		}
		want := imageOf(shape, func(_, _, x int) float32 {
			return float32(formula(long, volume.Constant, 0, volume.Vec{X: float64(x) + float64(displacements.Data[x])}))
		})
		optest.Check(t, device, long, transforms.Warp{X: displacements}, want, optest.Tolerance{Oracle: 1e-5})
		if optest.Engine(device).Traits().Doubles && !buildsSlowly(device) {
			want = imageOf(src.Shape, func(z, y, x int) float32 {
				return float32(formula(src, volume.Mirror, 0, volume.Vec{Z: float64(z), Y: float64(y), X: positions.At(z, y, x)}))
			})
			optest.Check(t, device, src, transforms.MapCoordinates{X: positions, Edge: volume.Mirror}, want, optest.Tolerance{Oracle: 1e-5})
		}
	})
}
