package stats

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
)

// Distribution is one of this package's distributions. Their parameters have no
// defaults: a width of 0 is an error.
type Distribution interface{ check() error }

// scalar is a distribution of one variable with a built-in formula.
type scalar interface {
	Distribution
	terms() terms
}

// Parameters stay within what float32 holds, with room for their products.
const leastParameter, mostParameter = 1e-30, 1e30

func inRange(name string, v, least, most float64) error {
	if v >= least && v <= most {
		return nil
	}
	return engine.Invalidf("%s is %v, and must be between %v and %v", name, v, least, most)
}

func finite(name string, v float64) error   { return inRange(name, v, -mostParameter, mostParameter) }
func positive(name string, v float64) error { return inRange(name, v, leastParameter, mostParameter) }

func checked(d Distribution) (err error) {
	defer func() {
		if recover() != nil { // a nil pointer to a distribution, or nil itself
			err = engine.Invalidf("the distribution is nil")
		}
	}()
	return d.check()
}

func lgamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}

var logRootTwoPi = math.Log(2*math.Pi) / 2

// Uniform is the continuous uniform distribution. Its variates are below Max.
type Uniform struct {
	Min, Max float64
	_        [0]func()
}

func (u Uniform) check() error {
	if !(float32(u.Min) < float32(u.Max)) {
		return engine.Invalidf("Uniform.Min, %v, must be below Max, %v, in float32", u.Min, u.Max)
	}
	return cmp.Or(finite("Uniform.Min", u.Min), finite("Uniform.Max", u.Max))
}

func (u Uniform) terms() terms {
	return terms{form: uniformForm, base: -math.Log(u.Max - u.Min), a: u.Min, b: u.Max}
}

// Normal is the Gaussian distribution.
type Normal struct {
	Mean, Sigma float64
	_           [0]func()
}

func (n Normal) check() error {
	return cmp.Or(finite("Normal.Mean", n.Mean), positive("Normal.Sigma", n.Sigma))
}

func (n Normal) terms() terms {
	return terms{form: normalForm, base: -logRootTwoPi - math.Log(n.Sigma), centre: n.Mean, a: 1 / n.Sigma}
}

// LogNormal is the distribution whose logarithm is normal, with mean Mu and
// standard deviation Sigma.
type LogNormal struct {
	Mu, Sigma float64
	_         [0]func()
}

func (l LogNormal) check() error {
	return cmp.Or(finite("LogNormal.Mu", l.Mu), positive("LogNormal.Sigma", l.Sigma))
}

func (l LogNormal) terms() terms {
	t := terms{form: logNormalForm, base: -logRootTwoPi - math.Log(l.Sigma), a: 1 / l.Sigma, b: l.Mu}
	if median := math.Exp(l.Mu); median > leastParameter && median < mostParameter {
		t.centre = median
	}
	return t
}

// StudentT is Student's t distribution with Nu degrees of freedom, stretched by
// Sigma and moved to Mu.
type StudentT struct {
	Nu, Mu, Sigma float64
	_             [0]func()
}

func (s StudentT) check() error {
	return cmp.Or(positive("StudentT.Nu", s.Nu), finite("StudentT.Mu", s.Mu), positive("StudentT.Sigma", s.Sigma),
		positive("StudentT.Sigma·√Nu", s.Sigma*math.Sqrt(s.Nu)))
}

func (s StudentT) terms() terms {
	h := s.Nu / 2
	// This is log Γ(h+½) - log Γ(h) - ½·log h, whose terms cancel for a large h.
	gain := -1 / (8 * h)
	if h < 1e4 {
		gain = lgamma(h+0.5) - lgamma(h) - math.Log(h)/2
	}
	return terms{form: studentForm, base: gain - logRootTwoPi - math.Log(s.Sigma), centre: s.Mu, a: 1 / (s.Sigma * math.Sqrt(s.Nu)), b: h + 0.5}
}

// Gamma is the gamma distribution, with mean Shape·Scale.
type Gamma struct {
	Shape, Scale float64
	_            [0]func()
}

func (g Gamma) check() error {
	return cmp.Or(positive("Gamma.Shape", g.Shape), positive("Gamma.Scale", g.Scale), positive("Gamma's mean", g.Shape*g.Scale))
}

func (g Gamma) terms() terms {
	k := g.Shape - 1
	if k <= 0 {
		return terms{form: gammaForm, base: -lgamma(g.Shape) - g.Shape*math.Log(g.Scale), a: k, b: 1 / g.Scale}
	}
	return terms{form: peakedGammaForm, base: -beyondStirling(k) - math.Log(g.Scale), centre: k * g.Scale, a: k}
}

// Beta is the beta distribution on [0, 1], with mean Alpha/(Alpha+Beta).
type Beta struct {
	Alpha, Beta float64
	_           [0]func()
}

func (b Beta) check() error {
	const most = 1e9 // beyond it, the log of the beta function cancels even in float64
	return cmp.Or(inRange("Beta.Alpha", b.Alpha, leastParameter, most), inRange("Beta.Beta", b.Beta, leastParameter, most))
}

func (b Beta) terms() terms {
	j, k := b.Alpha-1, b.Beta-1
	if min(j, k) <= 0 {
		return terms{form: betaForm, base: lgamma(b.Alpha+b.Beta) - lgamma(b.Alpha) - lgamma(b.Beta), a: j, b: k}
	}
	n := j + k
	base := math.Log1p(n) + beyondStirling(n) - beyondStirling(j) - beyondStirling(k)
	return terms{form: peakedBetaForm, base: base, centre: j / n, a: j, b: k, c: k / n}
}

// Poisson is the distribution of counts with a given mean, which may be 0. Its
// density is a probability, and 0 off the whole numbers.
type Poisson struct {
	Mean float64
	_    [0]func()
}

func (p Poisson) check() error { return inRange("Poisson.Mean", p.Mean, 0, mostParameter) }
func (p Poisson) terms() terms { return terms{form: poissonForm, centre: p.Mean} }

// Binomial is the distribution of the successes in N trials, each with probability
// P. Its density is a probability, and 0 off the whole numbers.
type Binomial struct {
	N int
	P float64
	_ [0]func()
}

func (b Binomial) check() error {
	return cmp.Or(inRange("Binomial.N", float64(b.N), 0, 1<<53), inRange("Binomial.P", b.P, 0, 1))
}

func (b Binomial) terms() terms {
	n := float64(b.N)
	return terms{form: binomialForm, base: beyondStirling(n), centre: n * b.P,
		a: n, b: n * (1 - b.P), c: scaled(n, math.Log1p(-b.P)), d: scaled(n, math.Log(b.P))}
}
