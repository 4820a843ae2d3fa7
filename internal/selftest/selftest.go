// Package selftest runs every operation on a device and compares it with its Go
// twin, so that a user can trust a driver that the project never saw.
package selftest

import (
	"context"
	"fmt"
	"slices"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Case is one operation on seeded noise.
type Case struct {
	Name  string
	Shape volume.Shape
	// In is the input's type, and Out the output's, or 0 for the operation's own.
	In, Out volume.Type
	Op      compute.Op
	// Compute stands in for Op where the work is not an image-to-image operation.
	Compute func(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error)
	// Tolerance is relative to the largest value; 0 means exact.
	Tolerance float64
}

// odd is no multiple of any vector or group size, and larger than most.
var odd = volume.Shape{Z: 11, Y: 37, X: 141}

// Cases lists every case.
func Cases() []Case {
	return slices.Concat(
		conversionCases(),
		exprCases(),
		noiseCases(),
		statsCases(),
		filterCases(),
		fftCases(),
		transformsCases(),
		networkCases(),
		deconvCases(),
		enhanceCases(),
		denoiseCases(),
		measureCases(),
	)
}

func conversionCases() []Case {
	return []Case{
		{Name: "convert int32 to uint16", Shape: odd, In: volume.Int32, Out: volume.Uint16, Op: compute.Chain()},
		{Name: "convert uint16 to float32", Shape: odd, In: volume.Uint16, Out: volume.Float32, Op: compute.Chain()},
	}
}

// Run returns the case's difference from the Go twin, relative to the largest
// value, and an error if that exceeds the tolerance. The Go back end itself is
// compared with its own result in tiles.
func (c Case) Run(ctx context.Context, device *compute.Device) (float64, error) {
	src, err := check.Random(1, volume.Info{Shape: c.Shape, Type: c.In})
	if err != nil {
		return 0, err
	}
	twin, err := compute.Open("go", nil)
	if err != nil {
		return 0, err
	}
	defer twin.Close()
	want, err := c.result(ctx, twin, src)
	if err != nil {
		return 0, fmt.Errorf("in Go: %w", err)
	}
	if device.Info().Kind == compute.Go && c.Compute == nil {
		shape := want.Info().Shape
		ctx = engine.WithMaxTile(ctx, volume.Shape{Z: shape.Z, Y: engine.CeilDiv(shape.Y, 2), X: shape.X})
	}
	got, err := c.result(ctx, device, src)
	if err != nil {
		return 0, err
	}
	difference := check.Compare(want.Info().Type, got.Bytes(), want.Bytes())
	if !(difference.Relative() <= c.Tolerance) {
		return difference.Relative(), fmt.Errorf("wrong result: %v", difference)
	}
	return difference.Relative(), nil
}

func (c Case) result(ctx context.Context, device *compute.Device, src volume.Reader) (check.Image, error) {
	if c.Compute != nil {
		return c.Compute(ctx, device, src)
	}
	return check.Run(ctx, device, src, c.Op, c.Out)
}
