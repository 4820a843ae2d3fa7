package window

import (
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Box returns the stage that takes the Mean, Min or Max of each window.
func Box(d *engine.Device, name string, in *engine.Stage, w Window, mode Mode) (*engine.Stage, error) {
	for axis := range w.Size {
		if w.repeats(axis, in.Info.Shape) {
			w.collapse(axis)
		}
	}
	return separable{Window: w, mode: mode}.stage(d, name, in)
}

// Separable returns the stage that correlates with weights along Z, then Y, then X.
// Each axis has as many as the window is long, or none to leave it alone. As in
// SciPy, the fill value applies afresh in each pass.
func Separable(d *engine.Device, name string, in *engine.Stage, w Window, weights [3][]float64) (*engine.Stage, error) {
	s := separable{Window: w, mode: Weigh}
	for axis, taps := range weights {
		if w.repeats(axis, in.Info.Shape) && len(taps) > 0 {
			sum := 0.0
			for _, weight := range taps {
				sum += weight
			}
			taps = []float64{sum}
			s.collapse(axis)
		}
		for _, weight := range taps {
			if narrow := float64(float32(weight)); math.IsNaN(narrow) || math.IsInf(narrow, 0) {
				return nil, engine.Invalidf("the weights along %s hold %v, which is not a finite float32", engine.AxisNames[axis], weight)
			}
			s.weights[axis] = append(s.weights[axis], float32(weight))
		}
		if len(taps) == 0 {
			s.weights[axis] = []float32{1}
		}
	}
	return s.stage(d, name, in)
}

type separable struct {
	Window
	mode    Mode
	weights [3][]float32
}

// pass filters along one axis: output o combines the inputs at
// offset + o·stride + tap·step. A pass with no taps only converts.
type pass struct {
	axis, taps, offset, stride, step int
	weights                          []float32
	edge                             volume.Edge
	fill                             float64
	divisor                          float32

	// src and start index the tiles made so far, of which 0 is the input. A start
	// other than 0 is added to the sums.
	src, start int
	in, out    volume.Shape
	outType    volume.Type
	// thenX is a pass along x that the same kernel does, which gives out and outType.
	thenX *pass
	// thenZ is a pass along z that it does after that.
	thenZ *pass
}

// view returns the sizes of the axes before and after the pass's own.
func (p pass) view() (outer, inner int) {
	in := engine.Axes(p.in)
	outer, inner = 1, 1
	for axis, n := range in {
		if axis < p.axis {
			outer *= n
		} else if axis > p.axis {
			inner *= n
		}
	}
	return outer, inner
}

func (p pass) lengths() (in, out int) { return engine.Axes(p.in)[p.axis], engine.Axes(p.out)[p.axis] }

func (p pass) withLength(n int) pass {
	out := engine.Axes(p.in)
	out[p.axis] = n
	p.out = engine.ShapeOf(out)
	return p
}

func (s separable) stage(d *engine.Device, name string, in *engine.Stage) (*engine.Stage, error) {
	stage, err := s.Stage(name, in, s.mode)
	if err != nil {
		return nil, err
	}
	inType := in.Info.Type
	stage.Scratch = func(in []volume.Box, out volume.Box) []int64 {
		return scratchOf(s.plan(d.Traits(), inType, in[0], out))
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		return s.run(x, s.plan(x.Traits, inType, in[0].Box, out.Box), in[0], out)
	}
	return stage, nil
}

// plan lists the passes for a tile. Which arithmetic they do depends on the window
// and the device alone.
func (s separable) plan(traits engine.Traits, inType volume.Type, in, out volume.Box) []pass {
	var passes []pass
	shape, between := in.Shape(), inType
	if !s.mode.picks() {
		between = volume.Float32
		if traits.Go && inType != between {
			passes = append(passes, pass{in: shape, out: shape, outType: between})
		}
	}
	offsets, summed, filtered := engine.Axes(s.covered(out).Min.Sub(in.Min)), 1.0, false
	order := [3]int{engine.Z, engine.Y, engine.X}
	if s.fitsOneTrip(traits, s.mode, inType) {
		order = [3]int{engine.Y, engine.X, engine.Z}
	}
	for _, axis := range order {
		taps := s.Size[axis]
		idle := taps == 1 && s.Stride[axis] == 1 && (s.mode != Weigh || s.weights[axis][0] == 1)
		if idle && (filtered || axis != engine.X) {
			continue
		}
		p := pass{
			axis: axis, taps: taps, offset: offsets[axis], stride: s.Stride[axis], step: 1, weights: s.weights[axis],
			edge: s.Edge, fill: s.Fill * summed, divisor: 1, src: len(passes), in: shape, outType: between,
		}.withLength(engine.Axes(out.Shape())[axis])
		if s.mode == Mean {
			// Sums of bytes are exact in half the memory.
			if !traits.Go && inType == volume.Uint8 && !filtered && taps <= 257 && s.Edge != volume.Constant {
				p.outType = volume.Uint16
			}
			summed *= float64(taps)
		}
		passes = append(passes, s.inBlocks(traits, p, between)...)
		shape, filtered = p.out, true
	}
	passes[len(passes)-1].divisor = float32(summed)
	if traits.GPU {
		return fuse(traits, s.mode, passes)
	}
	return passes
}

// inBlocks turns a pass over a long box into two of about its square root: one
// reduces short blocks, and the other combines blocks that lie a step apart. Unlike
// a running sum, this subtracts nothing, so it keeps NaNs and rounding local.
func (s separable) inBlocks(traits engine.Traits, p pass, between volume.Type) []pass {
	longest := 32
	if traits.GPU {
		longest = mostUnrolledBox
	} else if traits.Go && s.mode.picks() {
		longest = 8 // these have no vector instructions
	}
	if s.mode == Weigh || p.taps <= longest {
		return []pass{p}
	}
	step := int(math.Sqrt(float64(p.taps)))
	count, rest := p.taps/step, p.taps%step
	_, length := p.lengths()
	blocks := p.withLength((length-1)*p.stride + (count-1)*step + 1)
	blocks.taps, blocks.stride, blocks.outType = step, 1, between
	if s.mode.picks() {
		blocks.taps, rest = step+rest, 0 // blocks may overlap
	}
	whole := p
	whole.taps, whole.step, whole.offset, whole.src, whole.in = count, step, 0, p.src+1, blocks.out
	if rest == 0 {
		return []pass{blocks, whole}
	}
	tail := p
	tail.taps, tail.offset, tail.outType = rest, p.offset+count*step, between
	whole.start = p.src + 2
	return []pass{blocks, tail, whole}
}

// needed reports whether any of the passes reads a tile.
func needed(passes []pass, tile int) bool {
	return slices.ContainsFunc(passes, func(p pass) bool { return p.src == tile || p.start == tile })
}

// scratchOf returns the largest set of buffers that is in use at once.
func scratchOf(passes []pass) (peak []int64) {
	var most int64
	for i := range passes {
		var live []int64
		var total int64
		for k, p := range passes[:min(i+1, len(passes)-1)] {
			if k == i || needed(passes[i:], k+1) {
				bytes := engine.SizeOf(p.out.Box(), p.outType)
				live, total = append(live, bytes), total+bytes
			}
		}
		if total > most {
			peak, most = live, total
		}
	}
	for _, p := range passes {
		if len(p.weights) > 0 {
			peak = append(peak, 4*int64(len(p.weights)))
		}
	}
	return peak
}

func (s separable) run(x *engine.Exec, passes []pass, in, out engine.Tile) (err error) {
	tiles := []engine.Tile{in}
	for i, p := range passes {
		dst := out
		if i < len(passes)-1 {
			if p.out.Len() > engine.MaxTileSamples {
				return engine.ErrOutOfMemory // the runner tries smaller tiles
			}
			if dst, err = x.NewTile(p.out.Box(), p.outType); err != nil {
				return err
			}
		}
		var start *engine.Buffer
		if p.start != 0 {
			start = tiles[p.start].Buffer
		}
		switch src := tiles[p.src]; {
		case p.taps == 0:
			err = x.ConvertTile(dst, src)
		case !x.Go:
			err = launchPass(x, s.mode, p, src, start, dst)
		case s.mode.picks():
			err = twinsByType[src.Type].extreme(x, s.mode, p, src, dst)
		default:
			err = sumGo(x, p, src, start, dst)
		}
		if err != nil {
			return err
		}
		for k := 1; k < len(tiles); k++ {
			if tiles[k].Buffer != nil && !needed(passes[i+1:], k) {
				x.Free(tiles[k].Buffer)
				tiles[k].Buffer = nil
			}
		}
		tiles = append(tiles, dst)
	}
	return nil
}
