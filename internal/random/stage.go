package random

import (
	"iter"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Sampler draws one variate for each voxel.
type Sampler struct {
	name       string // of its function in random.cl
	purpose    Purpose
	parameters [4]float32
	hasInput   bool
	draw       func(s *Stream, in float32) float32
}

// Uniform draws from [least, above).
func Uniform(least, above float32) Sampler {
	width, most := above-least, math.Nextafter32(above, least)
	return Sampler{"uniform", ForUniform, [4]float32{least, width, most}, false,
		func(s *Stream, _ float32) float32 { return min(mad(s.Uniform(), width, least), most) }}
}

// Normal draws from a normal distribution.
func Normal(mean, sigma float32) Sampler {
	return Sampler{"normal", ForNormal, [4]float32{mean, sigma}, false,
		func(s *Stream, _ float32) float32 { return mad(s.Normal(), sigma, mean) }}
}

// Poisson draws counts.
func Poisson(mean float32) Sampler {
	return Sampler{"poisson", ForPoisson, [4]float32{mean}, false,
		func(s *Stream, _ float32) float32 { return s.poisson(mean) }}
}

// Gamma draws from a gamma distribution whose shape is between 1e-30 and 1e30.
func Gamma(shape, scale float32) Sampler {
	return Sampler{"gamma", ForGamma, [4]float32{shape, scale}, false,
		func(s *Stream, _ float32) float32 { return s.gamma(shape) * scale }}
}

// Camera draws gain·(Poisson(exposure·input) + readNoise·Normal) + offset.
func Camera(gain, offset, readNoise, exposure float32) Sampler {
	return Sampler{"camera", ForCamera, [4]float32{gain, offset, readNoise, exposure}, true,
		func(s *Stream, in float32) float32 {
			electrons := s.poisson(mul(in, exposure))
			if readNoise > 0 {
				electrons += mul(s.Normal(), readNoise)
			}
			return mad(electrons, gain, offset)
		}}
}

// Stage returns float32 variates in the shape of in, whose samples only a camera
// reads.
func (p Sampler) Stage(in *engine.Stage, seed uint64) (*engine.Stage, error) {
	stage := &engine.Stage{Name: p.name, Info: in.Info, Converts: true}
	stage.Info.Type = volume.Float32
	if p.hasInput {
		floats, err := engine.Convert(in, volume.Float32)
		if err != nil {
			return nil, err
		}
		stage.Inputs = []*engine.Stage{floats}
	}
	shape := in.Info.Shape
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		var input *engine.Buffer
		if p.hasInput {
			input = in[0].Buffer
		}
		if x.Go {
			return p.fill(x, input, out, shape, seed)
		}
		program := newProgram(p.purpose).Define("SAMPLER", "sample_"+p.name).Flag("HAS_INPUT", p.hasInput).Type("OUT", out.Type)
		return x.Launch(program, "variates", engine.Line(out.Shape().Len(), group), input, out,
			engine.Int4(out.Shape()), engine.Int4(out.Box.Min), engine.Int4(shape), engine.Values(seed),
			engine.Values(p.parameters[:]...), x.ClipCounter(out))
	}
	return stage, nil
}

const group = 128

func newProgram(purpose Purpose) engine.Program {
	return engine.NewProgram("random.cl").Int("PURPOSE", int(purpose))
}

func (p Sampler) fill(x *engine.Exec, input *engine.Buffer, out engine.Tile, shape volume.Shape, seed uint64) error {
	return x.ParallelRuns(out.Box, func(runs iter.Seq[engine.Run]) {
		buffer := make([]float32, engine.RunLength)
		var stream Stream
		for run := range runs {
			row, index := buffer[:run.Len], Index(run.Start, shape)
			if input != nil {
				copy(row, engine.Samples[float32](input)[run.At:])
			}
			for i, v := range row {
				stream = NewStream(seed, p.purpose, index+uint64(i))
				row[i] = p.draw(&stream, v)
			}
			x.StoreRow(out, run.At, row)
		}
	})
}
