package compute

import (
	"context"

	"github.com/voxcl/voxcl/volume"
)

// Blank is a float32 volume of zeros that takes no memory. It is the input for
// operations that make an image from nothing but a shape, such as noise.Perlin.
type Blank struct {
	Shape volume.Shape
	// Spacing is the voxel size in micrometres, 0 along an axis where it is unknown.
	Spacing volume.Vec
	_       [0]func()
}

// Info describes the volume.
func (b Blank) Info() volume.Info {
	return volume.Info{Shape: b.Shape, Type: volume.Float32, Spacing: b.Spacing}
}

// ReadBox implements [volume.Reader].
func (b Blank) ReadBox(_ context.Context, box volume.Box, dst []byte) error {
	if err := b.Info().CheckBox(box, dst); err != nil {
		return err
	}
	clear(dst)
	return nil
}
