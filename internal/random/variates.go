package random

import "math"

// Normal returns a standard normal variate.
func (s *Stream) Normal() float32 {
	radius, angle, _, _ := s.Bits()
	return normalFrom(radius, angle)
}

// normalFrom is Box and Muller's transform, on half a turn.
func normalFrom(radius, angle uint32) float32 {
	r2 := mul(-2, plainLog(positiveUnit(radius)))
	a := (unit(angle) - 0.5 + 0x1p-25) * math.Pi
	a2 := a * a
	p := mad(mad(a2, -1.0/39916800, 1.0/362880), a2, -1.0/5040)
	p = mad(mad(mad(p, a2, 1.0/120), a2, -1.0/6), a2, 1)
	return mul(r2*plainRsqrt(r2+0x1p-60), p*a)
}

// logPoisson is the log probability of k = mean + excess, in the saddle-point
// form, whose terms do not cancel.
func logPoisson(k, excess, mean float32) float32 {
	if k == 0 {
		return -mean
	}
	v, r := excess*plainRecip(k+mean), plainRecip(k)
	v2 := v * v
	deviance := mad(excess, v, mul(2*k*v*v2, oddSeries(v2)))
	if v2 >= 0.03 {
		deviance = mad(k, plainLog(k*plainRecip(mean)), -excess)
	}
	stirling := mul(r, mad(r*r, -1.0/360, 1.0/12))
	return mul(-0.5, plainLog(2*math.Pi*k)) - deviance - stirling
}

// poisson inverts the distribution for a small mean, and otherwise uses
// Hörmann's transformed rejection with squeeze.
func (s *Stream) poisson(mean float32) float32 {
	switch {
	case mean <= 0:
		return 0
	case !(mean < 0x1p60):
		return mean // the spread is below the rounding
	}
	for mean < 10 {
		u, p := s.Uniform(), plainExp(-mean)
		for k := float32(0); p > 0x1p-40; k++ {
			if u < p {
				return k
			}
			u -= p
			p = mul(p*mean, plainRecip(k+1))
		}
	}
	b := mad(2.53, mean*plainRsqrt(mean), 0.931)
	a := mad(0.02483, b, -0.059)
	squeeze, hat := 0.9277-mul(3.6224, plainRecip(b-2)), mad(1.1328, plainRecip(b-3.4), 1.1239)
	whole := floor(mean)
	part := mean - whole
	for {
		first, second, _, _ := s.Bits()
		u, v := unit(first)-0.5+0x1p-25, positiveUnit(second)
		margin := 0.5 - max(u, -u)
		r := plainRecip(margin)
		step := floor(mad(mad(2*a, r, b), u, part+0.43))
		k := whole + step
		switch {
		case margin >= 0.07 && v <= squeeze:
			return k
		case k < 0 || margin < 0.013 && v > margin:
		case plainLog(v*hat*plainRecip(mad(a*r, r, b))) <= logPoisson(k, step-part, mean):
			return k
		}
	}
}

// gamma is Marsaglia and Tsang's method.
func (s *Stream) gamma(shape float32) float32 {
	d := shape - 1.0/3
	if shape < 1 {
		d = shape + 1 - 1.0/3
	}
	c := plainRsqrt(9 * d)
	for {
		radius, angle, test, boost := s.Bits()
		t := mul(c, normalFrom(radius, angle))
		root, t2 := 1+t, t*t
		if root <= 0 {
			continue
		}
		// log(1 + t) less its first three terms, which for a large d must not cancel.
		rest := t2 * t2 * mad(mad(mad(t, 1.0/7, -1.0/6), t, 0.2), t, -0.25)
		if t2 >= 0.01 {
			rest = plainLog(root) - mul(t, mad(mad(t, 1.0/3, -0.5), t, 1))
		}
		if plainLog(positiveUnit(test)) > 3*d*rest {
			continue
		}
		value := d * (root * root * root)
		if shape < 1 {
			value *= plainExp(mul(plainLog(positiveUnit(boost)), plainRecip(shape)))
		}
		return value
	}
}
