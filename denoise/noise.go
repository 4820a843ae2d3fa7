package denoise

import (
	"context"
	"fmt"
	"math"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/pointwise"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// EstimateNoise returns the standard deviation of an image's noise, in the image's units,
// assuming that it is independent from voxel to voxel. It takes second differences along X
// and then Y (or Z, in place of one that is shorter than 3), and scales the median of their
// size. Edges, hot pixels and NaNs hardly move that, and regions of one value, such as
// padding, are left out. An image with no others has a noise of 0.
func EstimateNoise(ctx context.Context, device *compute.Device, src volume.Reader) (sigma float64, err error) {
	err = (*engine.Device)(device).Do(ctx, func(job *engine.Job) error {
		in, err := engine.Source(src)
		if err == nil {
			sigma, err = estimateNoise(job, in)
		}
		return err
	})
	return sigma, err
}

// withNoise makes a stage estimate the noise of its input, and pass it to set, before it runs.
func withNoise(stage, in *engine.Stage, set func(sigma float64)) *engine.Stage {
	stage.Prepare = func(job *engine.Job) error {
		sigma, err := noiseToRemove(job, in, stage.Name)
		set(sigma)
		return err
	}
	return stage
}

// noiseToRemove is never 0, and tells the user what it found.
func noiseToRemove(job *engine.Job, in *engine.Stage, name string) (float64, error) {
	sigma, err := estimateNoise(job, in)
	if err != nil {
		return 0, err
	}
	job.Note(fmt.Sprintf("%s: the noise is estimated at %.4g", name, sigma))
	if sigma == 0 {
		return leastLevel, nil // which changes nothing
	}
	return sigma, checkLevel("the estimated noise", sigma)
}

func estimateNoise(job *engine.Job, in *engine.Stage) (float64, error) {
	// The median size of a normal variate.
	const quartile = 0.6744897501960817
	residual, axes, err := residualStage(in)
	if err == nil {
		err = job.Hold(in)
	}
	if err != nil {
		return 0, err
	}
	median, err := reduce.Percentiles(job, residual, 50)
	if err != nil || math.IsNaN(median[0]) {
		return 0, err
	}
	// A second difference multiplies the variance by 1 + 4 + 1.
	return median[0] / quartile / math.Pow(6, float64(len(axes))/2), nil
}

// residualStage returns the stage of noise_level.cl, and the axes of its differences.
func residualStage(in *engine.Stage) (*engine.Stage, []int, error) {
	var axes []int
	var margins [3]int
	for axis := engine.X; axis >= engine.Z && len(axes) < 2; axis-- {
		if engine.Axes(in.Info.Shape)[axis] >= 3 {
			axes, margins[axis] = append(axes, axis), 2
		}
	}
	if len(axes) == 0 {
		return nil, nil, engine.Invalidf("an image of %v is too small to estimate its noise", in.Info.Shape)
	}
	in, err := asFloats(in)
	if err != nil {
		return nil, nil, err
	}
	margin := engine.PointOf(margins)
	stage := &engine.Stage{Name: "noise", Info: in.Info, Inputs: []*engine.Stage{in}}
	stage.Info.Shape = volume.Shape(volume.Point(in.Info.Shape).Sub(margin))
	stage.Need = func(out volume.Box, _ int) volume.Box { return volume.Box{Min: out.Min, Max: out.Max.Add(margin)} }
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		var steps [2]int
		for i, axis := range axes {
			steps[i] = stepsOf(in[0].Shape())[axis]
		}
		if x.Go {
			return residualInGo(x, in[0], out, steps[0], steps[1])
		}
		program, grid := pointwise.Layout(x, engine.NewProgram("noise_level.cl"), out.Shape().Len())
		return x.Launch(program, "noise_residual", grid,
			in[0], engine.Int4(in[0].Shape()), out, engine.Int4(out.Shape()), engine.Int(steps[0]), engine.Int(steps[1]))
	}
	return stage, axes, nil
}

func residualInGo(x *engine.Exec, in, out engine.Tile, step, secondStep int) error {
	src, dst, size := engine.Samples[float32](in.Buffer), engine.Samples[float32](out.Buffer), out.Shape()
	return x.Parallel(size.Z*size.Y, func(first, end int) {
		for row := first; row < end; row++ {
			line := src[indexOf(in, out.Box.Min.Add(volume.Point{Z: row / size.Y, Y: row % size.Y})):]
			for i := range size.X {
				var bends [3]float32
				flat := true
				for k := range bends {
					p := line[i+k*secondStep:]
					bends[k] = (p[0] - p[step]) + (p[2*step] - p[step])
					flat = flat && p[0] == line[i] && p[step] == line[i] && p[2*step] == line[i]
				}
				residual := bends[0]
				if flat {
					residual = float32(math.NaN())
				} else if secondStep > 0 {
					residual = (bends[0] - bends[1]) + (bends[2] - bends[1])
				}
				dst[row*size.X+i] = float32(math.Abs(float64(residual)))
			}
		}
	})
}
