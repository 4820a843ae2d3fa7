package selftest

import (
	"context"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

// numbers presents measurements as an image.
func numbers[T int64 | float64](values ...T) check.Image {
	return &volume.Volume[T]{Shape: volume.Shape{Z: 1, Y: 1, X: len(values)}, Data: values}
}

func measureCases() []Case {
	of := func(name string, tolerance float64, f func(context.Context, *compute.Device, volume.Reader) (check.Image, error)) Case {
		return Case{Name: name, Shape: odd, In: volume.Float32, Compute: f, Tolerance: tolerance}
	}
	other := func() (check.Image, error) { return check.Random(2, volume.Info{Shape: odd, Type: volume.Float32}) }
	return []Case{
		of("range and mean", 1e-12, func(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error) {
			s, err := measure.Summarize(ctx, device, src)
			return numbers(s.Min, s.Max, s.Mean), err
		}),
		of("variance", 1e-12, func(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error) {
			variance, err := measure.Variance(ctx, device, src)
			return numbers(variance), err
		}),
		of("histogram", 0, func(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error) {
			counts, _, err := measure.Histogram(ctx, device, src, nil)
			return numbers(counts...), err
		}),
		of("percentiles", 0, func(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error) {
			values, err := measure.Percentiles(ctx, device, src, 1, 50, 99.8)
			return numbers(values...), err
		}),
		of("differences", 1e-12, func(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error) {
			image, err := other()
			if err != nil {
				return nil, err
			}
			d, err := measure.Compare(ctx, device, src, image, nil)
			return numbers(d.Largest, d.MSE), err
		}),
		of("ssim", 1e-5, func(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error) {
			image, err := other()
			if err != nil {
				return nil, err
			}
			score, err := measure.SSIM(ctx, device, src, image, &measure.SSIMOptions{Range: 10})
			return numbers(score), err
		}),
		{Name: "max projection", Shape: odd, In: volume.Uint16, Op: measure.Project{}},
		{Name: "mean projection along x", Shape: odd, In: volume.Float32, Op: measure.Project{Statistic: measure.Mean, Axis: volume.X}, Tolerance: 1e-6},
		{Name: "integral image", Shape: odd, In: volume.Uint16, Op: measure.Integral{}},
	}
}
