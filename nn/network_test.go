package nn_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/nn"
	"github.com/voxcl/voxcl/volume"
)

func expectError(t *testing.T, err, kind error, cause string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got error %v, want %q that mentions %q", err, kind, cause)
	}
}

// unet uses every kernel.
func unet(t *testing.T) *nn.Network {
	two := volume.Cube(2)
	return must(t)(nn.New(1,
		conv(t, 1, 3, volume.Cube(3)), nn.ELU(1),
		nn.Concat(
			nn.Sequence(nn.MaxPool{Size: two}, nn.ConvTranspose{Channels: 3, Size: two, Stride: two, Weights: weights(t, 4, 3*3*8)}),
			nn.Add(nn.Sequence(), nn.Sequence(nn.AveragePool{Size: two}, nn.Upsample{Factor: two, Linear: true})),
		),
		nn.Softmax(), conv(t, 6, 3, volume.Cube(1)),
	))
}

func TestKernelsMatchTheirTwins(t *testing.T) {
	src, op := optest.Random[float32](t, 1, volume.Shape{Z: 3, Y: 6, X: 9}), compute.Chain(unet(t), nn.Channel{Index: 1, Of: 3})
	want := optest.Run[float32](t, optest.Device(t, optest.Go), src, op)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		optest.Equal(t, "result", optest.Run[float32](t, device, src, op), want, tolerance.Oracle)
	})
}

func TestBudgetIsKept(t *testing.T) {
	const budget = 400 << 10
	src, network := optest.Random[uint8](t, 1, volume.Shape{Z: 13, Y: 41, X: 50}), unet(t)
	device, err := compute.Open("go", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	want := optest.Run[float32](t, device, src, network)

	small, err := engine.Open(engine.Config{Budget: budget, Testing: engine.Testing{Strict: true}})
	if err != nil {
		t.Fatal(err)
	}
	defer small.Close()
	optest.Equal(t, "tiled", optest.Run[float32](t, (*compute.Device)(small), src, network), want, 0)
	if usage := small.Usage(); usage.Peak > budget || usage.Live != 0 {
		t.Errorf("memory use is %+v", usage)
	}
}

func planOf(t *testing.T, src volume.Reader, op compute.Op) compute.Plan {
	t.Helper()
	plan, err := optest.Device(t, optest.Go).Plan(t.Context(), src, op)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestBuffersAreReusedAndLayersFused(t *testing.T) {
	src, layer := optest.Filled[float32](volume.Shape{Z: 8, Y: 128, X: 128}, 0), conv(t, 1, 1, volume.Cube(1))
	norm := nn.BatchNorm{Mean: []float32{1}, Variance: []float32{2}}
	images := func(layers ...nn.Layer) int64 {
		return planOf(t, src, must(t)(nn.New(1, layers...))).Memory / src.Info().Bytes()
	}
	single := images(layer)
	if fused := images(layer, norm, nn.ReLU()); fused != single {
		t.Errorf("a convolution takes the memory of %d images, and %d with a normalisation and an activation", single, fused)
	}
	if deep := images(slices.Repeat([]nn.Layer{layer}, 20)...); deep != single+2 {
		t.Errorf("a convolution takes the memory of %d images, and twenty take %d", single, deep)
	}
}

// recorder notes what is read.
type recorder struct {
	volume.Reader
	boxes chan volume.Box
}

func (r recorder) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	r.boxes <- box
	return r.Reader.ReadBox(ctx, box, dst)
}

func TestHaloComesFromTheGraph(t *testing.T) {
	flat, two := volume.Shape{Z: 1, Y: 3, X: 3}, volume.Shape{Z: 1, Y: 2, X: 2}
	network := must(t)(nn.New(1, conv(t, 1, 1, flat), nn.MaxPool{Size: two}, conv(t, 1, 1, flat), nn.Upsample{Factor: two}))
	dst := optest.Filled[float32](volume.Cube(32), 0)
	src := recorder{optest.Filled[float32](dst.Shape, 1), make(chan volume.Box, 100)}
	options := &compute.RunOptions{Box: engine.BoxOf([3]int{5, 11, 0}, [3]int{6, 15, 4})}
	if err := optest.Device(t, optest.Go).RunTo(t.Context(), dst, src, network, options); err != nil {
		t.Fatal(err)
	}
	if got, want := <-src.boxes, engine.BoxOf([3]int{5, 7, 0}, [3]int{6, 19, 7}); got != want || len(src.boxes) > 0 {
		t.Errorf("read %v and %d more, want %v", got, len(src.boxes), want)
	}
}

func TestSizeAndSpacingFollowTheNetwork(t *testing.T) {
	src := optest.Filled[uint16](volume.Shape{Z: 6, Y: 9, X: 10}, 1)
	src.Spacing = volume.Vec{Z: 2, Y: 1, X: 1}
	network := must(t)(nn.New(2, nn.MaxPool{Size: volume.Shape{Z: 1, Y: 2, X: 4}}, nn.Upsample{Factor: volume.Shape{Z: 4, X: 4}}))
	want := volume.Info{Shape: volume.Shape{Z: 24, Y: 4, X: 10}, Type: volume.Float32, Spacing: volume.Vec{Z: 0.5, Y: 2, X: 1}}
	if got := planOf(t, src, network).Output; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNetworkCopiesItsWeights(t *testing.T) {
	layer := nn.Conv{Channels: 1, Size: volume.Cube(1), Weights: []float32{2}}
	network := must(t)(nn.New(1, layer))
	layer.Weights[0] = 5
	optest.Equal(t, "result", optest.Run[float32](t, optest.Device(t, optest.Go), optest.Line[int8](-3), network), optest.Line[float32](-6), 0)
}

func TestNetworkIsSharedBetweenShapesAndDevices(t *testing.T) {
	network := unet(t)
	var runs errgroup.Group
	var sources, results []*volume.Volume[float32]
	for i, backend := range slices.Repeat(optest.Backends(), 4) {
		src := optest.Random[float32](t, 1, volume.Shape{Z: 2, Y: 4, X: 6 + i%2})
		dst, device := optest.Filled[float32](planOf(t, src, network).Output.Shape, 0), optest.Device(t, backend)
		sources, results = append(sources, src), append(results, dst)
		runs.Go(func() error { return device.RunTo(t.Context(), dst, src, network, nil) })
	}
	if err := runs.Wait(); err != nil {
		t.Fatal(err)
	}
	for i, src := range sources {
		optest.Equal(t, "result", results[i], optest.Run[float32](t, optest.Device(t, optest.Go), src, unet(t)), tolerance.Oracle)
	}
}

func TestStackAndChannel(t *testing.T) {
	shape := volume.Shape{Z: 4, Y: 3, X: 5}
	first, second := optest.Random[uint8](t, 1, shape), optest.Random[float32](t, 2, shape)
	want := optest.Filled[float32](volume.Shape{Z: 8, Y: 3, X: 5}, 0)
	eachVoxel(shape, func(at [3]int) {
		z, y, x := at[0], at[1], at[2]
		want.Set(2*z, y, x, float32(first.At(z, y, x)))
		want.Set(2*z+1, y, x, second.At(z, y, x))
	})
	eachInFull(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, first, nn.Stack{With: []volume.Reader{second}}, want, optest.Tolerance{})
		optest.Check(t, device, want, nn.Channel{Index: 1, Of: 2}, second, optest.Tolerance{})
	})
}

func TestBadImagesAreRefused(t *testing.T) {
	device, src := optest.Device(t, optest.Go), optest.Filled[float32](volume.Cube(3), 0)
	valid := nn.Conv{Channels: 1, Size: volume.Cube(5), Weights: make([]float32, 125)}
	for cause, op := range map[string]compute.Op{
		"network is nil":      (*nn.Network)(nil),
		"from New or Load":    &nn.Network{},
		"2 input channels":    must(t)(nn.New(2)),
		"too small":           must(t)(nn.New(1, valid)),
		"channel 1 has shape": nn.Stack{With: []volume.Reader{optest.Line[uint8](1)}},
		"channel 1: ":         nn.Stack{With: []volume.Reader{nil}},
		"no channel 0 of 0":   nn.Channel{},
		"hold 2 channels":     nn.Channel{Of: 2},
	} {
		optest.Refused(t, device, src, op, cause)
	}
	optest.Refused(t, device, optest.Line[complex64](1), must(t)(nn.New(1)), "real samples")
}
