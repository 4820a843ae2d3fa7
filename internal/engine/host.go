package engine

import (
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/voxcl/voxcl/volume"
)

// NewVolume returns a host volume with undefined samples, for a caller that will
// write them all.
func NewVolume[T volume.Sample](info volume.Info) (*volume.Volume[T], error) {
	info.Type = volume.TypeOf[T]()
	// Go cannot recover from an allocation that the system refuses.
	if total := hostMemory(); runtime.GOOS == "linux" && info.Bytes() > total {
		return nil, fmt.Errorf("%w: a %v volume of %v takes %s, and the host has %s",
			ErrOutOfMemory, info.Shape, info.Type, FormatBytes(info.Bytes()), FormatBytes(total))
	}
	return &volume.Volume[T]{Shape: info.Shape, Spacing: info.Spacing, Data: FromBytes[T](uncleared(int(info.Bytes())))}, nil
}

// uncleared allocates memory without zeroing it, which one thread would do more
// slowly than a GPU fills it. strings.Builder is the only allocator in the
// standard library that skips that; no string is left to see the bytes change.
func uncleared(bytes int) []byte {
	const hugePage = 2 << 20
	if bytes < 2*hugePage {
		return AsBytes(make([]uint64, (bytes+7)/8))[:bytes]
	}
	var builder strings.Builder
	builder.Grow(bytes)
	builder.WriteByte(0)
	memory := unsafe.Slice(unsafe.StringData(builder.String()), bytes)
	adviseHugePages(memory)
	return memory
}

// AsBytes views samples as bytes.
func AsBytes[T volume.Sample](samples []T) []byte {
	var sample T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(samples))), len(samples)*int(unsafe.Sizeof(sample)))
}

// FromBytes views suitably aligned bytes as samples.
func FromBytes[T volume.Sample](bytes []byte) []T {
	var sample T
	count := len(bytes) / int(unsafe.Sizeof(sample))
	if count == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), count)
}

// endpoint is what a Reader and a Writer have in common.
type endpoint interface{ Info() volume.Info }

// hostVolume gives the fields of a [volume.Volume] of any type, and nil for
// anything else.
func hostVolume(end endpoint) (samples []byte, spacing *volume.Vec) {
	switch v := end.(type) {
	case *volume.Volume[int8]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[uint8]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[int16]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[uint16]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[int32]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[uint32]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[int64]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[uint64]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[float32]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[float64]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[complex64]:
		return v.Bytes(), &v.Spacing
	case *volume.Volume[complex128]:
		return v.Bytes(), &v.Spacing
	}
	return nil, nil
}

// Describe returns the Info of a source or destination, after checking it.
func Describe(end endpoint) (volume.Info, error) {
	if end == nil {
		return volume.Info{}, Invalidf("the volume is nil")
	}
	info := end.Info()
	if info == (volume.Info{}) {
		return info, Invalidf("the volume is nil or empty")
	}
	if err := info.Validate(); err != nil {
		return info, err
	}
	if samples, spacing := hostVolume(end); spacing != nil && int64(len(samples)) != info.Bytes() {
		return info, Invalidf("shape %v needs %d samples, not %d", info.Shape, info.Shape.Len(), len(samples)/info.Type.Size())
	}
	return info, nil
}

// sharesMemory reports whether writing to one could change the other.
func sharesMemory(a, b endpoint) bool {
	if array := arrayOf(a); array != nil {
		return array == arrayOf(b)
	}
	first, _ := hostVolume(a)
	second, _ := hostVolume(b)
	if len(first) == 0 || len(second) == 0 {
		return false
	}
	p, q := uintptr(unsafe.Pointer(&first[0])), uintptr(unsafe.Pointer(&second[0]))
	return p < q+uintptr(len(second)) && q < p+uintptr(len(first))
}
