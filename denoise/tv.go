package denoise

import (
	"cmp"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// TV is total variation denoising. It approaches the image u that minimises
//
//	½·Σ(u - input)² + Weight·Σ|∇u|
//
// by Chambolle's iteration, exactly as scikit-image's denoise_tv_chambolle does with eps=0,
// except that integers are not rescaled. It refuses NaN and infinite samples.
//
// A volume that does not fit the device is cut into tiles that overlap by 24 voxels. That is
// exact for up to 25 iterations. With more, an edge just past the overlap changes the result
// by up to about 1e-7·Weight in 50 iterations, 0.002·Weight in 200 and 0.02·Weight in 1000.
type TV struct {
	// Weight is in the image's units: more gives a flatter image. The default is 0.95 times
	// the estimated noise, over the square root of the number of axes.
	Weight float64
	// Iterations is 50 by default. As in scikit-image, the first gives the input.
	Iterations int
	_          [0]func()
}

const (
	tvOverlap = 24
	// tvStrength is the default Weight for noise of 1 on a line.
	tvStrength = 0.95
)

// Definition implements compute.Op.
func (t TV) Definition() engine.Definition { return engine.Define("tv", t.build) }

func (t TV) build(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	if t.Iterations < 0 {
		return nil, engine.Invalidf("the number of iterations, %d, is negative", t.Iterations)
	}
	in, err := asFloats(in)
	if err = cmp.Or(err, checkLevel("the weight", t.Weight)); err != nil {
		return nil, err
	}
	axes := float64(max(dimensions(in.Info.Shape), 1))
	s := &tvSolver{updates: cmp.Or(t.Iterations, 50) - 1, step: 1 / (2 * axes), weight: t.Weight}
	stage := &engine.Stage{Name: "tv", Info: in.Info, Inputs: []*engine.Stage{in}, Approximate: s.updates > tvOverlap, Run: s.run}
	stage.Need = engine.Halo(volume.Cube(min(s.updates, tvOverlap)), in.Info.Shape, volume.Nearest)
	stage.Scratch = func(in []volume.Box, _ volume.Box) []int64 {
		g := tvGridOf(in[0].Shape())
		return slices.Repeat([]int64{g.bytes()}, 1+2*len(g.axes()))
	}
	stage.Prepare = func(job *engine.Job) (err error) {
		if err = job.Hold(in); err == nil {
			err = reduce.RequireFinite(job, in)
		}
		if err == nil && t.Weight == 0 {
			s.weight, err = noiseToRemove(job, in, "tv")
			s.weight *= tvStrength / math.Sqrt(axes)
		}
		return err
	}
	return stage, nil
}

type tvSolver struct {
	updates      int
	step, weight float64
}

// tvGrid is the layout of tv.cl's buffers.
type tvGrid struct {
	size         volume.Shape
	margin, back int
}

func tvGridOf(size volume.Shape) tvGrid {
	const alignment = 32 // also more than any vector
	g := tvGrid{size: size}
	if size.Z > 1 {
		g.back = size.Y * size.X
	}
	g.margin = (engine.CeilDiv(max(g.back, size.X), alignment) + 1) * alignment
	return g
}

func (g tvGrid) bytes() int64 { return 4 * int64(g.size.Len()+2*g.margin) }

// axes lists the components of the field.
func (g tvGrid) axes() []int {
	if g.back == 0 {
		return []int{engine.Y, engine.X}
	}
	return []int{engine.Z, engine.Y, engine.X}
}

// field has a buffer for each of [tvGrid.axes].
type field [3]*engine.Buffer

func (s *tvSolver) run(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
	g := tvGridOf(in[0].Shape())
	f, err := g.start(x, in[0].Buffer)
	var p, next field
	for _, axis := range g.axes() {
		for _, buffer := range []**engine.Buffer{&p[axis], &next[axis]} {
			if err == nil {
				*buffer, err = g.start(x, nil)
			}
		}
	}
	// Waiting for the device costs about as much as iterating on a million voxels.
	between := min(max(1<<26/g.size.Len(), 1), 64)
	for i := 1; i <= s.updates && err == nil; i++ {
		if err = g.iterate(x, f, p, next, float32(s.step), float32(s.step/s.weight)); err == nil && i%between == 0 {
			err = x.Iterated(i+1, s.updates+1)
		}
		p, next = next, p
	}
	if err != nil {
		return err
	}
	if in[0].Box == out.Box {
		return g.image(x, f, p, out.Buffer)
	}
	whole := engine.Tile{Buffer: next[engine.X], Box: in[0].Box, Type: volume.Float32}
	if err := g.image(x, f, p, whole.Buffer); err != nil {
		return err
	}
	return x.CopyBox(out, out.Box.Min, whole, out.Box)
}

// launch runs a kernel of tv.cl over a box of samples.
func (g tvGrid) launch(x *engine.Exec, kernel string, size volume.Shape, args ...engine.Arg) error {
	group, span, depth := 16, 4096, 1
	if x.GPU {
		group, span, depth = 256, 1, 8
	}
	program := engine.NewProgram("lanes.cl", "tv.cl").Flag("SCALAR", x.GPU).Flag("DEEP", g.back > 0).Int("SPAN", span).Int("DEPTH", depth)
	return x.Launch(program, kernel, engine.Line(engine.CeilDiv(size.Z, depth)*size.Y*engine.CeilDiv(size.X, span), group), args...)
}

// start returns a new buffer that holds samples, or zeros for nil, between margins of zeros.
func (g tvGrid) start(x *engine.Exec, samples *engine.Buffer) (*engine.Buffer, error) {
	buffer, err := x.Alloc(g.bytes())
	if err != nil {
		return nil, err
	}
	if !x.Go {
		return buffer, g.launch(x, "tv_start", volume.Shape{Z: 1, Y: 1, X: int(g.bytes() / 4)}, samples, buffer, engine.Int(g.margin), engine.Int(g.size.Len()))
	}
	clear(engine.Samples[float32](buffer))
	if samples != nil {
		copy(engine.Samples[float32](buffer)[g.margin:], engine.Samples[float32](samples))
	}
	return buffer, nil
}

func (g tvGrid) args(f *engine.Buffer, p field, more ...engine.Arg) []engine.Arg {
	return append([]engine.Arg{f, p[0], p[1], p[2], engine.Int4(g.size), engine.Int(g.margin), engine.Int(g.back)}, more...)
}

func (g tvGrid) iterate(x *engine.Exec, f *engine.Buffer, p, next field, step, rate float32) error {
	rows, n := g.size.Z*g.size.Y, g.size.X
	if !x.Go {
		return g.launch(x, "tv_iterate", g.size, g.args(f, p, next[0], next[1], next[2], engine.Float(step), engine.Float(rate))...)
	}
	return x.Parallel(rows, func(first, end int) {
		u, below, behind, spare := make([]float32, n), make([]float32, n), make([]float32, n), make([]float32, n)
		for row := first; row < end; row++ {
			if row == first || row%g.size.Y == 0 {
				g.imageRow(u, f, p, row)
			}
			// Past the last row or plane the gradient is 0.
			if copy(below, u); (row+1)%g.size.Y != 0 {
				g.imageRow(below, f, p, row+1)
			}
			if copy(behind, u); row+g.size.Y < rows {
				g.imageRow(behind, f, p, row+g.size.Y)
			}
			from, to := [3][]float32{spare}, [3][]float32{spare}
			for _, axis := range g.axes() {
				from[axis], to[axis] = g.row(p[axis], row, 0), g.row(next[axis], row, 0)
			}
			updateRow(to, from, u, below, behind, step, rate)
			u, below = below, u
		}
	})
}

func updateRow(to, from [3][]float32, u, below, behind []float32, step, rate float32) {
	for i, own := range u {
		alongZ, alongY, alongX := behind[i]-own, below[i]-own, u[min(i+1, len(u)-1)]-own
		a, b, c := alongZ*rate, alongY*rate, alongX*rate
		shrink := 1 / (1 + float32(math.Sqrt(float64(a*a+b*b+c*c))))
		to[0][i], to[1][i], to[2][i] = (from[0][i]-step*alongZ)*shrink, (from[1][i]-step*alongY)*shrink, (from[2][i]-step*alongX)*shrink
	}
}

// row returns a row of a buffer, moved back by some samples.
func (g tvGrid) row(buffer *engine.Buffer, row, back int) []float32 {
	return engine.Samples[float32](buffer)[g.margin+row*g.size.X-back:][:g.size.X]
}

func (g tvGrid) imageRow(u []float32, f *engine.Buffer, p field, row int) {
	clear(u)
	for _, axis := range g.axes() {
		before, own := g.row(p[axis], row, stepsOf(g.size)[axis])[:len(u)], g.row(p[axis], row, 0)[:len(u)]
		for i := range u {
			u[i] += before[i] - own[i]
		}
	}
	for i, v := range g.row(f, row, 0)[:len(u)] {
		u[i] += v
	}
}

func (g tvGrid) image(x *engine.Exec, f *engine.Buffer, p field, image *engine.Buffer) error {
	rows, n := g.size.Z*g.size.Y, g.size.X
	if !x.Go {
		return g.launch(x, "tv_image", g.size, g.args(f, p, image)...)
	}
	return x.Parallel(rows, func(first, end int) {
		for row := first; row < end; row++ {
			g.imageRow(engine.Samples[float32](image)[row*n:][:n], f, p, row)
		}
	})
}
