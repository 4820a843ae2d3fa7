package transforms_test

import (
	"math"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

const beadAngle, beadPixel, beadStep = 31.5, 0.104, 0.4

// beads is the image of some beads at a place over the coverslip, in micrometres. Each
// is a Gaussian that is longest along the detection axis, the sheet's normal.
func beads(height, across, along float64) float32 {
	const lateral, axial = 0.3 / 2.355, 0.8 / 2.355
	sin, cos := math.Sincos(beadAngle * math.Pi / 180)
	sum := 0.0
	for _, bead := range [][3]float64{{1.31, 0.71, 5.03}, {2.17, 0.93, 8.29}, {1.62, 0.82, 11.4}, {1.9, 0.6, 13.55}} {
		dz, dv, dx := height-bead[0], across-bead[1], along-bead[2]
		inSheet, normal := dx*cos+dz*sin, dx*sin-dz*cos
		sum += math.Exp(-(inSheet*inSheet+dv*dv)/(2*lateral*lateral) - normal*normal/(2*axial*axial))
	}
	return float32(sum)
}

// relativeError is ‖got − want‖ / ‖want‖.
func relativeError(got, want []float32) float64 {
	var gap, norm float64
	for i, w := range want {
		gap, norm = gap+math.Pow(float64(got[i]-w), 2), norm+float64(w*w)
	}
	return math.Sqrt(gap / norm)
}

func TestDeskewRecoversBeads(t *testing.T) {
	sin, cos := math.Sincos(beadAngle * math.Pi / 180)
	raw := imageOf(volume.Shape{Z: 36, Y: 16, X: 64}, func(k, v, u int) float32 {
		return beads(float64(u)*beadPixel*sin, float64(v)*beadPixel, float64(k)*beadStep+float64(u)*beadPixel*cos)
	})
	raw.Spacing = volume.Vec{Z: beadStep, Y: beadPixel, X: beadPixel}
	swap := transforms.Permute{Y: volume.X, X: volume.Y}
	each(t, func(t *testing.T, device *compute.Device) {
		for name, op := range map[string]compute.Op{
			"along x":           transforms.Deskew{Angle: beadAngle, Axis: volume.X, Coverslip: true},
			"along y, reversed": compute.Chain(transforms.Flip{Axes: volume.Z}, swap, transforms.Deskew{Angle: beadAngle, Reverse: true, Coverslip: true}, swap),
		} {
			got := optest.Run[float32](t, device, raw, op)
			want := imageOf(got.Shape, func(z, y, x int) float32 {
				return beads(float64(z)*got.Spacing.Z, float64(y)*got.Spacing.Y, float64(x)*got.Spacing.X)
			})
			e := relativeError(got.Data, want.Data)
			if t.Logf("%s: the error is %.1f%%", name, 100*e); e > 0.07 {
				t.Fail()
			}
		}
	})
}

func TestDeskewAtARightAngleInterpolatesBetweenFrames(t *testing.T) {
	raw := &volume.Volume[float32]{Shape: volume.Shape{Z: 2, Y: 1, X: 2}, Data: []float32{0, 10, 4, 30}}
	want := &volume.Volume[float32]{Shape: volume.Shape{Z: 2, Y: 1, X: 3}, Data: []float32{0, 2, 4, 10, 20, 30}}
	optest.Check(t, goDevice(t), raw, transforms.Deskew{Angle: 90, Step: 2, PixelSize: 1, Axis: volume.X, Coverslip: true}, want, exact)
}
