package transforms_test

import (
	"math"
	"testing"

	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

func TestMatrixMapsPositions(t *testing.T) {
	z, y, x := vec(1, 0, 0), vec(0, 1, 0), vec(0, 0, 1)
	move, double := transforms.Translation(vec(1, 2, 3)), transforms.Scaling(volume.Iso(2))
	for name, c := range map[string]struct {
		matrix   transforms.Matrix
		from, to volume.Vec
	}{
		"identity":        {transforms.Identity(), vec(4, 5, 6), vec(4, 5, 6)},
		"move then scale": {move.Then(double), x, vec(2, 4, 8)},
		"scale then move": {double.Then(move), x, vec(1, 2, 5)},
		"about z":         {transforms.Rotation(z, 90), y, x},
		"about y":         {transforms.Rotation(vec(0, 7, 0), 450), x, z},
		"about x":         {transforms.Rotation(x, -270), z, y},
		"half a turn":     {transforms.Rotation(x, 180), vec(1, 2, 3), vec(-1, -2, 3)},
		"quaternion":      {transforms.Quaternion(3, volume.Iso(3)), vec(1, 2, 3), vec(3, 1, 2)},
	} {
		if got := c.matrix.Apply(c.from); got != c.to {
			t.Errorf("%s maps %v to %v, not %v", name, c.from, got, c.to)
		}
	}
}

func TestQuaternionAgreesWithAxisAndAngle(t *testing.T) {
	sin, cos := math.Sincos(0.4)
	turn := transforms.Rotation(vec(2, -3, 6), 0.8*180/math.Pi)
	quaternion := transforms.Quaternion(7*cos, volume.Vec{Z: 2 * sin, Y: -3 * sin, X: 6 * sin})
	if a, b := turn.Apply(vec(5, 1, -4)), quaternion.Apply(vec(5, 1, -4)); !near(a, b, 1e-13) {
		t.Errorf("%v and %v differ", a, b)
	}
}

func TestInverseUndoesAMatrix(t *testing.T) {
	m := transforms.Matrix{{2, 0.5, 0, 1e6}, {-1, 3, 0.25, 7}, {0, 4, 0.01, -9}}
	inverse, err := m.Inverse()
	if p := vec(3, -8, 21); err != nil || !near(inverse.Apply(m.Apply(p)), p, 1e-8) {
		t.Errorf("the inverse is %v: %v", inverse, err)
	}
}
