package engine

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/volume"
)

// Arg is an argument of a kernel: a [Buffer] or [Tile], or one of the types below.
type Arg interface {
	set(kernel *cl.Kernel, index int) error
}

type (
	// Int is passed as an int.
	Int int
	// Float is passed as a float.
	Float float32
	// Value is the bytes of any scalar, vector or struct, up to about 900.
	Value []byte
	// Local is that many bytes of local memory.
	Local int
)

// Values packs a vector or a struct of numbers of one type.
func Values[T volume.Sample](values ...T) Value { return AsBytes(values) }

// Int4 passes a shape or point as an int4, with X in .x, Y in .y and Z in .z.
func Int4[P volume.Shape | volume.Point](p P) Value {
	point := volume.Point(p)
	return Values(int32(point.X), int32(point.Y), int32(point.Z), 0)
}

func (v Int) set(k *cl.Kernel, index int) error {
	if Int(int32(v)) != v {
		return Invalidf("%d does not fit a kernel's int", v)
	}
	return k.SetValue(index, Values(int32(v)))
}

func (v Float) set(k *cl.Kernel, index int) error { return k.SetValue(index, Values(float32(v))) }
func (v Value) set(k *cl.Kernel, index int) error { return k.SetValue(index, v) }
func (v Local) set(k *cl.Kernel, index int) error { return k.SetLocal(index, int(v)) }

// A nil *Buffer is passed as a null pointer.
func (b *Buffer) set(k *cl.Kernel, index int) error {
	if b == nil {
		return k.SetBuffer(index, nil)
	}
	return k.SetBuffer(index, b.device)
}

// Grid is the size of a launch, in OpenCL's order: dimension 0 first, and 0 for
// an unused one. Items is rounded up to whole groups, so kernels guard their
// range. Keep Group fixed: PoCL compiles again for each new one.
type Grid struct{ Items, Group [3]int }

// Line is a one-dimensional grid of items.
func Line(items, group int) Grid { return Grid{Items: [3]int{items}, Group: [3]int{group}} }

// Launch queues a kernel, and returns without waiting for it.
func (x *Exec) Launch(p Program, name string, grid Grid, args ...Arg) error {
	if err := x.job.ctx.Err(); err != nil {
		return err
	}
	var global, local [3]int
	for i := range global {
		local[i] = max(grid.Group[i], 1)
		global[i] = CeilDiv(max(grid.Items[i], 1), local[i]) * local[i]
	}
	if err := x.checkGroup(name, local); err != nil {
		return err
	}
	kernel, err := x.kernel(p, name)
	if err != nil {
		return err
	}
	if err := x.checkKernel(name, kernel, local, args); err != nil {
		return err
	}
	for i, arg := range args {
		if err := arg.set(kernel, i); err != nil {
			return fmt.Errorf("kernel %s, argument %d: %w", name, i, err)
		}
	}
	if err := x.enqueue(kernel, name, global, local, args); err != nil {
		return fmt.Errorf("kernel %s: %w", name, err)
	}
	return nil
}
