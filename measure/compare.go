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

// Dot returns the sum of the products of two volumes of one shape.
func Dot(ctx context.Context, device *compute.Device, a, b volume.Reader) (float64, error) {
	return ofTwo(ctx, device, a, b, func(job *engine.Job, a, b *engine.Stage) (float64, error) {
		products, err := reduce.Products(job, a, b, 0, 0)
		return products.Sum, cmp.Or(err, products.Refusal())
	})
}

// CompareOptions are settings for [Compare]. Nil means the defaults.
type CompareOptions struct {
	// Range is the span of possible values, which PSNR takes as the peak. For an integer
	// reference the default is its type's span, as in scikit-image. For floats it is the
	// reference's greatest sample minus its least, or 1 if they are equal.
	Range float64
	_     [0]func()
}

// Difference says how far an image is from a reference.
type Difference struct {
	// Largest is the greatest absolute difference, and MSE the mean of the squares.
	Largest, MSE float64
	// PSNR is 10·log10(Range²/MSE), in decibels. It is +Inf for equal images.
	PSNR float64
	// Range is the one that was used.
	Range float64
	_     [0]func()
}

// Compare measures the difference between two volumes of one shape, whose sample types
// may differ.
func Compare(ctx context.Context, device *compute.Device, reference, image volume.Reader, options *CompareOptions) (Difference, error) {
	span := cmp.Or(options, &CompareOptions{}).Range
	if err := checkSpan(span); err != nil {
		return Difference{}, err
	}
	return ofTwo(ctx, device, reference, image, func(job *engine.Job, a, b *engine.Stage) (d Difference, err error) {
		var own reduce.Summary
		if span == 0 && !a.Info.Type.IsInteger() {
			if own, err = heldSummary(job, a, "reference"); err != nil {
				return d, err
			}
		}
		squares, err := reduce.SquaredDifferences(job, a, b)
		if err = cmp.Or(err, squares.Refusal()); err != nil {
			return d, err
		}
		d = Difference{Largest: math.Sqrt(squares.Max), MSE: squares.Mean(), Range: cmp.Or(span, defaultSpan(a.Info.Type, own))}
		d.PSNR = 20*math.Log10(d.Range) - 10*math.Log10(d.MSE)
		return d, nil
	})
}

func checkSpan(span float64) error {
	if !(span >= 0) || math.IsInf(span, 0) {
		return engine.Invalidf("the range is %v, and must be positive and finite", span)
	}
	return nil
}

func defaultSpan(t volume.Type, reference reduce.Summary) float64 {
	if t.IsInteger() {
		return math.Ldexp(1, 8*t.Size()) - 1
	}
	return cmp.Or(reference.Max-reference.Min, 1)
}
