package varying

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// folding is the adjoint of extending an image by an edge rule.
type folding struct {
	image, before, after [3]int
	edge                 volume.Edge
}

// Fold returns the stage that adds the margins of a float32 stage to the voxels that an
// edge rule copies them from.
func Fold(in *engine.Stage, before, after volume.Point, edge volume.Edge) *engine.Stage {
	info := in.Info
	info.Shape = volume.Shape(volume.Point(info.Shape).Sub(before).Sub(after))
	f := folding{engine.Axes(info.Shape), engine.Axes(before), engine.Axes(after), edge}
	return &engine.Stage{
		Name: in.Name, Info: info, Inputs: []*engine.Stage{in}, Need: f.need, Run: f.run,
		Scratch: func(in []volume.Box, out volume.Box) []int64 {
			from, to := in[0].Shape(), out.Shape()
			return []int64{4 * int64(from.Z+from.Y+from.X+to.Z+to.Y+to.X+3)}
		},
	}
}

// eachMargin visits the indexes of the margins along an axis that are copies of a voxel in box.
func (f folding) eachMargin(axis int, box volume.Box, visit func(extended, voxel int)) {
	n, before := f.image[axis], f.before[axis]
	for i := range before + f.after[axis] {
		if i >= before {
			i += n
		}
		if voxel := engine.EdgeIndex(i-before, n, f.edge); voxel >= engine.Axes(box.Min)[axis] && voxel < engine.Axes(box.Max)[axis] {
			visit(i, voxel)
		}
	}
}

func (f folding) need(out volume.Box, _ int) volume.Box {
	moved := out.Add(engine.PointOf(f.before))
	lo, hi := engine.Axes(moved.Min), engine.Axes(moved.Max)
	for axis := range lo {
		f.eachMargin(axis, out, func(i, _ int) { lo[axis], hi[axis] = min(lo[axis], i), max(hi[axis], i+1) })
	}
	return engine.BoxOf(lo, hi)
}

// lists returns the table that the kernel fold describes.
func (f folding) lists(in, out volume.Box) (lists []int32, starts [3]int) {
	for axis, n := range engine.Axes(out.Shape()) {
		first, base := engine.Axes(out.Min)[axis], engine.Axes(in.Min)[axis]
		copies := make([][]int32, n)
		f.eachMargin(axis, out, func(i, voxel int) { copies[voxel-first] = append(copies[voxel-first], int32(i-base)) })
		starts[axis] = len(lists)
		lists = append(lists, make([]int32, n+1)...)
		for i := range n {
			lists[starts[axis]+i] = int32(len(lists))
			lists = append(append(lists, int32(first+i+f.before[axis]-base)), copies[i]...)
		}
		lists[starts[axis]+n] = int32(len(lists))
	}
	return lists, starts
}

func (f folding) run(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
	lists, starts := f.lists(in[0].Box, out.Box)
	from, to := in[0].Shape(), out.Shape()
	if !x.Go {
		table, err := engine.Table(x, lists)
		if err != nil {
			return err
		}
		return launch(x, "fold", out, in[0], engine.Int4(to), engine.Int4(from), table, engine.Int4(engine.ShapeOf(starts)))
	}
	sources := func(axis, i int) []int32 { return lists[lists[starts[axis]+i]:lists[starts[axis]+i+1]] }
	dst, src := engine.Samples[float32](out.Buffer), engine.Samples[float32](in[0].Buffer)
	return x.Parallel(to.Z*to.Y, func(first, end int) {
		clear(dst[first*to.X : end*to.X])
		for row := first; row < end; row++ {
			for _, z := range sources(engine.Z, row/to.Y) {
				for _, y := range sources(engine.Y, row%to.Y) {
					for i := range to.X {
						var sum float32
						for _, k := range sources(engine.X, i) {
							sum += src[(int(z)*from.Y+int(y))*from.X+int(k)]
						}
						dst[row*to.X+i] += sum
					}
				}
			}
		}
	})
}
