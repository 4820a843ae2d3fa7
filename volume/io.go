package volume

import (
	"context"
	"fmt"
	"math"
)

// Bounds that keep index arithmetic from overflowing: in 32 bits along one axis
// of a kernel, and in an int for the size in bytes.
const (
	maxAxis   = 1 << 30
	maxVoxels = min(1<<50, math.MaxInt/16)
)

// Info describes a volume without its samples.
type Info struct {
	Shape Shape
	Type  Type
	// Spacing is the voxel size in micrometres, 0 along an axis where it is unknown.
	Spacing Vec
	_       [0]struct{}
}

// Bytes returns the size of all samples.
func (i Info) Bytes() int64 { return int64(i.Shape.Len()) * int64(i.Type.Size()) }

// Validate returns an error unless the type is known, the spacing is finite and
// not negative, and the shape has 1 to 2³⁰ voxels along each axis and at most
// 2⁵⁰ in all.
func (i Info) Validate() error {
	s := i.Shape
	switch {
	case !i.Type.valid():
		return fmt.Errorf("%w: unknown sample type %v", ErrInvalid, i.Type)
	case min(s.Z, s.Y, s.X) < 1:
		return fmt.Errorf("%w: shape %v has an axis shorter than 1", ErrInvalid, s)
	case max(s.Z, s.Y, s.X) > maxAxis || float64(s.Z)*float64(s.Y)*float64(s.X) > maxVoxels:
		return fmt.Errorf("%w: shape %v is too large", ErrInvalid, s)
	}
	for _, step := range []float64{i.Spacing.Z, i.Spacing.Y, i.Spacing.X} {
		if !(step >= 0) || math.IsInf(step, 0) {
			return fmt.Errorf("%w: voxel size %v is negative or not finite", ErrInvalid, i.Spacing)
		}
	}
	return nil
}

// CheckBox returns an error unless box is a non-empty part of the volume and
// samples has exactly its size. Readers and Writers start with it.
func (i Info) CheckBox(box Box, samples []byte) error {
	if box.Empty() || !box.In(i.Shape.Box()) {
		return fmt.Errorf("%w: box %v is not inside shape %v", ErrInvalid, box, i.Shape)
	}
	if want := box.Shape().Len() * i.Type.Size(); len(samples) != want {
		return fmt.Errorf("%w: box %v of %v takes %d bytes, not %d", ErrInvalid, box, i.Type, want, len(samples))
	}
	return nil
}

// A Reader is a source of samples.
type Reader interface {
	Info() Info
	// ReadBox fills dst with the samples of box, packed in Z, Y, X order, in the
	// volume's own type and the machine's byte order. It may be called from
	// several goroutines at once, and must not keep dst.
	ReadBox(ctx context.Context, box Box, dst []byte) error
}

// A Writer is a destination for samples.
type Writer interface {
	Info() Info
	// WriteBox stores src, laid out as for [Reader.ReadBox], in box. A run writes
	// every voxel once, in boxes that come in no fixed order and from several
	// goroutines at once. WriteBox must not keep src.
	WriteBox(ctx context.Context, box Box, src []byte) error
}

// Metadata describes a hyperstack, as files hold them: a volume for each time
// point and channel, all of one shape and type.
type Metadata struct {
	// Info describes each of the volumes, not all of them together.
	Info
	// Frames and Channels count the time points and channels. Readers give at
	// least 1; writers take 0 as 1.
	Frames, Channels int
	// FrameInterval is the time between frames in seconds, 0 if unknown.
	FrameInterval float64
	// ChannelNames is nil, or has a name, possibly empty, for every channel.
	ChannelNames []string
	// Provenance is free text that says how the image was made.
	Provenance string
	_          [0]func()
}
