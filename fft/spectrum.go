package fft

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// Spectrum gives the centred magnitude of an image's transform as float32: NumPy's
// abs(fftshift(fftn(x))). It refuses NaN and infinite samples.
type Spectrum struct {
	// Axes is all three by default.
	Axes volume.Axis
	_    [0]func()
}

// Definition implements compute.Op.
func (s Spectrum) Definition() engine.Definition { return engine.Define("spectrum", s.build) }

func (s Spectrum) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	axes, err := chosen(s.Axes)
	if err != nil {
		return nil, err
	}
	var transform engine.Op = RealForward{Axes: s.Axes}
	if in.Info.Type.IsComplex() {
		transform = Forward{Axes: s.Axes}
	}
	spectrum, err := engine.Apply(d, transform, in)
	if err != nil {
		return nil, err
	}
	stage := wholeLines("spectrum", spectrum, axes, in.Info.Shape, volume.Float32)
	stage.Prepare = func(job *engine.Job) error { return spectral.RequireSafe(job, in, 0, 1) }
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		if x.Go {
			return magnitudeGo(x, out, in[0], axes)
		}
		var chosen [3]int
		for axis := range axes {
			if axes[axis] {
				chosen[axis] = 1
			}
		}
		return launch(x, "centred_magnitude", eachVoxel(x, out.Shape().Len()),
			out, in[0], engine.Int4(out.Shape()), engine.Int4(in[0].Shape()), engine.Int4(engine.ShapeOf(chosen)))
	}
	return stage, nil
}

func eachVoxel(x *engine.Exec, count int) engine.Grid {
	return engine.Line(count, min(x.MaxGroup, 256))
}

// magnitudeGo finds a frequency that a half spectrum lacks at its negative.
func magnitudeGo(x *engine.Exec, out, in engine.Tile, axes [3]bool) error {
	dst, src := engine.Samples[float32](out.Buffer), engine.Samples[complex64](in.Buffer)
	size, stored := engine.Axes(out.Shape()), engine.Axes(in.Shape())
	var frequency, negative [3][]int
	for axis, n := range size {
		for i := range n {
			k, opposite := i, i
			if axes[axis] {
				k, opposite = engine.Mod(i-n/2, n), engine.Mod(n/2-i, n)
			}
			frequency[axis], negative[axis] = append(frequency[axis], k), append(negative[axis], opposite)
		}
	}
	return x.Parallel(size[0]*size[1], func(first, end int) {
		for row := first; row < end; row++ {
			z, y := row/size[1], row%size[1]
			for i := range size[2] {
				k := &frequency
				if k[0][z] >= stored[0] || k[1][y] >= stored[1] || k[2][i] >= stored[2] {
					k = &negative
				}
				dst[row*size[2]+i] = magnitude(src[(k[0][z]*stored[1]+k[1][y])*stored[2]+k[2][i]])
			}
		}
	})
}

func magnitude(v complex64) float32 {
	re, im := float64(real(v)), float64(imag(v))
	return float32(math.Sqrt(re*re + im*im))
}
