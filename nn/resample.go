package nn

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Upsample enlarges every channel by whole factors, as PyTorch's Upsample does.
type Upsample struct {
	// Factor is 1 along an axis where it is 0.
	Factor volume.Shape
	// Linear interpolates between the centres of the voxels, where otherwise each is
	// repeated.
	Linear bool
	_      [0]func()
}

func (u Upsample) frozen() (part, error) {
	return upsample{orOnes(u.Factor), u.Linear}, within("factor", orOnes(u.Factor), 1, mostStride)
}

type upsample struct {
	factor [3]int
	linear bool
}

func (u upsample) apply(in *tensor) (*tensor, error) {
	var op resample
	var shape [3]int
	for axis, factor := range u.factor {
		shape[axis] = in.shape[axis] * factor
		z := zoom{length: in.shape[axis], round: math.Floor, position: func(i int) float64 { return float64(i / factor) }}
		if u.linear {
			z.round, z.position = nil, func(i int) float64 { return (float64(i)+0.5)/float64(factor) - 0.5 }
		}
		op.axes[axis] = z
	}
	return newTensor(op, in.channels, shape, in)
}

// source is the kernel's Source.
type source struct {
	index    int
	fraction float32
}

// mapping says where the outputs along one axis come from.
type mapping interface {
	source(output int) source
	need(lo, hi int) (first, end int)
}

// zoom is a mapping that never goes backwards.
type zoom struct {
	length   int // of the input
	position func(output int) float64
	round    func(float64) float64 // nil to interpolate
}

func (z zoom) source(output int) source {
	at := z.position(output)
	if z.round != nil {
		at = z.round(at)
	}
	at = min(max(at, 0), float64(z.length-1))
	return source{int(at), float32(at - math.Floor(at))}
}

func (z zoom) need(lo, hi int) (first, end int) {
	last := z.source(hi - 1)
	return z.source(lo).index, last.index + 1 + int(math.Ceil(float64(last.fraction)))
}

// border is a mapping that adds samples before the input, or cuts them off.
type border struct {
	length, before int
	edge           volume.Edge
}

func (b border) source(output int) source {
	return source{index: engine.EdgeIndex(output-b.before, b.length, b.edge)}
}

func (b border) need(lo, hi int) (first, end int) {
	lo, hi = lo-b.before, hi-b.before
	if b.edge == volume.Wrap && (lo < 0 || hi > b.length) {
		return 0, b.length
	}
	box := engine.Reach(engine.BoxOf([3]int{0, 0, lo}, [3]int{1, 1, hi}), volume.Shape{Z: 1, Y: 1, X: b.length}, b.edge)
	return box.Min.X, box.Max.X
}

// pad extends a tensor, or crops it by negative amounts.
func pad(in *tensor, before, after [3]int, edge volume.Edge, fill float32) (*tensor, error) {
	op, shape := resample{fill: fill}, in.shape
	for axis, n := range in.shape {
		op.axes[axis] = border{n, before[axis], edge}
		shape[axis] += before[axis] + after[axis]
	}
	if before == [3]int{} && after == before {
		return in, nil
	}
	return newTensor(op, in.channels, shape, in)
}

// resample is the operation that maps each axis on its own.
type resample struct {
	axes [3]mapping
	fill float32
}

func (r resample) need(axis, lo, hi int) (first, end int) { return r.axes[axis].need(lo, hi) }

func (r resample) tableBytes() int64 { return 8 }

func (r resample) run(x executor, inputs []view, out view) error {
	in := inputs[0]
	var sources [3][]source
	var table []uint32
	for axis, n := range out.size {
		for i := range n {
			s := r.axes[axis].source(out.min[axis] + i)
			s.index -= in.min[axis]
			sources[axis], table = append(sources[axis], s), append(table, uint32(s.index), math.Float32bits(s.fraction))
		}
	}
	if x.Go {
		return x.eachRow(out, out.channels, func(z, c, y int) {
			r.row(out.row(z, c, y), in, c, sources[engine.Z][z], sources[engine.Y][y], sources[engine.X])
		})
	}
	buffer, err := engine.Table(x.Exec, table)
	if err != nil {
		return err
	}
	return x.launch("resample", out, out.channels, in.Buffer, in.layoutArg(), out.Buffer, out.layoutArg(), buffer, engine.Float(r.fill))
}

func (r resample) row(dst []float32, in view, channel int, z, y source, xs []source) {
	if z.index < 0 || y.index < 0 {
		fill(dst, r.fill)
		return
	}
	first := true
	for dz, wz := range z.weights() {
		for dy, wy := range y.weights() {
			src, weight := in.row(z.index+dz, channel, y.index+dy), wz*wy
			for i, x := range xs {
				v := r.fill
				if x.index >= 0 {
					v = src[x.index]
				}
				if x.fraction != 0 {
					v = v*(1-x.fraction) + src[x.index+1]*x.fraction
				}
				if v *= weight; !first {
					v += dst[i]
				}
				dst[i] = v
			}
			first = false
		}
	}
}

// weights returns those of the one or two samples from index on.
func (s source) weights() []float32 {
	if s.fraction == 0 {
		return []float32{1}
	}
	return []float32{1 - s.fraction, s.fraction}
}
