package fft

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// PhaseOptions are settings for [PhaseCorrelate]. Nil means the defaults.
type PhaseOptions struct {
	// Periodic says that what leaves the image on one side enters on the other.
	// Otherwise the images are faded out towards the borders of their overlap, so
	// that the borders themselves are not matched.
	Periodic bool
	_        [0]func()
}

// Match is what [PhaseCorrelate] found.
type Match struct {
	// Offset is how far the contents moved, in voxels: moving[p] shows
	// reference[p − Offset]. Shifting moving by −Offset aligns the two.
	Offset volume.Vec
	// Score is 1 for a perfect match, and falls towards 0 with noise and for
	// unrelated images.
	Score float64
	_     [0]func()
}

// PhaseCorrelate finds the translation between two real images of one shape, to a
// fraction of a voxel and up to half their size. Brightness and contrast may differ.
//
// It looks for the peak of their cross-correlation, after dividing each frequency by
// its magnitude plus the mean magnitude. That sharpens the peak without amplifying
// the frequencies that hold only noise.
//
// It refuses flat images, NaN and infinities, and needs the memory of about seven
// float32 copies of an image.
func PhaseCorrelate(ctx context.Context, device *compute.Device, reference, moving volume.Reader, options *PhaseOptions) (match Match, err error) {
	err = (*engine.Device)(device).Do(ctx, func(job *engine.Job) (err error) {
		r := registration{job: job, periodic: cmp.Or(options, &PhaseOptions{}).Periodic}
		for i, image := range []volume.Reader{reference, moving} {
			if err := r.add(image); err != nil {
				return fmt.Errorf("phase correlation: %s image: %w", [2]string{"reference", "moving"}[i], err)
			}
		}
		match, err = r.solve()
		return err
	})
	return match, err
}

// registration holds the reference and the moving image.
type registration struct {
	job       *engine.Job
	periodic  bool
	shape     volume.Shape
	images    []*engine.Stage
	summaries []reduce.Summary
}

func (r *registration) add(image volume.Reader) error {
	stage, err := engine.Source(image)
	if err != nil {
		return err
	}
	if r.shape = cmp.Or(r.shape, stage.Info.Shape); stage.Info.Shape != r.shape {
		return engine.Invalidf("its shape is %v, and the reference's %v", stage.Info.Shape, r.shape)
	}
	if stage, err = engine.Convert(stage, volume.Float32); err != nil {
		return err
	}
	if err := r.job.Hold(stage); err != nil {
		return err
	}
	summary, err := reduce.Summarize(r.job, stage)
	if err = cmp.Or(err, summary.Refusal()); err != nil {
		return err
	}
	if summary.Min == summary.Max {
		return engine.Invalidf("it is %g everywhere, so there is nothing to match", summary.Min)
	}
	r.images, r.summaries = append(r.images, stage), append(r.summaries, summary)
	return nil
}

// solve looks for the offset that the correlation confirms. Windows pull the peak
// towards the offset that they were made for, strongly so in a thin stack; the secant
// method allows for that pull.
func (r *registration) solve() (Match, error) {
	const mostRounds, settled, mostPull = 10, 0.004, 0.9
	var found, before peak
	var assumed, moved [3]float64
	for range mostRounds {
		var err error
		if found, err = r.correlate(assumed); err != nil {
			return Match{}, err
		}
		done := true
		for axis, offset := range found.offset {
			pull, gap := 0.0, offset-assumed[axis]
			if math.Abs(moved[axis]) > settled && math.Abs(gap) < 1 {
				pull = min(max((offset-before.offset[axis])/moved[axis], 0), mostPull)
			}
			reach, half := max(math.Abs(gap), 1), float64(engine.Axes(r.shape)[axis])/2
			next := min(max(assumed[axis]+gap/(1-pull), assumed[axis]-reach, -half), assumed[axis]+reach, half)
			moved[axis], assumed[axis] = next-assumed[axis], next
			done = done && math.Abs(moved[axis]) < settled
		}
		if before = found; done || r.periodic {
			break
		}
	}
	return Match{Offset: engine.VecOf(found.offset), Score: found.height}, nil
}

var (
	realForward = spectral.Transform{Axes: [3]bool{true, true, true}, Real: true}
	realInverse = spectral.Transform{Axes: realForward.Axes, Real: true, Inverse: true}
)

// correlate finds the peak with windows for an assumed offset.
func (r *registration) correlate(assumed [3]float64) (found peak, err error) {
	half, traits := realForward.SpectrumShape(r.shape), r.job.Device().Traits()
	spectrum, columns := engine.SizeOf(half.Box(), volume.Complex64), int64(r.shape.Z*r.shape.X)
	weights := int64(r.shape.Z+r.shape.Y+r.shape.X) * 4
	own := []int64{
		engine.SizeOf(r.shape.Box(), volume.Float32), spectrum, spectrum, weights, weights,
		8 * nodes * int64(half.Z*half.X), 8 * nodes * int64(half.Y), 4 * columns, 4 * columns,
	}
	forward := realForward.Scratch(traits, r.shape)
	err = r.job.Scan(&engine.Stage{
		Name: "phase correlation", Info: volume.Info{Shape: volume.Cube(1)}, Inputs: r.images,
		Need: func(volume.Box, int) volume.Box { return r.shape.Box() },
		Scratch: func([]volume.Box, volume.Box) []int64 {
			return slices.Concat(own, forward, forward, realInverse.Scratch(traits, r.shape))
		},
		Run: func(x *engine.Exec, in []engine.Tile, _ engine.Tile) error {
			image, err := x.NewTile(r.shape.Box(), volume.Float32)
			if err != nil {
				return err
			}
			var spectra [2]engine.Tile
			for i := range spectra {
				if spectra[i], err = x.NewTile(half.Box(), volume.Complex64); err != nil {
					return err
				}
				if err := taper(x, image, in[i], r.window(i, assumed), r.summaries[i].Mean()); err != nil {
					return err
				}
				if err := realForward.Run(x, spectra[i], image); err != nil {
					return err
				}
			}
			found, err = findPeak(x, spectra[1], spectra[0], image)
			return err
		},
	})
	return found, err
}

// window returns an image's weights along X, Y and Z. They cover what both images
// show at an offset, and keep the squares of the spectra within float32.
func (r *registration) window(image int, offset [3]float64) (weights []float32) {
	// A steeper fade would be undersampled, and so differ between the two images.
	const fade, leastFade = 0.15, 8 // of the overlap at each end, and in voxels
	for axis := engine.X; axis >= engine.Z; axis-- {
		n := engine.Axes(r.shape)[axis]
		first := max(offset[axis]*float64(2*image-1), 0) - 0.5
		length := float64(n) - math.Abs(offset[axis])
		scale := 1 / math.Sqrt(float64(n)) / math.Cbrt(r.summaries[image].Max-r.summaries[image].Min)
		for i := range n {
			inside := min(float64(i)-first, first+length-float64(i)) / max(fade*length, min(leastFade, length/2))
			if r.periodic {
				inside = 1
			}
			weights = append(weights, float32(scale*(1-math.Cos(math.Pi*min(max(inside, 0), 1)))/2))
		}
	}
	return weights
}
