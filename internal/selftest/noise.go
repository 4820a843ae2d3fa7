package selftest

import (
	"github.com/voxcl/voxcl/noise"
	"github.com/voxcl/voxcl/volume"
)

func noiseCases() []Case {
	return []Case{
		{Name: "camera", Shape: odd, In: volume.Float32, Op: noise.Camera{Exposure: 40, Gain: 2.2, Offset: 100, ReadNoise: 1.6, Seed: 1}},
		{Name: "perlin", Shape: odd, In: volume.Uint8, Op: noise.Perlin{Cell: volume.Iso(9.5), Octaves: 3, Seed: 1}},
	}
}
