package bench

import (
	"math/rand/v2"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/nn"
	"github.com/voxcl/voxcl/volume"
)

func networkRows() []Row {
	const channels = 32
	return []Row{{
		Name: "conv3d-f32", In: volume.Float32, Out: volume.Float32, Tolerance: 1e-5,
		// The shape counts the planes of all channels.
		Shape: volume.Shape{Z: channels * 64, Y: 128, X: 128},
		Op: func(shape volume.Shape) (compute.Op, error) {
			n := channels
			for shape.Z%n != 0 {
				n /= 2
			}
			random, values := rand.New(rand.NewPCG(2, 0)), make([]float32, n+n*n*27)
			for i := range values {
				values[i] = random.Float32() - 0.5
			}
			return nn.New(n, nn.Conv{Channels: n, Size: volume.Cube(3), Padding: volume.Cube(1), Bias: values[:n], Weights: values[n:]})
		},
	}}
}
