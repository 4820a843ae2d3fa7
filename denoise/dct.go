package denoise

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// DCT is sliding-DCT thresholding. It takes the orthonormal cosine transform of the block at
// every position, drops the small coefficients, transforms back, and averages the blocks that
// cover each voxel. A block's mean is always kept.
//
// Coefficients below 2.5·Sigma are dropped and those above 3.5·Sigma kept, and the share that is
// kept rises linearly between. With a sharp threshold, rounding would decide, and devices disagree.
type DCT struct {
	// Sigma is the standard deviation of the noise. By default it is estimated.
	Sigma float64
	// Block is at most 16 along each axis, where 0 means 1. The default is 4, or 8 for a 2-D
	// image. The time grows with its volume.
	Block volume.Shape
	// Edge is Reflect by default, and Fill is the value outside for Constant.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// rampStart is where coefficients begin to be kept, in sigmas. The ramp is one sigma wide.
const rampStart = 2.5

// Definition implements compute.Op.
func (t DCT) Definition() engine.Definition { return engine.Define("dct", t.build) }

func (t DCT) build(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	const mostBlock = 16
	standard := 4
	if dimensions(in.Info.Shape) < 3 {
		standard = 8
	}
	block := cmp.Or(t.Block, volume.Cube(standard))
	if err := cmp.Or(checkLevel("sigma", t.Sigma), checkRange("the block", block, mostBlock)); err != nil {
		return nil, err
	}
	reach := alongLongAxes(volume.Shape{Z: max(block.Z-1, 0), Y: max(block.Y-1, 0), X: max(block.X-1, 0)}, in.Info.Shape)
	p := newDCTPlan(reach)
	// The sums along x run past the last row.
	cover := func(out volume.Box) volume.Box { return volume.Box{Min: out.Min, Max: out.Max.Add(volume.Point{Y: 2})} }
	stage, err := padded{reach: reach, edge: t.Edge, fill: t.Fill, cover: cover, copies: p.buffers(), run: p.run}.stage("dct", in)
	if err != nil {
		return nil, err
	}
	setSigma := func(sigma float64) { p.slope = float32(1 / sigma) }
	if t.Sigma == 0 {
		return withNoise(stage, in, setSigma), nil
	}
	setSigma(t.Sigma)
	return stage, nil
}

type dctPlan struct {
	size [3]int
	// weights holds each axis's basis, frequency by frequency, from forward[axis] on. From
	// backward[axis] on are the weights that transform back and average.
	weights           []float32
	forward, backward [3]int
	slope             float32
}

func newDCTPlan(reach volume.Shape) *dctPlan {
	p := &dctPlan{}
	for axis, r := range engine.Axes(reach) {
		p.size[axis] = r + 1
	}
	for axis, n := range p.size {
		// dct_shrink does not average, so the sums along x do it for y too.
		share := [3]int{n, 1, n * p.size[engine.Y]}[axis]
		basis := make([]float32, 2*n*n)
		for k := range n {
			for j := range n {
				weight := math.Sqrt(float64(min(k+1, 2))/float64(n)) * math.Cos(math.Pi*float64((2*j+1)*k)/float64(2*n))
				basis[k*n+j], basis[n*n+k*n+n-1-j] = float32(weight), float32(weight/float64(share))
			}
		}
		p.forward[axis], p.backward[axis] = len(p.weights), len(p.weights)+n*n
		p.weights = append(p.weights, basis...)
	}
	return p
}

// buffers counts what run allocates.
func (p *dctPlan) buffers() int {
	if p.size[engine.Z] == 1 {
		return 2
	}
	return 4
}

// run leaves the result for the first voxel of out at the first index of a buffer.
func (p *dctPlan) run(x *engine.Exec, in, out engine.Tile) error {
	buffers := make([]*engine.Buffer, p.buffers())
	for i := range buffers {
		var err error
		if buffers[i], err = x.Alloc(engine.SizeOf(in.Box, volume.Float32)); err != nil {
			return err
		}
	}
	band, result := buffers[0], buffers[1]
	planes, cleaned := in.Buffer, result
	shape, depth := in.Shape(), p.size[engine.Z]
	if depth > 1 {
		planes, cleaned = buffers[2], buffers[3]
	}
	// Each step fills as many rows as the next one reads.
	blockRows := (shape.Z - depth + 1) * shape.Y
	bandRows := blockRows - 2*(p.size[engine.Y]-1) - 1
	cleanRows := bandRows - 1
	pass, err := p.on(x, shape)
	for kz := 0; kz < depth && err == nil; kz++ {
		if depth > 1 {
			err = pass.taps(planes, in.Buffer, blockRows, engine.Z, p.forward[engine.Z]+kz*depth, false)
		}
		for kx, width := 0, p.size[engine.X]; kx < width && err == nil; kx++ {
			if err = pass.shrink(band, planes, bandRows, p.forward[engine.X]+kx*width, kz == 0 && kx == 0); err == nil {
				err = pass.taps(cleaned, band, cleanRows, engine.X, p.backward[engine.X]+kx*width, kx > 0)
			}
		}
		if depth > 1 && err == nil {
			err = pass.taps(result, cleaned, cleanRows-(depth-1)*shape.Y, engine.Z, p.backward[engine.Z]+kz*depth, kz > 0)
		}
		if err == nil {
			err = x.Sync()
		}
	}
	if err != nil {
		return err
	}
	return x.CopyBox(out, out.Box.Min, engine.Tile{Buffer: result, Box: shape.Box().Add(out.Box.Min), Type: volume.Float32}, out.Box)
}

// dctPass runs the kernels of dct.cl, or their twins, on buffers of one shape.
type dctPass struct {
	*dctPlan
	x                 *engine.Exec
	shape             volume.Shape
	table             *engine.Buffer
	program           engine.Program
	group, run, lanes int
}

// dctStrip is the rows that an item walks down.
const dctStrip = 64

func (p *dctPlan) on(x *engine.Exec, shape volume.Shape) (pass dctPass, err error) {
	pass = dctPass{dctPlan: p, x: x, shape: shape, group: 16, run: 4, lanes: x.VectorWidth}
	if x.Go {
		return pass, nil
	}
	if x.GPU {
		pass.group, pass.lanes = 128, 1
	}
	var basis strings.Builder
	for row := range slices.Chunk(p.basisY(), p.size[engine.Y]) {
		basis.WriteString("{")
		for _, weight := range row {
			fmt.Fprintf(&basis, "%xf,", weight)
		}
		basis.WriteString("},")
	}
	pass.program = engine.NewProgram("lanes.cl", "dct.cl").Flag("SCALAR", x.GPU).Int("GROUP", pass.group).Int("RUN", pass.run).
		Int("SIZE", p.size[engine.Y]).Int("TAPS", p.size[engine.X]).Define("BASIS", basis.String()).
		Define("RAMP_START", strconv.FormatFloat(rampStart, 'x', -1, 32)+"f")
	pass.table, err = engine.Table(x, p.weights)
	return pass, err
}

func (p *dctPlan) basisY() []float32 { return p.weights[p.forward[engine.Y]:p.backward[engine.Y]] }

func flag(on bool) engine.Int {
	if on {
		return 1
	}
	return 0
}

// taps sets or adds to the first rows of dst the sums along an axis with the weights from first on.
func (p dctPass) taps(dst, src *engine.Buffer, rows, axis, first int, add bool) error {
	pitch, step, taps := p.shape.X, stepsOf(p.shape)[axis], p.size[axis]
	if !p.x.Go {
		return p.x.Launch(p.program, "dct_taps", engine.Line(engine.CeilDiv(rows*pitch, p.lanes*p.run*p.group)*p.group, p.group),
			src, dst, engine.Values(int64(rows*pitch)), engine.Int(step), engine.Int(taps), p.table, engine.Int(first), flag(add))
	}
	from, to := engine.Samples[float32](src), engine.Samples[float32](dst)
	return p.x.Parallel(rows, func(firstRow, end int) {
		for at := firstRow * pitch; at < end*pitch; at += pitch {
			if !add {
				clear(to[at:][:pitch])
			}
			addTaps(to[at:][:pitch], from[at:], step, p.weights[first:][:taps])
		}
	})
}

// addTaps adds to each sum the weighted samples from its own index on, step apart.
func addTaps(sums, samples []float32, step int, weights []float32) {
	n := len(sums)
	for ; len(weights) >= 4; weights = weights[4:] {
		a, b, c, d := samples[:n], samples[step:][:n], samples[2*step:][:n], samples[3*step:][:n]
		wa, wb, wc, wd := weights[0], weights[1], weights[2], weights[3]
		for i := range sums {
			sums[i] = sums[i] + wa*a[i] + wb*b[i] + wc*c[i] + wd*d[i]
		}
		samples = samples[min(4*step, len(samples)):]
	}
	for j, weight := range weights {
		for i, v := range samples[j*step:][:n] {
			sums[i] += weight * v
		}
	}
}

// shrink fills the first rows of dst with the cleaned band whose weights along x start at first.
func (p dctPass) shrink(dst, src *engine.Buffer, rows, first int, keepsMean bool) error {
	pitch, strips := p.shape.X, engine.CeilDiv(rows, dctStrip)
	if !p.x.Go {
		return p.x.Launch(p.program, "dct_shrink", engine.Line(strips*pitch/p.lanes, p.group),
			src, dst, engine.Int(pitch), engine.Int(rows), engine.Int(dctStrip), p.table, engine.Int(first), engine.Float(p.slope), flag(keepsMean))
	}
	const width = 64 // columns at a time, so that a strip stays in the cache
	from, to, size := engine.Samples[float32](src), engine.Samples[float32](dst), p.size[engine.Y]
	across := engine.CeilDiv(pitch, width)
	return p.x.Parallel(strips*across, func(firstItem, end int) {
		samples, coefficients, sums := make([]float32, (dctStrip+2*size)*width), make([]float32, (dctStrip+size)*width), make([]float32, dctStrip*width)
		for item := firstItem; item < end; item++ {
			top, left := item/across*dctStrip, item%across*width
			count, n := min(dctStrip, rows-top), min(width, pitch-left)
			clear(samples)
			clear(sums)
			for y := range count + 2*(size-1) {
				addTaps(samples[y*n:][:n], from[(top+y)*pitch+left:], 1, p.weights[first:][:p.size[engine.X]])
			}
			for k := range size {
				kept := coefficients[:(count+size-1)*n]
				clear(kept)
				if addTaps(kept, samples, n, p.basisY()[k*size:][:size]); k > 0 || !keepsMean {
					dropSmall(kept, p.slope)
				}
				addTaps(sums[:count*n], kept, n, p.weights[p.backward[engine.Y]+k*size:][:size])
			}
			for y := range count {
				copy(to[(top+y)*pitch+left:][:n], sums[y*n:])
			}
		}
	})
}

func dropSmall(coefficients []float32, slope float32) {
	for i, c := range coefficients {
		gain := math.Float32frombits(math.Float32bits(c)&^(1<<31))*slope - rampStart
		if gain < 0 {
			coefficients[i] = 0
		} else if gain < 1 {
			coefficients[i] = c * gain
		}
	}
}
