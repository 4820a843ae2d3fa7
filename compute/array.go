package compute

import (
	"context"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

type handle = engine.Handle

// Array is a volume in a device's memory. It is a [volume.Reader] and a
// [volume.Writer], and runs on its own device use it without a transfer. It counts
// against the device's budget until it is closed. Runs may read it concurrently,
// but one that writes it must have it alone.
type Array[T volume.Sample] struct{ handle }

// NewArray allocates an array whose contents are undefined until it is written.
func NewArray[T volume.Sample](ctx context.Context, device *Device, shape volume.Shape) (*Array[T], error) {
	array, err := device.engine().NewArray(ctx, volume.Info{Shape: shape, Type: volume.TypeOf[T]()})
	if err != nil {
		return nil, err
	}
	return &Array[T]{engine.HandleOf(array)}, nil
}

// Upload copies src into a new array, converting it to T.
func Upload[T volume.Sample](ctx context.Context, device *Device, src volume.Reader) (*Array[T], error) {
	info, err := engine.Describe(src)
	if err != nil {
		return nil, err
	}
	array, err := NewArray[T](ctx, device, info.Shape)
	if err != nil {
		return nil, err
	}
	if err := device.RunTo(ctx, array, src, Chain(), nil); err != nil {
		array.Close()
		return nil, err
	}
	return array, nil
}

func (a *Array[T]) target() *engine.Array {
	if a == nil {
		return nil
	}
	return engine.Unwrap(a.handle)
}

func (a *Array[T]) argument() argument {
	return argument{array: a.target(), isArray: true, typ: volume.TypeOf[T]()}
}

// Download copies the array into a new host volume.
func (a *Array[T]) Download(ctx context.Context) (*volume.Volume[T], error) {
	return Run[T](ctx, (*Device)(a.target().Device()), a, Chain())
}

// Info describes the array.
func (a *Array[T]) Info() volume.Info { return a.target().Info() }

// ReadBox implements [volume.Reader].
func (a *Array[T]) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	return a.target().ReadBox(ctx, box, dst)
}

// WriteBox implements [volume.Writer].
func (a *Array[T]) WriteBox(ctx context.Context, box volume.Box, src []byte) error {
	return a.target().WriteBox(ctx, box, src)
}

// Close frees the array once no run uses it. It may be repeated.
func (a *Array[T]) Close() error {
	a.target().Close()
	return nil
}
