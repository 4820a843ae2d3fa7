package compute_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

// rowPattern is a volume of bytes whose rows each hold one value. As a Writer it
// checks that it is given them.
type rowPattern struct {
	shape volume.Shape
	value func(z, y int) byte
}

func (p rowPattern) Info() volume.Info { return volume.Info{Shape: p.shape, Type: volume.Uint8} }

func (p rowPattern) ReadBox(_ context.Context, box volume.Box, dst []byte) error {
	size := box.Shape()
	for i := range size.Z * size.Y {
		row := dst[i*size.X:][:size.X]
		row[0] = p.value(box.Min.Z+i/size.Y, box.Min.Y+i%size.Y)
		for filled := 1; filled < len(row); {
			filled += copy(row[filled:], row[:filled])
		}
	}
	return nil
}

func (p rowPattern) WriteBox(ctx context.Context, box volume.Box, src []byte) error {
	want := make([]byte, len(src))
	if err := p.ReadBox(ctx, box, want); err != nil || !bytes.Equal(src, want) {
		return fmt.Errorf("box %v is wrong", box)
	}
	return nil
}

func TestThreeBillionVoxelsAreKeptAndZeroed(t *testing.T) {
	optest.Long(t)
	shape := volume.Shape{Z: 731, Y: 2050, X: 2051}
	numbered := rowPattern{shape, func(z, y int) byte { return byte((z*shape.Y+y)%251 + 1) }}
	zeros := func(shape volume.Shape) rowPattern { return rowPattern{shape, func(_, _ int) byte { return 0 }} }
	optest.EachFresh(t, func(c *engine.Config) { c.Budget = 5 << 30 }, func(t *testing.T, device *compute.Device) {
		array, err := compute.Upload[uint8](t.Context(), device, numbered)
		if err != nil {
			t.Fatal(err)
		}
		defer array.Close()
		if err := device.RunTo(t.Context(), numbered, array, compute.Chain(), nil); err != nil {
			t.Fatal(err)
		}
		if err := device.RunTo(t.Context(), array, zeros(volume.Cube(1)), transforms.Pad{Shape: shape}, nil); err != nil {
			t.Fatal(err)
		}
		if err := device.RunTo(t.Context(), zeros(shape), array, compute.Chain(), nil); err != nil {
			t.Errorf("after zeroing: %v", err)
		}
	})
}
