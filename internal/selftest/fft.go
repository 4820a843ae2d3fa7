package selftest

import (
	"context"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/fft"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

func fftCases() []Case {
	weighs := func(name string, in volume.Type, op compute.Op) Case {
		return Case{Name: name, Shape: odd, In: in, Op: op, Tolerance: 1e-5}
	}
	kernel := func(weights ...float32) *volume.Volume[float32] {
		return &volume.Volume[float32]{Shape: volume.Shape{Z: 2, Y: 1, X: 3}, Data: weights}
	}
	a, b := kernel(1, 2, -3, 4, 0, 6), kernel(2, -1, 0, 3, 5, 1)
	varying := filter.ConvolveVarying{Kernels: []*volume.Volume[float32]{a, b}, Grid: volume.Shape{Y: 2}}
	adjoint := varying
	adjoint.Adjoint = true
	return []Case{
		weighs("fft", volume.Complex64, fft.Forward{}),
		weighs("inverse real fft", volume.Complex64, fft.RealInverse{}),
		weighs("spectrum", volume.Int16, fft.Spectrum{}),
		{Name: "long inverse fft", Shape: volume.Shape{Z: 1, Y: 2, X: 1 << 14}, In: volume.Complex64, Op: fft.Inverse{Axes: volume.X}, Tolerance: 1e-5},
		{Name: "fft shift", Shape: odd, In: volume.Uint8, Op: fft.Shift{}},
		weighs("convolve by fft", volume.Float32, filter.Convolve{Kernel: a, Method: filter.FFT}),
		weighs("varying convolution", volume.Float32, varying),
		weighs("adjoint of varying convolution", volume.Float32, adjoint),
		weighs("match template", volume.Float32, filter.MatchTemplate{Template: a, Method: filter.Direct}),
		{Name: "phase correlation", Shape: odd, In: volume.Uint8, Compute: findShift, Tolerance: 1e-4},
	}
}

// findShift returns the offset between an image and a rolled copy, and its score.
func findShift(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error) {
	rolled, err := compute.Run[uint8](ctx, device, src, fft.Shift{Axes: volume.Z | volume.Y})
	if err != nil {
		return nil, err
	}
	match, err := fft.PhaseCorrelate(ctx, device, src, rolled, &fft.PhaseOptions{Periodic: true})
	offset := engine.VecAxes(match.Offset)
	return &volume.Volume[float64]{Shape: volume.Shape{Z: 1, Y: 1, X: 4}, Data: append(offset[:], match.Score)}, err
}
