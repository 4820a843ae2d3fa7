package stats

import "math"

// form chooses a formula of density.cl.
type form int

const (
	normalForm form = iota
	logNormalForm
	studentForm
	gammaForm
	peakedGammaForm
	betaForm
	peakedBetaForm
	poissonForm
	binomialForm
	uniformForm
)

// terms is all of a scalar log density that does not depend on the point. What a to
// d mean shows in the formulas.
type terms struct {
	form                     form
	base, centre, a, b, c, d float64
}

// spread is r - 1 - log r for r = x/centre.
func spread(gap, x, centre float64) float64 {
	u := gap / centre
	switch {
	case math.IsInf(u, 0):
		return u
	case math.Abs(u) < 1e-4:
		return u * u * (1.0/2 - u*(1.0/3-u/4))
	case u > -0.5:
		return u - math.Log1p(u)
	}
	return u - math.Log(x) + math.Log(centre)
}

// beyondStirling is log k! - k·log k + k.
func beyondStirling(k float64) float64 {
	if k < 12 {
		return lgamma(k+1) - scaled(k, math.Log(k)) + k
	}
	r2 := 1 / (k * k)
	return math.Log(k)/2 + logRootTwoPi + (1.0/12-r2*(1.0/360-r2*(1.0/1260-r2/1680)))/k
}

// scaled takes 0·∞ as 0.
func scaled(factor, logarithm float64) float64 {
	if factor == 0 {
		return 0
	}
	return factor * logarithm
}

func (t *terms) logDensity(x float64) float64 {
	gap := x - t.centre
	z := gap * t.a
	switch {
	case math.IsNaN(x):
		return x
	case math.IsInf(x, 0):
	case t.form == normalForm:
		return t.base - z*z/2
	case t.form == studentForm && math.Abs(z) < 1e9:
		return t.base - t.b*math.Log1p(z*z)
	case t.form == studentForm:
		return t.base - 2*t.b*(math.Log(math.Abs(gap))+math.Log(t.a))
	case t.form == uniformForm && x >= t.a && x <= t.b:
		return t.base
	case x < 0:
	case t.form == logNormalForm && x > 0:
		logX := math.Log(x)
		z = t.a * (logX - t.b)
		return t.base - logX - z*z/2
	case t.form == gammaForm:
		return t.base + scaled(t.a, math.Log(x)) - t.b*x
	case t.form == peakedGammaForm:
		return t.base - t.a*spread(gap, x, t.centre)
	case t.form == betaForm && x <= 1:
		return t.base + scaled(t.a, math.Log(x)) + scaled(t.b, math.Log1p(-x))
	case t.form == peakedBetaForm && x <= 1:
		return t.base - t.a*spread(gap, x, t.centre) - t.b*spread(-gap, 1-x, t.c)
	case x != math.Floor(x):
	case t.form == poissonForm && x == 0:
		return -t.centre
	case t.form == poissonForm:
		return -x*spread(-gap, t.centre, x) - beyondStirling(x)
	case t.form != binomialForm || x > t.a:
	case x == 0:
		return t.c
	case x == t.a:
		return t.d
	default:
		return t.base - x*spread(-gap, t.centre, x) - beyondStirling(x) - (t.a-x)*spread(gap, t.b, t.a-x) - beyondStirling(t.a-x)
	}
	return math.Inf(-1)
}
