package volume

import (
	"context"
	"fmt"
	"unsafe"
)

// Volume is an image in host memory. A *Volume is a [Reader] and a [Writer].
type Volume[T Sample] struct {
	Shape Shape
	// Spacing is the voxel size in micrometres, 0 along an axis where it is unknown.
	Spacing Vec
	// Data holds Shape.Len() samples, X fastest.
	Data []T
	_    [0]func()
}

// New returns a volume of zeros.
func New[T Sample](shape Shape) (*Volume[T], error) {
	v := &Volume[T]{Shape: shape}
	if err := v.Info().Validate(); err != nil {
		return nil, err
	}
	if v.Info().Bytes() > maxHostBytes {
		return nil, fmt.Errorf("%w: shape %v is too large for memory", ErrInvalid, shape)
	}
	v.Data = make([]T, shape.Len())
	return v, nil
}

// maxHostBytes is below the size at which make panics.
const maxHostBytes = 1 << 46

// Of returns a volume that shares data.
func Of[T Sample](shape Shape, data []T) (*Volume[T], error) {
	v := &Volume[T]{Shape: shape, Data: data}
	if err := v.validate(); err != nil {
		return nil, err
	}
	return v, nil
}

// Read copies all of r, whose sample type must be T, into a new volume. To convert the
// samples too, give compute.Run an empty compute.Chain.
func Read[T Sample](ctx context.Context, r Reader) (*Volume[T], error) {
	if r == nil {
		return nil, fmt.Errorf("%w: nil reader", ErrInvalid)
	}
	info := r.Info()
	if info.Type != TypeOf[T]() {
		return nil, fmt.Errorf("%w: the samples are %v, not %v", ErrInvalid, info.Type, TypeOf[T]())
	}
	v, err := New[T](info.Shape)
	if err != nil {
		return nil, err
	}
	v.Spacing = info.Spacing
	if err := r.ReadBox(ctx, info.Shape.Box(), v.Bytes()); err != nil {
		return nil, err
	}
	return v, nil
}

// Info describes the volume. That of a nil volume is zero, and so invalid.
func (v *Volume[T]) Info() Info {
	if v == nil {
		return Info{}
	}
	return Info{Shape: v.Shape, Type: TypeOf[T](), Spacing: v.Spacing}
}

// At returns the sample at (z, y, x). Like a slice, it panics outside the volume.
func (v *Volume[T]) At(z, y, x int) T { return v.row(z, y)[x] }

// Set stores the sample at (z, y, x). Like a slice, it panics outside the volume.
func (v *Volume[T]) Set(z, y, x int, sample T) { v.row(z, y)[x] = sample }

func (v *Volume[T]) row(z, y int) []T {
	width, area := v.Shape.X, v.Shape.Y*v.Shape.X
	plane := v.Data[z*area:][:area:area]
	return plane[y*width:][:width]
}

// Bytes returns Data as bytes, without copying it.
func (v *Volume[T]) Bytes() []byte {
	if v == nil {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v.Data))), len(v.Data)*TypeOf[T]().Size())
}

// ReadBox implements [Reader].
func (v *Volume[T]) ReadBox(_ context.Context, box Box, dst []byte) error {
	return v.eachRun(box, dst, func(own, packed []byte) { copy(packed, own) })
}

// WriteBox implements [Writer].
func (v *Volume[T]) WriteBox(_ context.Context, box Box, src []byte) error {
	return v.eachRun(box, src, func(own, packed []byte) { copy(own, packed) })
}

func (v *Volume[T]) validate() error {
	if err := v.Info().Validate(); err != nil {
		return err
	}
	if len(v.Data) != v.Shape.Len() {
		return fmt.Errorf("%w: shape %v needs %d samples, not %d", ErrInvalid, v.Shape, v.Shape.Len(), len(v.Data))
	}
	return nil
}

// eachRun pairs each contiguous run of box with its place in packed.
func (v *Volume[T]) eachRun(box Box, packed []byte, move func(own, packed []byte)) error {
	if err := v.validate(); err != nil {
		return err
	}
	info := v.Info()
	if err := info.CheckBox(box, packed); err != nil {
		return err
	}
	shape, size, own := box.Shape(), info.Type.Size(), v.Bytes()
	rowsPerRun := 1
	if shape.X == v.Shape.X {
		rowsPerRun = shape.Y
	}
	run := rowsPerRun * shape.X * size
	for z := box.Min.Z; z < box.Max.Z; z++ {
		for y := box.Min.Y; y < box.Max.Y; y += rowsPerRun {
			at := ((z*v.Shape.Y+y)*v.Shape.X + box.Min.X) * size
			move(own[at:at+run], packed[:run])
			packed = packed[run:]
		}
	}
	return nil
}
