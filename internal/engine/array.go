package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/voxcl/voxcl/volume"
)

// Array is a volume in device memory, in as many buffers as it takes.
type Array struct {
	device *Device
	parts  []Tile
	origin origin
	// writing lets one queue at a time write. OpenCL leaves a buffer undefined if two
	// change it at once, even in different places.
	writing sync.Mutex

	mu     sync.Mutex
	info   volume.Info
	users  int
	closed bool
}

// Handle lets a public type that embeds it be recognised as an array, without
// exporting anything.
type Handle struct{ target *Array }

// HandleOf wraps an array.
func HandleOf(a *Array) Handle { return Handle{a} }

// Unwrap undoes [HandleOf].
func Unwrap(h Handle) *Array { return h.target }

func (h Handle) array() *Array { return h.target }
func (a *Array) array() *Array { return a }

func arrayOf(end endpoint) *Array {
	if resident, ok := end.(interface{ array() *Array }); ok {
		return resident.array()
	}
	return nil
}

// ownArray returns end if it is an array on this device, and otherwise nil.
func (d *Device) ownArray(end endpoint) *Array {
	if array := arrayOf(end); array != nil && array.device == d {
		return array
	}
	return nil
}

// IsResident reports whether a stage reads an array that lies on this device in
// one buffer. All of it is then a tile at no cost, where a part takes a copy.
func (d *Device) IsResident(stage *Stage) bool {
	array := d.ownArray(stage.source)
	if array == nil {
		return false
	}
	array.mu.Lock()
	defer array.mu.Unlock()
	return len(array.parts) == 1
}

// isLocal reports whether the device can use end's memory directly.
func (d *Device) isLocal(end endpoint) bool {
	samples, _ := hostVolume(end)
	return d.ownArray(end) != nil || d.traits.Go && samples != nil
}

// view returns end's own memory for box, if the device can use it as a tile.
func (d *Device) view(end endpoint, box volume.Box) *Buffer {
	var parts []Tile
	if array := d.ownArray(end); array != nil {
		parts = array.parts
	} else if samples, _ := hostVolume(end); d.traits.Go && samples != nil {
		info := end.Info()
		parts = []Tile{{&Buffer{bytes: info.Bytes(), host: samples}, info.Shape.Box(), info.Type}}
	}
	for _, part := range parts {
		if part.Box == box {
			return part.Buffer
		}
		if d.traits.Go && box.In(part.Box) && part.isRun(box.Shape()) {
			bytes := SizeOf(box, part.Type)
			return &Buffer{bytes: bytes, host: part.host[offsetOf(part.rect(box.Min), 0, 0):][:bytes:bytes]}
		}
	}
	return nil
}

// NewArray allocates an array with undefined contents.
func (d *Device) NewArray(ctx context.Context, info volume.Info) (*Array, error) {
	if err := info.Validate(); err != nil {
		return nil, err
	}
	a := &Array{device: d, info: info, origin: newOrigin()}
	err := d.Do(ctx, func(*Job) error {
		if err := d.memory.reserve(ctx, info.Bytes()); err != nil {
			return err
		}
		d.memory.settle(info.Bytes(), info.Bytes())
		parts := partsOf(info, min(d.memory.maxAllocation/int64(info.Type.Size()), MaxTileSamples))
		for i := range parts.count() {
			buffer, err := d.memory.get(SizeOf(parts.box(i), info.Type))
			if err != nil {
				a.free()
				return classify(err)
			}
			a.parts = append(a.parts, Tile{buffer, parts.box(i), info.Type})
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.arrays[a] = struct{}{}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

// partsOf cuts a volume into contiguous boxes of at most so many samples.
func partsOf(info volume.Info, samples int64) tiling {
	size := Axes(info.Shape)
	for _, axis := range []int{X, Y, Z} {
		size[axis] = int(max(min(int64(size[axis]), samples), 1))
		samples /= int64(Axes(info.Shape)[axis])
	}
	return tiling{region: info.Shape.Box(), size: size}
}

func (d *Device) openArrays() []*Array {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Keys(d.arrays))
}

// Info describes the array. That of a nil array is zero.
func (a *Array) Info() volume.Info {
	if a == nil {
		return volume.Info{}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.info
}

// SetSpacing changes the voxel size.
func (a *Array) SetSpacing(spacing volume.Vec) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.info.Spacing = spacing
}

// ReadBox implements [volume.Reader].
func (a *Array) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	return a.moveBox(ctx, box, dst, false)
}

// WriteBox implements [volume.Writer].
func (a *Array) WriteBox(ctx context.Context, box volume.Box, src []byte) error {
	return a.moveBox(ctx, box, src, true)
}

// moveBox goes run by run, and so takes no device memory.
func (a *Array) moveBox(ctx context.Context, box volume.Box, packed []byte, write bool) error {
	if err := a.Info().CheckBox(box, packed); err != nil {
		return err
	}
	if err := a.use(); err != nil {
		return err
	}
	defer a.leave()
	host := Tile{&Buffer{}, box, a.Info().Type}
	moveRun := func(x *Exec, part Tile, run volume.Box) error {
		at, samples := offsetOf(part.rect(run.Min), 0, 0), packed[offsetOf(host.rect(run.Min), 0, 0):][:SizeOf(run, part.Type)]
		switch {
		case x.Go && write:
			copy(part.host[at:], samples)
		case x.Go:
			copy(samples, part.host[at:])
		case write:
			a.writing.Lock()
			defer a.writing.Unlock()
			return x.lane.queue.Write(part.device, int64(at), samples)
		default:
			return x.lane.queue.Read(samples, part.device, int64(at))
		}
		return nil
	}
	return a.device.Do(ctx, func(job *Job) error {
		return job.execute(0, func(x *Exec) error {
			return a.eachPart(box, func(part Tile, both volume.Box) error {
				runs := tiling{region: both, size: Axes(both.Shape())}
				for axis := Z; !part.isRun(ShapeOf(runs.size)) || !host.isRun(ShapeOf(runs.size)); axis++ {
					runs.size[axis] = 1
				}
				return each(ctx, runs.count(), 1, func(i int) error { return moveRun(x, part, runs.box(i)) })
			})
		})
	})
}

func (a *Array) eachPart(box volume.Box, visit func(part Tile, both volume.Box) error) error {
	for _, part := range a.parts {
		if both := part.Box.Intersect(box); !both.Empty() {
			if err := visit(part, both); err != nil {
				return err
			}
		}
	}
	return nil
}

// use keeps the array's memory until leave, even if it is closed meanwhile.
func (a *Array) use() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return fmt.Errorf("array: %w", ErrClosed)
	}
	a.users++
	return nil
}

func (a *Array) leave() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.users--; a.users == 0 && a.closed {
		a.free()
	}
}

// Close frees the array once no job uses it. It may be repeated.
func (a *Array) Close() {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closed && a.users == 0 {
		a.free()
	}
	a.closed = true
}

func (a *Array) free() {
	d := a.device
	for _, part := range a.parts {
		d.memory.put(part.Buffer)
	}
	a.parts = nil
	d.memory.settle(0, -a.info.Bytes())
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.arrays, a)
}

// Device returns the array's device, or nil for a nil array.
func (a *Array) Device() *Device {
	if a == nil {
		return nil
	}
	return a.device
}
