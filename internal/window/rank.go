package window

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// MaxRankVolume bounds the voxels in a rank filter's window, which all take part in
// every output.
const MaxRankVolume = 1 << 24

// Rank returns the stage that picks the sample with a given place, from 0, in each
// sorted window.
func Rank(d *engine.Device, name string, in *engine.Stage, w Window, place int) (*engine.Stage, error) {
	for axis, size := range w.Size {
		if w.repeats(axis, in.Info.Shape) {
			place /= size
			w.collapse(axis)
		}
	}
	switch count := engine.ShapeOf(w.Size).Len(); {
	case place == 0:
		return Box(d, name, in, w, Min)
	case place == count-1:
		return Box(d, name, in, w, Max)
	case count > MaxRankVolume:
		return nil, engine.Invalidf("a window of %v has more than %d voxels", engine.ShapeOf(w.Size), MaxRankVolume)
	}
	stage, err := w.Stage(name, in, rank)
	if err != nil {
		return nil, err
	}
	form := newRankForm(d.Traits(), w, in.Info.Type)
	stage.Scratch = func(_ []volume.Box, out volume.Box) []int64 {
		padded := form.padded(out, form.block)
		if form.bits {
			return []int64{engine.SizeOf(padded, form.acc), form.planeBytes(padded.Shape())}
		}
		return []int64{engine.SizeOf(padded, form.acc)}
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		if x.Go {
			return twinsByType[out.Type].rank(x, w, place, in[0], out)
		}
		return form.launch(x, place, in[0], out)
	}
	return stage, nil
}

// rankForm is how rank.cl is compiled for a window.
type rankForm struct {
	Window
	arithmetic
	// block is the outputs of one item.
	block [3]int
	// network is set where a network does the work, sharing it along the walk axis.
	network bool
	walk    int
	// bits is set where rank_bits.cl does it instead.
	bits bool
}

func newRankForm(traits engine.Traits, w Window, t volume.Type) rankForm {
	f := rankForm{Window: w, arithmetic: newArithmetic(traits, rank, t, t), block: [3]int{1, 1, 1}}
	if traits.Go {
		return f
	}
	// Larger networks take seconds to compile, and outgrow the registers.
	count, most := engine.ShapeOf(w.Size).Len(), 125
	if traits.GPU {
		most = 225
	}
	f.network = count <= most
	f.bits = traits.GPU && !f.network && w.fitsInBits()
	if w.Size[engine.Y] > w.Size[engine.Z] {
		f.walk = engine.Y
	}
	if f.network && w.Stride[f.walk] == 1 && w.Size[f.walk] > 1 {
		// More outputs share more work, and make the network longer.
		switch {
		case traits.GPU && count <= 27:
			f.block[f.walk] = 8
		case traits.GPU:
			f.block[f.walk] = 4
		default:
			f.block[f.walk] = 2
		}
	}
	switch {
	case w.Stride[engine.X] != 1:
		f.lanes = 1
	case traits.GPU && f.network && t.Size() <= 2:
		f.arithmetic = f.widened(volume.Int16, volume.Uint16)
		f.lanes = 2
	}
	f.block[engine.X] = f.lanes
	return f
}

func (f rankForm) launch(x *engine.Exec, place int, in, out engine.Tile) error {
	padded, err := f.pad(x, f.arithmetic, in, f.padded(out.Box, f.block))
	if err != nil {
		return err
	}
	if f.bits {
		return f.launchBits(x, place, padded, out)
	}
	program := f.program(x.Traits, "rank.cl")
	if f.network {
		spec := networkSpec{slices: f.Size[f.walk], rows: f.Size[1-f.walk], columns: f.Size[engine.X], outputs: f.block[f.walk], place: place}
		program = program.Flag("ALONG_Z", f.walk == engine.Z).Int("RUN", spec.outputs).Int("SLICES", spec.slices).
			Int("SLICE_ROWS", spec.rows).Int("SLICE_COLUMNS", spec.columns).Int("PLACE", place).
			Generated(func() string { return buildNetwork(spec, f.floatKeys()).macro() })
	} else {
		program = program.Type("MASK", map[int]volume.Type{1: volume.Int8, 2: volume.Int16, 4: volume.Int32, 8: volume.Int64}[f.acc.Size()])
	}
	items, group := 1, 16
	for axis, n := range engine.Axes(out.Shape()) {
		items *= engine.CeilDiv(n, f.block[axis])
	}
	if x.GPU {
		group = min(x.MaxGroup, 128)
	}
	return x.Launch(program, "select_rank", engine.Line(items, group), padded, engine.Int4(padded.Shape()), out, engine.Int4(out.Shape()),
		engine.Int4(engine.ShapeOf(f.Size)), engine.Int4(engine.ShapeOf(f.Stride)), engine.Int(place))
}

func rankGo[T engine.Real](x *engine.Exec, w Window, place int, in, out engine.Tile) error {
	box, src, dst := w.padded(out.Box, [3]int{1, 1, 1}), engine.Samples[T](in.Buffer), engine.Samples[T](out.Buffer)
	padded, err := padGo(x, w, in, box, func(row []T, at int) { copy(row, src[at:]) })
	if err != nil {
		return err
	}
	shape, from, size, stride := out.Shape(), box.Shape(), engine.ShapeOf(w.Size), engine.ShapeOf(w.Stride)
	offsets := make([]int, size.Len())
	for i := range offsets {
		offsets[i] = (i/size.X/size.Y*from.Y+i/size.X%size.Y)*from.X + i%size.X
	}
	return x.Parallel(shape.Z*shape.Y, func(first, end int) {
		window, spare := make([]T, len(offsets)), make([]T, len(offsets))
		for i := first; i < end; i++ {
			row := padded[(i/shape.Y*stride.Z*from.Y+i%shape.Y*stride.Y)*from.X:]
		voxels:
			for k := range shape.X {
				corner := row[k*stride.X:]
				for j, offset := range offsets {
					v := corner[offset]
					if v != v {
						dst[i*shape.X+k] = v
						continue voxels
					}
					window[j] = v
				}
				dst[i*shape.X+k] = quickselect(window, spare, place)
			}
		}
	})
}

// quickselect returns the sample with a given place in sorted order, and overwrites
// both slices. Its inner loop has no branch to mispredict.
func quickselect[T engine.Real](samples, spare []T, place int) T {
	for len(samples) > 1 {
		a, b, c := samples[0], samples[len(samples)/2], samples[len(samples)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		below, above := 0, 0
		for _, v := range samples {
			samples[below], spare[above] = v, v
			below += count(v < pivot)
			above += count(v > pivot)
		}
		switch firstAbove := len(samples) - above; {
		case place < below:
			samples = samples[:below]
		case place < firstAbove:
			return pivot
		default:
			samples, spare, place = spare[:above], samples, place-firstAbove
		}
	}
	return samples[0]
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
