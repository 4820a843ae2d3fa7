package deconv

import (
	"slices"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// oracleCase is a result of testdata/generate/deconv.py.
type oracleCase struct {
	Name, Method, Border                                      string
	Image, Want                                               optest.Array
	PSFs                                                      []optest.Array
	Cells                                                     [3]int
	Spacing                                                   [3]float64
	Iterations                                                int
	FromData, IgnoreZeros                                     bool
	Tolerance, Background, Floor, TV, Saturation, Alpha, Beta float64
}

func (c oracleCase) op() compute.Op {
	o := RichardsonLucy{
		Iterations: c.Iterations, Tolerance: c.Tolerance, Background: c.Background, Floor: c.Floor, TV: c.TV,
		Saturation: c.Saturation, IgnoreZeros: c.IgnoreZeros, Alpha: c.Alpha, Beta: c.Beta,
	}
	for _, psf := range c.PSFs {
		o.PSFs, o.Grid = append(o.PSFs, psf.Image.(*image)), engine.ShapeOf(c.Cells)
	}
	if len(o.PSFs) == 1 {
		o.PSF, o.PSFs, o.Grid = o.PSFs[0], nil, volume.Shape{}
	}
	for o.Border.String() != c.Border {
		o.Border++
	}
	if c.Method == "wiener" {
		return Wiener{PSF: o.PSF, Alpha: c.Alpha, Border: o.Border}
	}
	for o.Method.String() != c.Method {
		o.Method++
	}
	if c.FromData {
		o.Start = FromData
	}
	return o
}

func (c oracleCase) input() *volume.Volume[uint16] {
	src := c.Image.Image.(*volume.Volume[uint16])
	src.Spacing = volume.Vec{Z: c.Spacing[0], Y: c.Spacing[1], X: c.Spacing[2]}
	return src
}

func oracle(t *testing.T, name string) oracleCase {
	cases := optest.Load[oracleCase](t, "deconv")
	return cases[slices.IndexFunc(cases, func(c oracleCase) bool { return c.Name == name })]
}

func TestSolversMatchFloat64(t *testing.T) {
	for _, c := range optest.Load[oracleCase](t, "deconv") {
		each := eachDevice
		if c.Image.Info().Shape.Z == 1 || len(c.PSFs) > 1 || c.Method == "wiener" {
			each = eachAnyShape
		}
		t.Run(c.Name, func(t *testing.T) {
			if len(c.PSFs) > 1 || c.Method == "wiener" {
				notShort(t)
			}
			each(t, func(t *testing.T, device *compute.Device) {
				optest.Equal(t, c.Name, optest.Run[float32](t, device, c.input(), c.op()), c.Want.Image, 1e-4)
			})
		})
	}
}

// TestKernels reaches every kernel and every step.
func TestKernels(t *testing.T) {
	data := optest.Random[float32](t, 1, volume.Shape{Z: 1, Y: 3, X: 5})
	psf := optest.Random[float32](t, 2, volume.Shape{Z: 1, Y: 2, X: 3})
	ops := map[string]compute.Op{
		"biggs":       RichardsonLucy{PSF: psf, Method: BiggsAndrews, Iterations: 3, TV: 0.01, Tolerance: 1e-3, IgnoreZeros: true},
		"butterworth": RichardsonLucy{PSF: psf, Method: WienerButterworth, Iterations: 2},
		"varying":     RichardsonLucy{PSFs: []*image{psf, psf}, Grid: volume.Shape{Z: 1, Y: 1, X: 2}, Iterations: 3},
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if device.Info().Kind != compute.Simulator {
			optest.Long(t) // the oracle's cases reach the same kernels
		}
		for name, op := range ops {
			want := optest.Run[float32](t, optest.Device(t, optest.Go), data, op)
			optest.Equal(t, name, optest.Run[float32](t, device, data, op), want, 1e-4)
		}
	})
}

func TestZeroFieldsMeanTheStatedDefaults(t *testing.T) {
	device, src, psf := optest.Device(t, optest.Go), optest.Line[float32](9, 1, 4, 30, 2, 0, 7), optest.Line[float32](0.2, 0.5, 0.3)
	for _, pair := range [][2]compute.Op{
		{RichardsonLucy{PSF: psf}, RichardsonLucy{PSF: psf, Method: HeavyBall, Border: Bertero, Start: Flat, Iterations: 30}},
		{Wiener{PSF: psf}, Wiener{PSF: psf, Border: Mirror, Alpha: 0.001}},
	} {
		got, want := optest.Run[float32](t, device, src, pair[0]), optest.Run[float32](t, device, src, pair[1])
		if !slices.Equal(got.Data, want.Data) {
			t.Errorf("%T: got %v, want %v", pair[0], got.Data, want.Data)
		}
	}
}
