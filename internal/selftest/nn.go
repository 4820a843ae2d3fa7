package selftest

import (
	"math/rand/v2"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/nn"
	"github.com/voxcl/voxcl/volume"
)

// layers is a network that is put together only when it is run.
type layers []nn.Layer

func (l layers) Definition() engine.Definition {
	return engine.Define("", func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		network, err := nn.New(1, l...)
		if err != nil {
			return nil, err
		}
		return engine.Apply(d, network, in)
	})
}

func networkCases() []Case {
	random := rand.New(rand.NewPCG(1, 0))
	weights := func(count int) []float32 {
		values := make([]float32, count)
		for i := range values {
			values[i] = (random.Float32() - 0.5) / 2
		}
		return values
	}
	conv := func(in, out, size int) nn.Layer {
		kernel := volume.Cube(size)
		return nn.Conv{Channels: out, Size: kernel, Padding: volume.Cube(size / 2), Weights: weights(in * out * kernel.Len()), Bias: weights(out)}
	}
	two := volume.Cube(2)
	unet := layers{
		conv(1, 9, 3), nn.ReLU(),
		nn.Concat(
			nn.Sequence(),
			nn.Sequence(nn.MaxPool{Size: two}, conv(9, 9, 3), nn.ELU(1), nn.ConvTranspose{Channels: 9, Size: two, Stride: two, Weights: weights(9 * 9 * 8)}),
			nn.Multiply(nn.Sequence(nn.AveragePool{Size: two}, nn.Upsample{Factor: two, Linear: true}), nn.Tanh()),
		),
		conv(27, 9, 1), nn.Softmax(),
	}
	return []Case{{Name: "infer with a U-Net", Shape: odd, In: volume.Float32, Op: compute.Chain(unet, nn.Channel{Index: 4, Of: 9}), Tolerance: 1e-5}}
}
