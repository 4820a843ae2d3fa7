package stats

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/voxcl/voxcl/internal/engine"
)

// MultiNormal is the normal distribution of up to 256 variables.
type MultiNormal struct {
	Mean []float64
	// Covariance is a symmetric, positive definite matrix, row after row.
	Covariance []float64
	_          [0]func()
}

const mostVariables = 256

// multiNormalLike is a MultiNormal or a pointer to one.
type multiNormalLike interface{ multiNormal() MultiNormal }

func (m MultiNormal) multiNormal() MultiNormal { return m }

func (m MultiNormal) check() error {
	n := len(m.Mean)
	if n < 1 || n > mostVariables || len(m.Covariance) != n*n {
		return engine.Invalidf("MultiNormal has %d means and %d covariances; it needs 1 to %d, and the square of that", n, len(m.Covariance), mostVariables)
	}
	for i, v := range m.Covariance {
		row, column := i/n, i%n
		if err := cmp.Or(finite("a mean", m.Mean[row]), finite("a covariance", v)); err != nil {
			return err
		}
		// A matrix that was computed in float32 is symmetric only to its rounding.
		if math.Abs(v-m.Covariance[column*n+row]) > 1e-6*math.Sqrt(math.Abs(m.Covariance[row*n+row]*m.Covariance[column*n+column])) {
			return engine.Invalidf("MultiNormal.Covariance is not symmetric at row %d, column %d", row, column)
		}
	}
	return nil
}

// appendTerms adds density.cl's Terms to a table.
func (m MultiNormal) appendTerms(table []float64, doubles bool) ([]float64, bool) {
	n := len(m.Mean)
	var factor mat.Cholesky
	if !factor.Factorize(mat.NewSymDense(n, m.Covariance)) {
		return nil, false
	}
	var whiten mat.TriDense
	factor.LTo(&whiten)
	if !lapack64.Trtri(whiten.RawTriangular()) {
		return nil, false
	}
	table = append(append(table, -float64(n)*logRootTwoPi-factor.LogDet()/2), m.Mean...)
	for _, mean := range m.Mean {
		table = append(table, rest(mean, doubles))
	}
	for row := range n {
		for column := range row + 1 {
			table = append(table, whiten.At(row, column)/math.Sqrt2)
		}
	}
	return table, true
}

func multiNormalFamily(distributions []Distribution, doubles bool) (family, error) {
	normals, err := all[multiNormalLike](distributions)
	if err != nil {
		return family{}, err
	}
	n := len(normals[0].multiNormal().Mean)
	f := family{variables: n, multiNormal: true}
	for k, like := range normals {
		m, ok := like.multiNormal(), false
		if len(m.Mean) != n {
			return f, engine.Invalidf("distribution %d has %d variables, and the first has %d", k, len(m.Mean), n)
		}
		if f.table, ok = m.appendTerms(f.table, doubles); !ok {
			return f, engine.Invalidf("the covariance of distribution %d is not positive definite", k)
		}
	}
	table, size := f.table, len(f.table)/len(normals)
	f.logs = func(out []float64, k int, points [][]float64) {
		terms := table[k*size:]
		means, whiten := terms[1:], terms[1+2*n:]
		var buffer [engine.RunLength]float64
		white := buffer[:len(out)]
		for i := range out {
			out[i] = terms[0]
		}
		for row := range n {
			clear(white)
			for axis, weight := range whiten[row*(row+1)/2:][:row+1] {
				mean := means[axis]
				for i, v := range points[axis][:len(white)] {
					white[i] += weight * (v - mean)
				}
			}
			for i, w := range white {
				out[i] -= w * w
			}
		}
	}
	return f, nil
}
