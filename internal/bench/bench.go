// Package bench times the benchmark rows through the public API, and checks each
// result against the Go twin.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Row is one benchmark.
type Row struct {
	Name    string
	Shape   volume.Shape
	In, Out volume.Type
	// Op returns the operation for an input of the given shape.
	Op func(shape volume.Shape) (compute.Op, error)
	// Number stands in for Op where the result is one number.
	Number func(ctx context.Context, device *compute.Device, src volume.Reader) (float64, error)
	// Tolerance is relative to the largest value; 0 means exact.
	Tolerance float64
	// Verify, if set, returns the relative error of got, for operations whose twin
	// would be slow even on a small box of the result.
	Verify func(ctx context.Context, src, got check.Image) (float64, error)
}

// standard is the shape of most rows.
var standard = volume.Shape{Z: 128, Y: 1024, X: 1024}

// fixed serves rows whose operation does not depend on the shape.
func fixed(op compute.Op) func(volume.Shape) (compute.Op, error) {
	return func(volume.Shape) (compute.Op, error) { return op, nil }
}

// Rows lists every row.
func Rows() []Row {
	return slices.Concat(
		filterRows(),
		pointwiseRows(),
		awkwardRows(),
		denoiseRows(),
		fftRows(),
		transformsRows(),
		networkRows(),
		deconvRows(),
	)
}

// Result is a row's median times in milliseconds.
type Result struct {
	Name string `json:"name"`
	// Resident is from device array to device array, Host from host volume to a new
	// host volume, and Copy a copy of the input on the device.
	Resident float64 `json:"resident_ms"`
	Host     float64 `json:"host_ms"`
	Copy     float64 `json:"copy_ms"`
	// Error is the largest difference from the Go twin, relative to the largest value.
	Error float64 `json:"error"`
}

// Run measures the row on its own shape, or on another that is not zero. A wrong
// result is an error.
func (r Row) Run(ctx context.Context, device *compute.Device, shape volume.Shape) (Result, error) {
	result := Result{Name: r.Name}
	shape = cmp.Or(shape, r.Shape)
	src, err := check.Random(1, volume.Info{Shape: shape, Type: r.In})
	if err != nil {
		return result, err
	}
	if r.Number != nil {
		return r.runNumber(ctx, device, src)
	}
	op, err := r.Op(shape)
	if err != nil {
		return result, err
	}
	var got check.Image
	if result.Copy, _, err = Resident(ctx, device, src, compute.Chain(), r.In); err != nil {
		return result, err
	}
	if result.Resident, got, err = Resident(ctx, device, src, op, r.Out); err != nil {
		return result, err
	}
	if result.Error, err = r.verify(ctx, src, op, got); err != nil {
		return result, err
	}
	info := got.Info()
	// Dropping each result lets the next reuse its memory, as in a loop over stacks.
	result.Host, err = median(func() { got = nil; runtime.GC() }, func() (err error) {
		if got, err = check.New(info); err != nil {
			return err
		}
		return device.RunTo(ctx, got, src, op, nil)
	})
	if err != nil {
		return result, err
	}
	hostError, err := r.verify(ctx, src, op, got)
	result.Error = max(result.Error, hostError)
	return result, err
}

// Resident returns the median time of op between two device arrays, in
// milliseconds, and its result as type out.
func Resident(ctx context.Context, device *compute.Device, src volume.Reader, op compute.Op, out volume.Type) (float64, check.Image, error) {
	plan, err := device.Plan(ctx, src, op)
	if err != nil {
		return 0, nil, err
	}
	plan.Output.Type = out
	var arrays [2]*engine.Array
	for i, info := range []volume.Info{src.Info(), plan.Output} {
		if arrays[i], err = (*engine.Device)(device).NewArray(ctx, info); err != nil {
			return 0, nil, err
		}
		defer arrays[i].Close()
	}
	if err := device.RunTo(ctx, arrays[0], src, compute.Chain(), nil); err != nil {
		return 0, nil, err
	}
	ms, err := median(func() {}, func() error { return device.RunTo(ctx, arrays[1], arrays[0], op, nil) })
	if err != nil {
		return 0, nil, err
	}
	got, err := check.Run(ctx, device, arrays[1], compute.Chain(), 0)
	return ms, got, err
}

// median times work after a run to warm it up: seven times, and more if it is quick.
func median(before func(), work func() error) (float64, error) {
	const leastRuns, mostRuns, enough = 7, 51, 50 * time.Millisecond
	var times []time.Duration
	var total time.Duration
	for run := 0; run <= leastRuns || total < enough && run <= mostRuns; run++ {
		before()
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		if run > 0 {
			times = append(times, time.Since(start))
			total += times[run-1]
		}
	}
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds()) / 1000, nil
}

func (r Row) verify(ctx context.Context, src check.Image, op compute.Op, got check.Image) (relative float64, err error) {
	if r.Verify != nil {
		relative, err = r.Verify(ctx, src, got)
	} else {
		relative, err = AgainstTwin(ctx, src, op, got)
	}
	return relative, cmp.Or(err, r.judge(relative))
}

func (r Row) judge(relative float64) error {
	if !(relative <= r.Tolerance) {
		return fmt.Errorf("wrong result: the error is %.3g of the largest value, and the tolerance %g", relative, r.Tolerance)
	}
	return nil
}
