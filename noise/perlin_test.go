package noise

import (
	"math"
	"slices"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// directPerlin is the definition in float64: a weighted sum over a cell's corners.
func directPerlin(p Perlin, table [256]uint8, at [3]int) float32 {
	var sum, total float64
	for octave := range p.Octaves {
		amplitude := math.Pow(p.Persistence, float64(octave))
		total += amplitude
		for k := range 8 {
			weight, hash := amplitude, table[octave]
			var offset [3]float64
			for axis, cell := range engine.VecAxes(p.Cell) {
				position := math.Ldexp(float64(at[axis])/cell, octave)
				point := int(position) + k>>axis&1
				offset[axis] = position - float64(point)
				d := 1 - math.Abs(offset[axis])
				weight *= 6*math.Pow(d, 5) - 15*math.Pow(d, 4) + 10*d*d*d
				hash = table[hash+uint8(point)]
			}
			for axis, g := range gradients[hash%16] {
				sum += weight * float64(g) * offset[axis]
			}
		}
	}
	return float32(sum / total)
}

func TestKernelsPerlinMatchesItsFormula(t *testing.T) {
	p := Perlin{Cell: volume.Vec{Z: 2.5, Y: 7, X: 11.3}, Octaves: 3, Persistence: 0.6, Seed: 5}
	l, err := p.lattice()
	if err != nil {
		t.Fatal(err)
	}
	for i, v := range slices.Sorted(slices.Values(l.table[:])) {
		if int(v) != i {
			t.Fatalf("the table is no permutation: %v", l.table)
		}
	}
	shapes := []volume.Shape{{Z: 4, Y: 9, X: 13}, {Z: 1, Y: 3, X: 3100}}
	if testing.Short() {
		shapes = shapes[:1]
	}
	for _, shape := range shapes {
		want := optest.Filled[float32](shape, 0)
		for i := range want.Data {
			want.Data[i] = directPerlin(p, l.table, [3]int{i / shape.X / shape.Y, i / shape.X % shape.Y, i % shape.X})
		}
		blank := compute.Blank{Shape: shape}
		twin := optest.Run[float32](t, optest.Device(t, optest.Go), blank, p)
		optest.Equal(t, "the formula", twin, want, 1e-5)
		optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
			optest.Check(t, device, blank, p, twin, optest.Tolerance{})
		})
	}
}

func TestPerlinIsZeroOnTheLatticeOnly(t *testing.T) {
	shape := volume.Shape{Z: 7, Y: 11, X: 1001}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		p := Perlin{Cell: volume.Vec{Z: 3, Y: 5, X: 10}, Octaves: 2}
		out := optest.Run[float32](t, device, compute.Blank{Shape: shape}, p)
		for i, v := range out.Data {
			if x, y, z := i%shape.X, i/shape.X%shape.Y, i/shape.X/shape.Y; z%3 == 0 && y%5 == 0 && x%10 == 0 && v != 0 {
				t.Fatalf("(%d,%d,%d) is %v", z, y, x, v)
			}
		}
		if least, most := slices.Min(out.Data), slices.Max(out.Data); least > -0.4 || least < -1.04 || most < 0.4 || most > 1.04 {
			t.Errorf("the values span %v to %v", least, most)
		}
		p.Seed = 1
		if slices.Equal(out.Data, optest.Run[float32](t, device, compute.Blank{Shape: shape}, p).Data) {
			t.Error("the seed changes nothing")
		}
	})
}

func TestPerlinRefusesBadFields(t *testing.T) {
	device, blank := optest.Device(t, optest.Go), compute.Blank{Shape: volume.Cube(2)}
	optest.Refused(t, device, blank, Perlin{Octaves: 17}, "octaves")
	optest.Refused(t, device, blank, Perlin{Persistence: math.NaN()}, "persistence")
	optest.Refused(t, device, blank, Perlin{Cell: volume.Vec{Y: 0.5}}, "along y")
}
