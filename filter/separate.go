package filter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// Separate approximates a kernel by a sum of outer products, and returns them largest
// first. Adding up their results approximates [Convolve] with the kernel. residual is the
// norm of what they leave out, relative to the kernel's own.
//
// For a 2-D kernel this is the singular value decomposition, which is the best possible.
// In 3-D it is found by alternating least squares; more terms never leave more out.
// Fewer than count come back if they already give the kernel to float32's precision.
func Separate(kernel *volume.Volume[float32], count int) (terms []ConvolveSeparable, residual float64, err error) {
	if err := spectral.CheckKernel(kernel); err != nil {
		return nil, 0, fmt.Errorf("separate: %w", err)
	}
	if count < 1 {
		return nil, 0, engine.Invalidf("a kernel cannot be separated into %d terms", count)
	}
	whole := tensor{engine.Axes(kernel.Shape), make([]float64, len(kernel.Data))}
	for i, v := range kernel.Data {
		whole.values[i] = float64(v)
	}
	if whole.norm() == 0 {
		return nil, 0, engine.Invalidf("a kernel of zeros cannot be separated")
	}
	var found []outer
	const exact = 1e-7
	for rest := whole; len(found) < count && rest.norm() > exact*whole.norm(); rest = whole.minus(found) {
		next, err := rest.leadingTerm()
		if err != nil {
			return nil, 0, err
		}
		if found = append(found, next); slices.Min(whole.size[:]) > 1 {
			found = whole.refine(found)
		}
	}
	slices.SortStableFunc(found, func(a, b outer) int { return cmp.Compare(b.norm(), a.norm()) })
	for _, term := range found {
		term.normalise()
		terms = append(terms, ConvolveSeparable{Z: term[engine.Z], Y: term[engine.Y], X: term[engine.X]})
	}
	return terms, whole.minus(found).norm() / whole.norm(), nil
}

// outer is the outer product of a line along each axis.
type outer [3][]float64

func (o outer) norm() float64 {
	return floats.Norm(o[0], 2) * floats.Norm(o[1], 2) * floats.Norm(o[2], 2)
}

// normalise makes the largest weight along Z and Y 1, so that an axis of one weight costs no pass.
func (o outer) normalise() {
	for _, line := range o[:engine.X] {
		peak := floats.Max(line)
		if least := floats.Min(line); -least > peak {
			peak = least
		}
		for i := 0; i < len(line) && peak != 0; i++ {
			line[i] /= peak
		}
		floats.Scale(peak, o[engine.X])
	}
}

// tensor is a kernel in float64.
type tensor struct {
	size   [3]int
	values []float64
}

func (t tensor) norm() float64 { return floats.Norm(t.values, 2) }

func (t tensor) eachRow(visit func(z, y int, row []float64)) {
	for i := range t.size[0] * t.size[1] {
		visit(i/t.size[1], i%t.size[1], t.values[i*t.size[2]:][:t.size[2]])
	}
}

func (t tensor) minus(terms []outer) tensor {
	rest := tensor{t.size, slices.Clone(t.values)}
	rest.eachRow(func(z, y int, row []float64) {
		for _, term := range terms {
			floats.AddScaled(row, -term[0][z]*term[1][y], term[2])
		}
	})
	return rest
}

// project weighs the tensor by a term's lines along the other two axes.
func (t tensor) project(term outer, axis int) []float64 {
	line := make([]float64, t.size[axis])
	t.eachRow(func(z, y int, row []float64) {
		switch axis {
		case engine.Z:
			line[z] += term[1][y] * floats.Dot(row, term[2])
		case engine.Y:
			line[y] += term[0][z] * floats.Dot(row, term[2])
		default:
			floats.AddScaled(line, term[0][z]*term[1][y], row)
		}
	})
	return line
}

// leadingTerm splits off Z and then Y by their leading singular vectors.
func (t tensor) leadingTerm() (term outer, err error) {
	rest := t.values
	for axis, n := range t.size[:engine.X] {
		var svd mat.SVD
		var left mat.Dense
		matrix := mat.NewDense(n, len(rest)/n, rest)
		if !svd.Factorize(matrix, mat.SVDThinU) {
			return term, errors.New("separate: the singular value decomposition did not converge")
		}
		svd.UTo(&left)
		term[axis] = mat.Col(nil, 0, &left)
		var projected mat.VecDense
		projected.MulVec(matrix.T(), left.ColView(0))
		rest = projected.RawVector().Data
	}
	term[engine.X] = rest
	return term, nil
}

// refine improves terms by alternating least squares, for as long as that pays.
func (t tensor) refine(terms []outer) []outer {
	const mostSweeps, worthwhile = 200, 1e-4
	residual := t.minus(terms).norm()
	for range mostSweeps {
		next := slices.Clone(terms)
		for axis := range t.size {
			if !t.refit(next, axis) {
				return terms
			}
		}
		after := t.minus(next).norm()
		if !(after < residual) {
			break
		}
		if terms = next; after > residual*(1-worthwhile) {
			break
		}
		residual = after
	}
	return terms
}

// refit replaces the terms' lines along one axis by the best ones, given the others. It
// fails if they are not unique.
func (t tensor) refit(terms []outer, axis int) bool {
	gram, targets := mat.NewSymDense(len(terms), nil), mat.NewDense(len(terms), t.size[axis], nil)
	p, q := (axis+1)%3, (axis+2)%3
	for i, a := range terms {
		targets.SetRow(i, t.project(a, axis))
		for j, b := range terms[:i+1] {
			gram.SetSym(i, j, floats.Dot(a[p], b[p])*floats.Dot(a[q], b[q]))
		}
	}
	var factors mat.Cholesky
	var lines mat.Dense
	if !factors.Factorize(gram) || factors.SolveTo(&lines, targets) != nil {
		return false
	}
	for i := range terms {
		terms[i][axis] = mat.Row(nil, i, &lines)
	}
	return true
}
