package transforms

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Matrix maps a position p, the column (z, y, x, 1), to m·p. Its rows give z, y and
// x, and its last column is the offset.
//
// [Affine] uses a matrix from output to input: it says where each output voxel is
// read, as in SciPy. So the picture moves the opposite way to the positions. To move
// the picture by a matrix, give Affine its [Matrix.Inverse].
type Matrix [3][4]float64

// Identity returns the matrix that leaves positions as they are.
func Identity() Matrix { return Scaling(volume.Iso(1)) }

// Translation returns the matrix that adds by to a position.
func Translation(by volume.Vec) Matrix {
	return Matrix{{1, 0, 0, by.Z}, {0, 1, 0, by.Y}, {0, 0, 1, by.X}}
}

// Scaling returns the matrix that multiplies a position by a factor for each axis.
func Scaling(factor volume.Vec) Matrix {
	return Matrix{{factor.Z, 0, 0, 0}, {0, factor.Y, 0, 0}, {0, 0, factor.X, 0}}
}

// Rotation returns the matrix that turns positions about an axis through the
// origin. A positive angle about z takes y towards x, about y takes x towards z,
// and about x takes z towards y. Quarter turns about these three are exact.
//
// The axis may have any length but 0, which gives a matrix of NaN.
func Rotation(axis volume.Vec, degrees float64) Matrix {
	length := math.Hypot(axis.Z, math.Hypot(axis.Y, axis.X))
	u := [3]float64{axis.Z / length, axis.Y / length, axis.X / length}
	sin, cos := sincos(degrees)
	var m Matrix
	for i := range u {
		next, last := (i+1)%3, (i+2)%3
		m[i][i] = u[i]*u[i] + cos*(1-u[i]*u[i])
		m[i][next] = u[i]*u[next]*(1-cos) - sin*u[last]
		m[i][last] = u[i]*u[last]*(1-cos) + sin*u[next]
	}
	return m
}

// sincos is exact at multiples of 90°.
func sincos(degrees float64) (sin, cos float64) {
	degrees = math.Mod(degrees, 360)
	quarters := math.Round(degrees / 90)
	sin, cos = math.Sincos((degrees - 90*quarters) * (math.Pi / 180))
	for range int(quarters) & 3 {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// Quaternion returns the rotation of the quaternion with real part w and vector
// part v: for cos(θ/2) and sin(θ/2)·axis, that is [Rotation] by θ. It may have any
// length but 0, which gives a matrix of NaN.
func Quaternion(w float64, v volume.Vec) Matrix {
	// gonum's first, second and third axes are z, y and x here.
	q := quat.Number{Real: w, Imag: v.Z, Jmag: v.Y, Kmag: v.X}
	turn := r3.Rotation(quat.Scale(1/quat.Abs(q), q)).Mat()
	var m Matrix
	for i := range m {
		m[i] = [4]float64{turn.At(i, 0), turn.At(i, 1), turn.At(i, 2)}
	}
	return m
}

// Apply returns the position that m maps p to.
func (m Matrix) Apply(p volume.Vec) volume.Vec {
	var q [3]float64
	for i, row := range m {
		q[i] = row[0]*p.Z + row[1]*p.Y + row[2]*p.X + row[3]
	}
	return engine.VecOf(q)
}

// Then returns the matrix that maps a position by m, and the result by next.
func (m Matrix) Then(next Matrix) Matrix {
	var product mat.Dense
	product.Mul(next.dense(), m.dense())
	return matrixOf(&product)
}

// Inverse returns the matrix that undoes m. It is an error if m is singular or not
// finite.
func (m Matrix) Inverse() (Matrix, error) {
	for _, row := range m {
		for _, v := range row {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return Matrix{}, engine.Invalidf("the matrix %v is not finite", m)
			}
		}
	}
	// Rounding leaves a singular matrix with a condition number of about 1e16.
	const worstCondition = 1e13
	var linear mat.Dense
	if square := m.linear(); !(mat.Cond(square, 1) < worstCondition) || linear.Inverse(square) != nil {
		return Matrix{}, engine.Invalidf("the matrix %v is singular", m)
	}
	return Translation(volume.Vec{Z: -m[0][3], Y: -m[1][3], X: -m[2][3]}).Then(matrixOf(&linear)), nil
}

func (m Matrix) dense() *mat.Dense {
	d := mat.NewDense(4, 4, nil)
	for i, row := range m {
		d.SetRow(i, row[:])
	}
	d.Set(3, 3, 1)
	return d
}

// matrixOf takes three rows of three or four columns.
func matrixOf(d *mat.Dense) (m Matrix) {
	for i := range m {
		copy(m[i][:], d.RawRowView(i))
	}
	return m
}

// stepLengths returns the length of each column, for voxels of the given size.
func (m Matrix) stepLengths(spacing volume.Vec) volume.Vec {
	var lengths [3]float64
	for column := range lengths {
		for row, size := range engine.VecAxes(spacing) {
			if m[row][column] != 0 && size == 0 {
				lengths[column] = 0
				break
			}
			lengths[column] = math.Hypot(lengths[column], m[row][column]*size)
		}
	}
	return engine.VecOf(lengths)
}
