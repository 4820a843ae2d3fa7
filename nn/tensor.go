package nn

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Bounds that keep index arithmetic within 32 bits, and a model's demands within
// reason.
const (
	mostChannels = 1 << 16
	mostReach    = 1 << 12 // of a kernel or padding along an axis
	mostStride   = 1 << 6
	mostLength   = 1 << 28 // of a tensor along an axis
	mostWeights  = 1 << 29
)

// tensor is a value in the graph of a network, for one size of image.
type tensor struct {
	channels int
	shape    [3]int
	op       operation // nil for the network's input
	inputs   []*tensor
}

// operation computes any box of a tensor. Boxes are in the coordinates of the
// whole tensors, so that a tile sees the same strides and borders as the whole.
type operation interface {
	// need returns the range along an axis that the outputs from lo up to hi read.
	// It may reach outside the input.
	need(axis, lo, hi int) (first, end int)
	// run fills out. Each input holds at least what is needed and exists.
	run(x executor, in []view, out view) error
}

// weighted is an operation with parameters.
type weighted interface {
	// parameters is about how many floats they take.
	parameters() int
	// pack appends them to the network's weights, in the form that suits a device.
	pack(weights []float32, traits engine.Traits) []float32
}

// tabulated is an operation that uploads a table for each tile.
type tabulated interface {
	// tableBytes is the size of the entry for each plane, row and column.
	tableBytes() int64
}

// sameBox is the need of operations that work voxel by voxel.
type sameBox struct{}

func (sameBox) need(_, lo, hi int) (first, end int) { return lo, hi }

// sizeError says that the graph cannot take an image's size along an axis, though
// it may take a larger one.
type sizeError struct {
	axis  int
	cause string
}

func (e *sizeError) Error() string { return e.cause + " along " + engine.AxisNames[e.axis] }

func newTensor(op operation, channels int, shape [3]int, inputs ...*tensor) (*tensor, error) {
	if channels < 1 || channels > mostChannels {
		return nil, engine.Invalidf("%d channels are outside 1 to %d", channels, mostChannels)
	}
	for axis, n := range shape {
		if n < 1 {
			return nil, &sizeError{axis, "nothing is left of the image"}
		}
		if n > mostLength {
			return nil, engine.Invalidf("a layer is more than %d voxels long", mostLength)
		}
	}
	return &tensor{channels, shape, op, inputs}, nil
}

// sameShape refuses to merge tensors of different sizes.
func sameShape(tensors []*tensor) error {
	for _, t := range tensors[1:] {
		for axis, n := range tensors[0].shape {
			if t.shape[axis] != n {
				return &sizeError{axis, fmt.Sprintf("branches of %d and %d voxels meet", n, t.shape[axis])}
			}
		}
	}
	return nil
}

// view is a box of a tensor in a buffer, stored as Z, channel, Y, X.
type view struct {
	*engine.Buffer
	min, size [3]int
	channels  int
}

func viewOf(buffer *engine.Buffer, box volume.Box, channels int) view {
	return view{buffer, engine.Axes(box.Min), engine.Axes(box.Shape()), channels}
}

// layout returns the fields of the kernels' Layout.
func (v view) layout() []int32 { return append(ints(v.min, v.size), int32(v.channels)) }

func (v view) layoutArg() engine.Value { return engine.Values(v.layout()...) }

func ints(triples ...[3]int) (flat []int32) {
	for _, t := range triples {
		flat = append(flat, int32(t[0]), int32(t[1]), int32(t[2]))
	}
	return flat
}

// row returns a row on the Go back end. z and y count from the start of the box.
func (v view) row(z, channel, y int) []float32 {
	width := v.size[engine.X]
	return engine.Samples[float32](v.Buffer)[((z*v.channels+channel)*v.size[engine.Y]+y)*width:][:width]
}

// under returns the samples at the same place as row (z, y) of out.
func (v view) under(out view, z, channel, y int) []float32 {
	row := v.row(z+out.min[engine.Z]-v.min[engine.Z], channel, y+out.min[engine.Y]-v.min[engine.Y])
	return row[out.min[engine.X]-v.min[engine.X]:][:out.size[engine.X]]
}

// executor runs the operations of one tile.
type executor struct {
	*engine.Exec
	weights *engine.Buffer
}

// eachRow calls work, on all cores, for each row of so many channels of out.
func (x executor) eachRow(out view, channels int, work func(z, channel, y int)) error {
	height := out.size[engine.Y]
	return x.Parallel(out.size[engine.Z]*channels*height, func(first, end int) {
		for i := first; i < end; i++ {
			work(i/height/channels, i/height%channels, i%height)
		}
	})
}

// launch starts a kernel of nn_layers.cl on so many channels of out.
func (x executor) launch(kernel string, out view, channels int, args ...engine.Arg) error {
	const run = 4
	grid := engine.Grid{
		Items: [3]int{engine.ShapeOf(out.size).Len(), engine.CeilDiv(channels, run)},
		Group: [3]int{min(x.MaxGroup, 256)},
	}
	return x.Launch(engine.NewProgram("nn_common.cl", "nn_layers.cl").Int("RUN", run), kernel, grid, args...)
}
