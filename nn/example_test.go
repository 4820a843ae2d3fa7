package nn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/nn"
	"github.com/voxcl/voxcl/volume"
)

// A network with a skip connection: it subtracts a coarse copy from its input.
func ExampleNew() {
	pair := volume.Shape{Z: 1, Y: 1, X: 2}
	negate := nn.Conv{Channels: 1, Size: volume.Cube(1), Weights: []float32{-1}}
	network, err := nn.New(1,
		nn.Add(nn.Sequence(), nn.Sequence(nn.AveragePool{Size: pair}, negate, nn.Upsample{Factor: pair})),
		nn.ReLU(),
	)
	if err != nil {
		log.Fatal(err)
	}
	// The network takes even lengths, so this is mirrored to 1 3 8 4 6 4.
	line := &volume.Volume[uint8]{Shape: volume.Shape{Z: 1, Y: 1, X: 5}, Data: []uint8{1, 3, 8, 4, 6}}
	out, err := compute.Run[float32](context.Background(), compute.Default(), line, network)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Data)
	// Output: [0 1 2 0 1]
}

// This model turns two channels into the probabilities of three classes.
func ExampleLoad() {
	network, err := nn.Load("../testdata/onnx/unet3d-dynamo-any.onnx")
	if err != nil {
		log.Fatal(err)
	}
	shape := volume.Shape{Z: 5, Y: 20, X: 30}
	nuclei := &volume.Volume[uint16]{Shape: shape, Data: make([]uint16, shape.Len())}
	membranes := &volume.Volume[uint16]{Shape: shape, Data: make([]uint16, shape.Len())}

	_, classes := network.Channels()
	out, err := compute.Run[float32](context.Background(), compute.Default(), nuclei, compute.Chain(
		nn.Stack{With: []volume.Reader{membranes}},
		network,
		nn.Channel{Index: 2, Of: classes},
	))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(classes, out.Shape)
	// Output: 3 5×20×30
}

// The network sees 0, 0.5 and 1, and its result is scaled back.
func ExampleNormalized() {
	network, err := nn.New(1, nn.Multiply(nn.Sequence(), nn.Sequence()))
	if err != nil {
		log.Fatal(err)
	}
	line := &volume.Volume[uint16]{Shape: volume.Shape{Z: 1, Y: 1, X: 3}, Data: []uint16{128, 256, 384}}
	op := nn.Normalized{Network: network, Low: 0, High: 100, Restore: true}
	out, err := compute.Run[uint16](context.Background(), compute.Default(), line, op)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Data)
	// Output: [128 192 384]
}
