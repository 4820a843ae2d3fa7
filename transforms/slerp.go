package transforms

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Slerp returns the matrix a fraction t of the way between two rotations, turning at a
// steady rate along the shorter arc. Their offsets are interpolated linearly. It is an
// error if either matrix scales, shears or mirrors.
func Slerp(from, to Matrix, t float64) (Matrix, error) {
	if math.IsNaN(t) || math.IsInf(t, 0) {
		return Matrix{}, engine.Invalidf("the fraction %v is not finite", t)
	}
	for _, m := range []Matrix{from, to} {
		if _, err := m.Inverse(); err != nil {
			return Matrix{}, err
		}
		var gram mat.Dense
		gram.Mul(m.linear().T(), m.linear())
		if !mat.EqualApprox(&gram, Identity().linear(), 1e-6) || mat.Det(m.linear()) < 0 {
			return Matrix{}, engine.Invalidf("the matrix %v is not a rotation", m)
		}
	}
	var turn mat.Dense
	turn.Mul(to.linear(), from.linear().T())
	result := from
	if axis, degrees := axisAndAngle(matrixOf(&turn)); degrees != 0 {
		result = from.Then(Rotation(axis, t*degrees))
	}
	for i := range result {
		result[i][3] = (1-t)*from[i][3] + t*to[i][3]
	}
	return result, nil
}

func (m Matrix) linear() mat.Matrix { return m.dense().Slice(0, 3, 0, 3) }

// axisAndAngle undoes [Rotation], with an angle from 0 to 180°.
func axisAndAngle(m Matrix) (axis volume.Vec, degrees float64) {
	// With q the rotation's quaternion, this is 4·q·qᵀ. Every row is a multiple of q, and
	// the one with the largest diagonal element is the most accurate.
	var products [4][4]float64
	trace, best := m[0][0]+m[1][1]+m[2][2], 0
	products[0][0] = 1 + trace
	for i := range 3 {
		next, last := (i+1)%3, (i+2)%3
		products[0][i+1] = m[last][next] - m[next][last]
		products[i+1] = [4]float64{products[0][i+1], m[i][0] + m[0][i], m[i][1] + m[1][i], m[i][2] + m[2][i]}
		if products[i+1][i+1] += 1 - trace; products[i+1][i+1] > products[best][best] {
			best = i + 1
		}
	}
	q := products[best]
	sign := math.Copysign(1, q[0])
	half := math.Atan2(math.Hypot(q[1], math.Hypot(q[2], q[3])), sign*q[0])
	return volume.Vec{Z: sign * q[1], Y: sign * q[2], X: sign * q[3]}, half * 360 / math.Pi
}
