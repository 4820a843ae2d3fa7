package compute

import (
	"cmp"
	"slices"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Kernel runs a user's kernel as an operation, so that it chains, tiles and reads
// files like any other. The kernel runs once for each voxel, and starts with an
// input, an output and the macro VX_TILE:
//
//	__kernel void slope(__global const float *in, __global float *out, VX_TILE, float scale) {
//		VX_WRITE(out, scale * (VX_READ(in, 0, 0, 1) - VX_READ(in, 0, 0, -1)));
//	}
//
// VX_READ(in, dz, dy, dx) is a neighbour, with the edge rule applied, and
// VX_WRITE(out, value) stores the voxel, which every item must do. VX_Z, VX_Y and
// VX_X are its position in the volume, whose size is VX_NZ, VX_NY and VX_NX.
//
// The input is converted to the type that in points to, and the result has that of
// out. Complex samples are float2 or double2.
type Kernel struct {
	// Program comes from [Device.Build], and Name is one of its kernels.
	Program *Program
	Name    string
	// Halo is how far the kernel reads along each axis. Reading further is an error.
	Halo volume.Shape
	// Edge is [volume.Reflect] by default. Fill is the value for [volume.Constant].
	Edge volume.Edge
	Fill float64
	// Args are for the parameters after VX_TILE. Every tile sees an array whole, and
	// must not write to it.
	Args []Arg
	_    [0]func()
}

// Definition implements [Op].
func (k Kernel) Definition() engine.Definition {
	return engine.Define(cmp.Or(k.Name, "kernel"), k.build)
}

const (
	// tileParameters counts in, out and those of VX_TILE.
	tileParameters = 9
	mostHalo       = 1 << 20
)

func (k Kernel) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	parameters, err := k.Program.signature(d, k.Name)
	if err != nil {
		return nil, err
	}
	if len(parameters) < tileParameters || parameters[2].Name != "vx_size" || pointee(parameters[0]) == 0 || pointee(parameters[1]) == 0 {
		return nil, engine.Invalidf("the kernel must start with (__global const T *in, __global U *out, VX_TILE), for sample types T and U")
	}
	if halo := engine.Axes(k.Halo); slices.Min(halo[:]) < 0 || slices.Max(halo[:]) > mostHalo {
		return nil, engine.Invalidf("the halo, %v, must be 0 to %d along each axis", k.Halo, mostHalo)
	}
	if k.Edge, err = engine.EdgeOr(k.Edge, volume.Reflect); err != nil {
		return nil, err
	}
	bound, err := bind(d, parameters[tileParameters:], k.Args)
	if err != nil {
		return nil, err
	}
	if in, err = engine.Convert(in, pointee(parameters[0])); err != nil {
		return nil, err
	}
	shape := in.Info.Shape
	stage := &engine.Stage{Name: k.Name, Info: in.Info, Inputs: append([]*engine.Stage{in}, bound.arrays...)}
	stage.Info.Type = pointee(parameters[1])
	stage.Need = func(out volume.Box, i int) volume.Box {
		if i > 0 {
			return stage.Inputs[i].Info.Shape.Box()
		}
		return engine.Halo(k.Halo, shape, k.Edge)(out, i)
	}
	stage.Scratch = func(_ []volume.Box, out volume.Box) []int64 {
		size := out.Shape()
		return []int64{4 * int64(size.Z+size.Y+size.X+2*(k.Halo.Z+k.Halo.Y+k.Halo.X))}
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		return k.run(x, in[0], out, shape, bound.with(in[1:]))
	}
	return stage, nil
}

// pointee returns the sample type that a global pointer points to, or 0.
func pointee(p cl.Parameter) volume.Type {
	for t := volume.Int8; t <= volume.Complex128; t++ {
		if p.Space == cl.Global && p.Type == cName(t, 1)+"*" {
			return t
		}
	}
	return 0
}

// offsets returns user.cl's vx_table.
func (k Kernel) offsets(in, out volume.Box) (table []int32) {
	stride := 1
	for _, axis := range []int{engine.X, engine.Y, engine.Z} {
		halo, start, n := engine.Axes(k.Halo)[axis], engine.Axes(out.Min.Sub(in.Min))[axis], engine.Axes(in.Shape())[axis]
		for i := -halo; i < engine.Axes(out.Shape())[axis]+halo; i++ {
			table = append(table, int32(max(engine.EdgeIndex(start+i, n, k.Edge)*stride, -1)))
		}
		stride *= n
	}
	return table
}

func (k Kernel) run(x *engine.Exec, in, out engine.Tile, shape volume.Shape, own []engine.Arg) error {
	table, tableErr := engine.Table(x, k.offsets(in.Box, out.Box))
	fill, fillErr := engine.Table(x, engine.ConvertValue(k.Fill, in.Type))
	flag, flagErr := x.Alloc(4)
	if err := cmp.Or(tableErr, fillErr, flagErr); err != nil {
		return err
	}
	strayed := make([]int32, 1)
	if err := x.Write(flag, engine.AsBytes(strayed)); err != nil {
		return err
	}
	size := out.Shape()
	grid := engine.Grid{Items: [3]int{size.X, size.Y, size.Z}, Group: x.FitGroup([3]int{32, 4, 1})}
	args := []engine.Arg{in, out, engine.Int4(size), engine.Int4(out.Box.Min), engine.Int4(k.Halo), engine.Int4(shape), table, fill, flag}
	if err := x.Launch(k.Program.source, k.Name, grid, append(args, own...)...); err != nil {
		return err
	}
	if err := x.Read(engine.AsBytes(strayed), flag); err != nil || strayed[0] == 0 {
		return err
	}
	return engine.Invalidf("the kernel reads beyond its halo, %v", k.Halo)
}
