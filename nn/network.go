package nn

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Network is an operation that runs a neural network on real samples, as they are,
// and gives float32. Get one from [New] or [Load]. It never changes, and is safe for
// concurrent use.
//
// An image of a size that the network cannot take, or would return at another size
// than usual, is mirrored at its far ends up to the next that it can. The result is
// cropped back.
type Network struct {
	body    part
	in, out int // channels
	// Along each axis, a well-suited size n gives scale*n voxels, give or take slack.
	scale, slack [3]float64

	// recent saves packing the weights again for each stack of a batch.
	mu     sync.Mutex
	recent []*plan
}

// New returns the network that applies layers, in order, to images with so many
// channels. It copies their parameters.
func New(channels int, layers ...Layer) (*Network, error) {
	body, err := Sequence(layers...).frozen()
	if err != nil {
		return nil, fmt.Errorf("network: %w", err)
	}
	n, err := newNetwork(channels, body)
	if err != nil {
		return nil, fmt.Errorf("network: %w", err)
	}
	return n, nil
}

// newNetwork tries the body on two sizes that all usual strides divide. That finds
// its errors, and how the size of its output follows that of its input.
func newNetwork(channels int, body part) (*Network, error) {
	const probe = 256 * 9 * 5 * 7
	n := &Network{body: body, in: channels}
	var ins, outs [2]*tensor
	for i := range ins {
		var err error
		if ins[i], outs[i], err = n.graph(engine.Axes(volume.Cube(probe<<i)), nil); err != nil {
			return nil, err
		}
	}
	n.out = outs[0].channels
	if outs[1].channels != n.out {
		return nil, engine.Invalidf("the number of output channels depends on the size of the image")
	}
	for axis := range n.scale {
		n.scale[axis] = float64(outs[1].shape[axis]-outs[0].shape[axis]) / float64(ins[1].shape[axis]-ins[0].shape[axis])
		if n.scale[axis] <= 0 {
			return nil, engine.Invalidf("the size of the output along %s does not follow that of the image", engine.AxisNames[axis])
		}
		n.slack[axis] = n.deviation(axis, ins[0], outs[0])
	}
	return n, nil
}

func (n *Network) deviation(axis int, in, out *tensor) float64 {
	return math.Abs(float64(out.shape[axis]) - n.scale[axis]*float64(in.shape[axis]))
}

// Channels returns the number of channels that the network takes, and gives.
func (n *Network) Channels() (in, out int) {
	if n == nil {
		return 0, 0
	}
	return n.in, n.out
}

// graph applies the body to the smallest input of at least the given shape that it
// takes, and that accept, if set, does not refuse.
func (n *Network) graph(shape [3]int, accept func(in, out *tensor) error) (in, out *tensor, err error) {
	const mostPadding = 256
	var first error
	for padded := shape; ; {
		if in, err = newTensor(nil, n.in, padded); err == nil {
			out, err = n.body.apply(in)
		}
		if err == nil && accept != nil {
			err = accept(in, out)
		}
		size, ok := errors.AsType[*sizeError](err)
		if !ok {
			return in, out, err
		}
		if first == nil {
			first = err
		}
		if padded[size.axis]++; padded[size.axis] > shape[size.axis]+mostPadding {
			return nil, nil, fmt.Errorf("%w: %w", volume.ErrInvalid, first)
		}
	}
}

// keepsSize refuses a size from which pooling drops voxels that upsampling does not
// bring back. A network that shrinks images may round as it likes.
func (n *Network) keepsSize(in, out *tensor) error {
	for axis, scale := range n.scale {
		if scale == math.Round(scale) && n.deviation(axis, in, out) > n.slack[axis] {
			return &sizeError{axis, "the network changes the size of the image"}
		}
	}
	return nil
}

// plan is a network's program for one shape and one kind of device.
type plan struct {
	*program
	traits  engine.Traits
	in, out [3]int
}

func (n *Network) planFor(shape [3]int, traits engine.Traits) (*plan, error) {
	const mostRecent = 8
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.recent {
		if p.in == shape && p.traits == traits {
			return p, nil
		}
	}
	p, err := n.newPlan(shape, traits)
	if err != nil {
		return nil, err
	}
	for _, other := range n.recent {
		if other.key == p.key {
			p.weights = other.weights
		}
	}
	n.recent = append([]*plan{p}, n.recent[:min(len(n.recent), mostRecent-1)]...)
	return p, nil
}

func (n *Network) newPlan(shape [3]int, traits engine.Traits) (*plan, error) {
	padded, out, err := n.graph(shape, n.keepsSize)
	if err != nil {
		return nil, err
	}
	p, in := &plan{traits: traits, in: shape}, padded
	var added [3]int
	for axis := range shape {
		added[axis] = padded.shape[axis] - shape[axis]
		if p.out[axis] = out.shape[axis] - int(n.scale[axis]*float64(added[axis])); p.out[axis] < 1 {
			return nil, engine.Invalidf("an image of %v is too small for the network along %s", engine.ShapeOf(shape), engine.AxisNames[axis])
		}
	}
	if added != [3]int{} {
		in = &tensor{channels: n.in, shape: shape}
		mirrored, err := pad(in, [3]int{}, added, volume.Mirror, 0)
		if err != nil {
			return nil, err
		}
		*padded = *mirrored
	}
	p.program, err = compile(in, out, traits)
	return p, err
}

// Definition implements compute.Op.
func (n *Network) Definition() engine.Definition { return engine.Define("infer", n.build) }

// channelShape checks the input, and returns the shape of one of its channels.
func (n *Network) channelShape(in *engine.Stage) ([3]int, error) {
	shape := engine.Axes(in.Info.Shape)
	if n == nil || n.body == nil {
		return shape, engine.Invalidf("the network is nil, or does not come from New or Load")
	}
	if shape[engine.Z]%n.in != 0 {
		return shape, engine.Invalidf("%d planes cannot hold the network's %d input channels", shape[engine.Z], n.in)
	}
	shape[engine.Z] /= n.in
	return shape, engine.RequireReal(in)
}

func (n *Network) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	shape, err := n.channelShape(in)
	if err != nil {
		return nil, err
	}
	p, err := n.planFor(shape, d.Traits())
	if err != nil {
		return nil, err
	}
	if in, err = engine.Convert(in, volume.Float32); err != nil {
		return nil, err
	}
	stage := &engine.Stage{Name: "infer", Info: in.Info, Inputs: []*engine.Stage{in}}
	stage.Info.Shape = planesOf(engine.ShapeOf(p.out).Box(), n.out).Shape()
	spacing := in.Info.Spacing
	stage.Info.Spacing = volume.Vec{Z: spacing.Z / n.scale[engine.Z], Y: spacing.Y / n.scale[engine.Y], X: spacing.X / n.scale[engine.X]}
	stage.Expand = wholePlanes(n.out)
	stage.Need = func(out volume.Box, _ int) volume.Box {
		return planesOf(p.boxes(voxelsOf(out, n.out))[0], n.in)
	}
	stage.Scratch = func(_ []volume.Box, out volume.Box) []int64 { return p.scratch(voxelsOf(out, n.out)) }
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		return p.run(x, in[0].Buffer, out.Buffer, voxelsOf(out.Box, n.out))
	}
	return stage, nil
}
