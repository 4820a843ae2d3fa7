package measure

import (
	"cmp"
	"context"
	"math"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// Summary describes the finite samples of a volume.
type Summary struct {
	// Count is the number of finite samples, and NonFinite that of NaNs and infinities.
	Count, NonFinite int64
	// Min, Max and Mean are NaN if Count is 0.
	Min, Max, Sum, Mean float64
	_                   [0]func()
}

// Summarize reads src once.
func Summarize(ctx context.Context, device *compute.Device, src volume.Reader) (Summary, error) {
	return ofOne(ctx, device, src, func(job *engine.Job, in *engine.Stage) (Summary, error) {
		s, err := reduce.Summarize(job, in)
		if err != nil {
			return Summary{}, err
		}
		if s.Count == 0 {
			s.Min, s.Max = math.NaN(), math.NaN()
		}
		return Summary{Count: s.Count, NonFinite: s.NonFinite, Min: s.Min, Max: s.Max, Sum: s.Sum, Mean: s.Mean()}, nil
	})
}

// Variance returns the mean squared distance of the finite samples from their mean, as
// numpy.var does, or NaN if there are none. It reads src twice.
func Variance(ctx context.Context, device *compute.Device, src volume.Reader) (float64, error) {
	return ofOne(ctx, device, src, func(job *engine.Job, in *engine.Stage) (float64, error) {
		if err := job.Hold(in); err != nil {
			return 0, err
		}
		s, err := reduce.Summarize(job, in)
		if err != nil || s.Count == 0 {
			return math.NaN(), err
		}
		squares, err := reduce.Products(job, in, in, s.Mean(), s.Mean())
		if err == nil && squares.Count < s.Count {
			return math.Inf(1), nil // squares overflowed, and were left out
		}
		return squares.Mean(), err
	})
}

// Percentiles returns the q-th percentile of the finite samples for each q from 0 to 100,
// or NaNs if there are none. The results are exact: like numpy.percentile, it interpolates
// linearly between the two nearest samples in sorted order. It reads 16-bit samples twice
// and 32-bit ones three times, and more often for more than three percentiles.
func Percentiles(ctx context.Context, device *compute.Device, src volume.Reader, q ...float64) ([]float64, error) {
	return ofOne(ctx, device, src, func(job *engine.Job, in *engine.Stage) ([]float64, error) {
		if err := job.Hold(in); err != nil {
			return nil, err
		}
		return reduce.Percentiles(job, in, q...)
	})
}

// Otsu returns the threshold that best splits the finite samples in two classes, or NaN if
// there are none. The brighter class is the samples above it. As in scikit-image, integers
// are counted one value to a bin, and floats in 256 bins; so are integers that span more
// than 65536 values.
func Otsu(ctx context.Context, device *compute.Device, src volume.Reader) (float64, error) {
	return ofOne(ctx, device, src, func(job *engine.Job, in *engine.Stage) (float64, error) {
		if err := job.Hold(in); err != nil {
			return 0, err
		}
		return reduce.Otsu(job, in)
	})
}

// HistogramOptions are settings for [Histogram]. Nil means the defaults.
type HistogramOptions struct {
	// Bins is 256 by default, and at most 2²⁰.
	Bins int
	// Min and Max are the outer edges. If both are 0 they are the least and the greatest
	// finite sample, which takes another pass. Equal ones move apart by 1.
	Min, Max float64
	_        [0]func()
}

// Histogram counts the samples in bins of equal width, exactly as numpy.histogram does in
// float64. Bin i holds those from edges[i] up to edges[i+1], which only the last includes.
func Histogram(ctx context.Context, device *compute.Device, src volume.Reader, options *HistogramOptions) (counts []int64, edges []float64, err error) {
	const mostBins = 1 << 20
	o := *cmp.Or(options, &HistogramOptions{})
	if o.Bins < 0 || o.Bins > mostBins {
		return nil, nil, engine.Invalidf("a histogram has 1 to %d bins, not %d", mostBins, o.Bins)
	}
	counts, err = ofOne(ctx, device, src, func(job *engine.Job, in *engine.Stage) ([]int64, error) {
		if o.Min == 0 && o.Max == 0 {
			if err := job.Hold(in); err != nil {
				return nil, err
			}
			s, err := reduce.Summarize(job, in)
			if err != nil {
				return nil, err
			}
			if s.Count > 0 {
				o.Min, o.Max = s.Min, s.Max
			}
		}
		if o.Min == o.Max {
			o.Min, o.Max = o.Min-0.5, o.Max+0.5
		}
		if span := o.Max - o.Min; !(span > 0) || math.IsInf(span, 0) {
			return nil, engine.Invalidf("a histogram cannot run from %v to %v", o.Min, o.Max)
		}
		edges = reduce.Edges(o.Min, o.Max, cmp.Or(o.Bins, 256))
		return reduce.Histogram(job, in, edges)
	})
	if err != nil {
		return nil, nil, err
	}
	return counts, edges, nil
}
