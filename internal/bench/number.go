package bench

import (
	"context"
	"math"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// runNumber is [Row.Run] for a row whose result is one number.
func (r Row) runNumber(ctx context.Context, device *compute.Device, src volume.Reader) (result Result, err error) {
	result.Name = r.Name
	twin, err := compute.Open("go", nil)
	if err != nil {
		return result, err
	}
	defer twin.Close()
	want, err := r.Number(ctx, twin, src)
	if err != nil {
		return result, err
	}
	timed := func(from volume.Reader) (float64, error) {
		return median(func() {}, func() error {
			got, err := r.Number(ctx, device, from)
			result.Error = max(result.Error, math.Abs(got/want-1))
			return err
		})
	}
	if result.Copy, _, err = Resident(ctx, device, src, compute.Chain(), r.In); err != nil {
		return result, err
	}
	array, err := (*engine.Device)(device).NewArray(ctx, src.Info())
	if err != nil {
		return result, err
	}
	defer array.Close()
	if err := device.RunTo(ctx, array, src, compute.Chain(), nil); err != nil {
		return result, err
	}
	if result.Resident, err = timed(array); err != nil {
		return result, err
	}
	if result.Host, err = timed(src); err != nil {
		return result, err
	}
	return result, r.judge(result.Error)
}
