package measure

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// SSIMOptions are settings for [SSIM]. Nil means the defaults.
type SSIMOptions struct {
	// Range is as in [CompareOptions].
	Range float64
	// Window is odd, and at most 31 along each axis. The default is 7, or 11 with
	// Gaussian, and 1 along an axis that is shorter than that.
	Window volume.Shape
	// Gaussian weighs the window by a Gaussian with a sigma of 1.5.
	Gaussian bool
	// Scaled first gives the image the gain and offset that bring it closest to the
	// reference by least squares, for images on different intensity scales.
	Scaled bool
	_      [0]func()
}

// SSIM returns the mean structural similarity of an image to a reference of the same shape,
// over all windows that fit, as scikit-image's structural_similarity does in float64. It is 1
// for equal images.
func SSIM(ctx context.Context, device *compute.Device, reference, image volume.Reader, options *SSIMOptions) (float64, error) {
	o := *cmp.Or(options, &SSIMOptions{})
	return ofTwo(ctx, device, reference, image, func(job *engine.Job, a, b *engine.Stage) (float64, error) {
		s, err := o.similarity(a.Info.Shape)
		if err == nil {
			err = s.fit(job, a, b, o)
		}
		if err != nil {
			return 0, err
		}
		span := 1 / s.scale[0]
		stage, err := s.stage(a, b)
		if err != nil {
			return 0, err
		}
		scores, err := reduce.Summarize(job, stage)
		if err == nil && scores.NonFinite > 0 {
			err = engine.Invalidf("the samples are too large for SSIM beside a range of %g", span)
		}
		return scores.Mean(), err
	})
}

// similarity makes the map of scores. Image i counts as (sample-centre[i])·scale[i] + level[i],
// in units of the range.
type similarity struct {
	window               volume.Shape
	weights              [3][]float64
	centre, scale, level [2]float64
}

func (o SSIMOptions) similarity(shape volume.Shape) (*similarity, error) {
	const mostWidth, sigma = 31, 1.5
	standard := 7
	if o.Gaussian {
		standard = 11
	}
	s, widths := &similarity{}, engine.Axes(o.Window)
	for axis, n := range engine.Axes(shape) {
		if o.Window == (volume.Shape{}) {
			if widths[axis] = standard; n < standard {
				widths[axis] = 1
			}
		}
		width := widths[axis]
		if width%2 != 1 || width > min(n, mostWidth) {
			return nil, engine.Invalidf("the window, %v, must be odd, at most %d wide, and fit the shape, %v", o.Window, mostWidth, shape)
		}
		weights, total := make([]float64, width), 0.0
		for i := range weights {
			if weights[i] = 1; o.Gaussian {
				weights[i] = math.Exp(-math.Pow(float64(i-width/2)/sigma, 2) / 2)
			}
			total += weights[i]
		}
		for i := range weights {
			weights[i] /= total
		}
		s.weights[axis] = weights
	}
	if s.window = engine.ShapeOf(widths); s.window.Len() == 1 {
		return nil, engine.Invalidf("SSIM needs a window of more than one voxel, such as %d along one axis; the shape is %v", standard, shape)
	}
	return s, checkSpan(o.Range)
}

func (s *similarity) fit(job *engine.Job, a, b *engine.Stage, o SSIMOptions) error {
	reference, err := heldSummary(job, a, "reference")
	if err != nil {
		return err
	}
	image, err := heldSummary(job, b, "image")
	if err != nil {
		return err
	}
	unit := 1 / cmp.Or(o.Range, defaultSpan(a.Info.Type, reference))
	means, slope := [2]float64{reference.Mean(), image.Mean()}, 1.0
	for i, in := range []*engine.Stage{a, b} {
		// The kernel subtracts float32 centres, and the levels make up for their rounding.
		if s.centre[i] = means[i]; reduce.FitsFloat32(in.Info.Type) {
			s.centre[i] = float64(float32(means[i]))
		}
	}
	s.level = [2]float64{s.centre[0] * unit, s.centre[1] * unit}
	if o.Scaled {
		shared, err := reduce.Products(job, a, b, means[0], means[1])
		if err != nil {
			return err
		}
		spread, err := reduce.Products(job, b, b, means[1], means[1])
		if err != nil {
			return err
		}
		if slope = 0; image.Min < image.Max {
			slope = shared.Sum / spread.Sum
		}
		s.level[1] = (means[0] + slope*(s.centre[1]-means[1])) * unit
	}
	s.scale = [2]float64{unit, slope * unit}
	return nil
}

// unbias turns the window's variance into a sample variance.
func (s *similarity) unbias() float64 { return float64(s.window.Len()) / float64(s.window.Len()-1) }

func (s *similarity) stage(a, b *engine.Stage) (*engine.Stage, error) {
	margin := volume.Point(s.window).Sub(volume.Point(volume.Cube(1)))
	stage := &engine.Stage{Name: "ssim", Run: s.run}
	stage.Info = volume.Info{Shape: volume.Shape(volume.Point(a.Info.Shape).Sub(margin)), Type: volume.Float32}
	stage.Need = func(out volume.Box, _ int) volume.Box { return volume.Box{Min: out.Min, Max: out.Max.Add(margin)} }
	for i, in := range []*engine.Stage{a, b} {
		if !reduce.FitsFloat32(in.Info.Type) {
			in = (&reduce.Scaling{Centre: s.centre[i], Scale: s.scale[i]}).Stage("ssim", in)
			s.centre[i], s.scale[i] = 0, 1
		}
		floats, err := engine.Convert(in, volume.Float32)
		if err != nil {
			return nil, err
		}
		stage.Inputs = append(stage.Inputs, floats)
	}
	return stage, nil
}

func (s *similarity) run(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
	if x.Go {
		return s.inGo(x, in, out)
	}
	size := out.Shape()
	group, span, depth := 1, size.X, 8*s.window.Z
	if x.GPU {
		group, span = 128, 1
	}
	program := engine.NewProgram("lanes.cl", "ssim.cl").Flag("SCALAR", x.GPU || size.X < x.VectorWidth)
	for axis, name := range []string{"Z", "Y", "X"} {
		var list strings.Builder
		for _, weight := range s.weights[axis] {
			fmt.Fprintf(&list, "%xf,", float32(weight))
		}
		program = program.Int("WINDOW_"+name, len(s.weights[axis])).Define("WEIGHTS_"+name, list.String())
	}
	pair := func(v [2]float64) engine.Value { return engine.Values(float32(v[0]), float32(v[1])) }
	return x.Launch(program, "ssim", engine.Line(engine.CeilDiv(size.Z, depth)*size.Y*(size.X/span), group),
		in[0], in[1], out, engine.Int4(size), engine.Int(span), engine.Int(depth),
		pair(s.centre), pair(s.scale), pair(s.level), engine.Float(s.unbias()))
}

// moments are weighted means of the two images, of the sum of their squares and of their product.
type moments struct{ a, b, squares, product float64 }

func (m moments) plus(weight float64, o moments) moments {
	return moments{m.a + weight*o.a, m.b + weight*o.b, m.squares + weight*o.squares, m.product + weight*o.product}
}

// inGo has float64, so plain sums along z, y and x will do.
func (s *similarity) inGo(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
	size, width, scores := out.Shape(), in[0].Shape().X, engine.Samples[float32](out.Buffer)
	return x.Parallel(size.Z*size.Y, func(first, end int) {
		// rows holds the window's rows, already summed along z; row y is at y modulo their number.
		rows, columns := make([]moments, s.window.Y*width), make([]moments, width)
		row := func(y int) []moments { return rows[y%s.window.Y*width:][:width] }
		for r := first; r < end; r++ {
			z, y := r/size.Y, r%size.Y
			clear(columns)
			for k, weight := range s.weights[engine.Y] {
				if r == first || y == 0 || k == s.window.Y-1 {
					s.sumAlongZ(row(y+k), in, z, y+k)
				}
				for i, m := range row(y + k) {
					columns[i] = columns[i].plus(weight, m)
				}
			}
			for i := range size.X {
				var m moments
				for k, weight := range s.weights[engine.X] {
					m = m.plus(weight, columns[i+k])
				}
				scores[r*size.X+i] = float32(s.score(m))
			}
		}
	})
}

func (s *similarity) sumAlongZ(row []moments, in []engine.Tile, z, y int) {
	clear(row)
	for k, weight := range s.weights[engine.Z] {
		at := ((z+k)*in[0].Shape().Y + y) * len(row)
		a, b := engine.Samples[float32](in[0].Buffer)[at:][:len(row)], engine.Samples[float32](in[1].Buffer)[at:][:len(row)]
		for i := range row {
			p, q := (float64(a[i])-s.centre[0])*s.scale[0], (float64(b[i])-s.centre[1])*s.scale[1]
			row[i] = row[i].plus(weight, moments{p, q, p*p + q*q, p * q})
		}
	}
}

func (s *similarity) score(m moments) float64 {
	const c1, c2 = 0.01 * 0.01, 0.03 * 0.03
	unbias, a, b := s.unbias(), m.a+s.level[0], m.b+s.level[1]
	spread, shared := unbias*(m.squares-m.a*m.a-m.b*m.b), unbias*(m.product-m.a*m.b)
	return (2*a*b + c1) * (2*shared + c2) / ((a*a + b*b + c1) * (spread + c2))
}
