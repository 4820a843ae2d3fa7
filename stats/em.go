package stats

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/voxcl/voxcl/internal/engine"
)

// intensities is a histogram whose neighbouring bins are pooled where that loses
// little, which makes an iteration cheap.
type intensities struct {
	pools         []pool
	leastVariance float64
}

// pool has a share of the voxels, with their mean and variance.
type pool struct{ share, mean, variance float64 }

// add merges in another pool, without the cancellation of summed squares.
func (p *pool) add(q pool) {
	if q.share == 0 {
		return
	}
	p.share += q.share
	part, gap := q.share/p.share, q.mean-p.mean
	p.mean += part * gap
	p.variance += part * (q.variance - p.variance + (1-part)*gap*gap)
}

func newIntensities(counts []int64, low, width float64) intensities {
	const fineness = 512 // a pool has at most this fraction of the voxels and of the range
	var total float64
	for _, count := range counts {
		total += float64(count)
	}
	h, start := intensities{leastVariance: width * width / 12}, 0
	for i, count := range counts {
		if count == 0 {
			continue
		}
		bin, last := pool{share: float64(count) / total, mean: low + (float64(i)+0.5)*width}, len(h.pools)-1
		if last >= 0 && i-start < len(counts)/fineness && h.pools[last].share+bin.share < 1.0/fineness {
			h.pools[last].add(bin)
		} else {
			h.pools, start = append(h.pools, bin), i
		}
	}
	return h
}

func (h intensities) fit(ctx context.Context, count int) (Mixture, error) {
	best := Mixture{LogLikelihood: math.Inf(-1)}
	if len(h.pools) < count {
		return best, engine.Invalidf("the samples have %d distinct levels, too few for %d classes", len(h.pools), count)
	}
	// Equal shares suit classes of like size, and equal widths a few bright objects.
	var byShare, byWidth []float64
	below, low, high := 0.0, h.pools[0].mean, h.pools[len(h.pools)-1].mean
	for _, p := range h.pools {
		byShare, byWidth = append(byShare, below), append(byWidth, (p.mean-low)/(high-low))
		below += p.share
	}
	for _, positions := range [][]float64{byShare, byWidth} {
		if mixture := h.improve(ctx, h.split(positions, count)); mixture.LogLikelihood > best.LogLikelihood {
			best = mixture
		}
	}
	if best.Components == nil {
		return best, cmp.Or(ctx.Err(), engine.Invalidf("the samples do not support %d classes", count))
	}
	slices.SortFunc(best.Components, func(a, b Component) int { return cmp.Compare(a.Mean, b.Mean) })
	for i, brighter := range best.Components[1:] {
		best.Thresholds = append(best.Thresholds, crossing(best.Components[i], brighter))
	}
	return best, ctx.Err()
}

// split shares out the pools by their positions in [0, 1], at least one to a class.
func (h intensities) split(positions []float64, count int) []pool {
	classes, class := make([]pool, count), -1
	for i, p := range h.pools {
		if class+1 < count && (positions[i]*float64(count) >= float64(class+1) || len(h.pools)-i < count-class) {
			class++
		}
		classes[class].add(p)
	}
	return classes
}

// improve iterates until the likelihood stops rising. If a class dies out, the
// likelihood is NaN.
func (h intensities) improve(ctx context.Context, classes []pool) Mixture {
	const mostIterations, enough = 2000, 1e-10
	m := Mixture{Components: make([]Component, len(classes)), LogLikelihood: math.Inf(-1)}
	logs, peaks := make([]float64, len(classes)), make([]float64, len(classes))
	for i := 0; i < mostIterations && ctx.Err() == nil; i++ {
		for k, class := range classes {
			if class.share == 0 {
				return Mixture{LogLikelihood: math.NaN()}
			}
			m.Components[k] = Component{Weight: class.share, Mean: class.mean, Sigma: math.Sqrt(max(class.variance, h.leastVariance))}
			peaks[k] = m.Components[k].logDensity(class.mean)
		}
		clear(classes)
		previous := m.LogLikelihood
		m.LogLikelihood = 0
		for _, p := range h.pools {
			for k, c := range m.Components {
				logs[k] = peaks[k] - ((p.mean-c.Mean)*(p.mean-c.Mean)+p.variance)/(2*c.Sigma*c.Sigma)
			}
			all := floats.LogSumExp(logs)
			m.LogLikelihood += p.share * all
			for k, own := range logs {
				classes[k].add(pool{p.share * math.Exp(own-all), p.mean, p.variance})
			}
		}
		if !(m.LogLikelihood-previous > enough) {
			break
		}
	}
	return m
}

// crossing bisects for the intensity at which the brighter component takes over. If
// one is the likelier all the way between the means, it is the other's mean.
func crossing(darker, brighter Component) float64 {
	low, high := darker.Mean, brighter.Mean
	for range 60 {
		if middle := (low + high) / 2; brighter.logDensity(middle) > darker.logDensity(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}
