package spectral

import (
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Step is work on single voxels that is fused into the transforms along X.
//
// Program is compiled in front of the pass, and has no generated text. It defines,
// as fft_tiles.cl does:
//
//	STEP_PARAMS, STEP_ARGS   the parameters that Args fills, and their names
//	StepInput                what the step reads for one voxel
//	StepInput step_load(int x, int y, int z, STEP_PARAMS)
//	float step_apply(float v, StepInput in, int x, int y, int z, STEP_PARAMS)
//
// step_load does all the reading, and step_apply returns the voxel's new value.
// Voxels come in no fixed order, so one must not read what another writes.
type Step struct {
	Program engine.Program
	Args    []engine.Arg
	// Row is the Go twin. It changes a row in place, and is called concurrently.
	Row func(row []float32, z, y int)
}

// program returns the step's program, followed by what the passes call it through.
func (s Step) program() engine.Program {
	names := make([]string, len(s.Args))
	for i := range names {
		names[i] = "p" + strconv.Itoa(i)
	}
	list := "(" + strings.Join(names, ", ") + ")"
	return s.Program.With("fft_step.cl").
		Define("AS_FIELDS"+list, strings.Join(names, "; ")+";").
		Define("AS_MEMBERS"+list, "step."+strings.Join(names, ", step."))
}

func stepProgram(kind string) engine.Program {
	return engine.NewProgram("fft_tiles.cl").Flag(kind, true)
}

// Load returns the step that gives grid voxel p the value of a real tile at
// origin+p, counted from the tile's first voxel and extended by the edge rule.
func Load(in engine.Tile, origin volume.Point, edge volume.Edge, fill float64) Step {
	shape := in.Shape()
	return Step{
		Program: stepProgram("LOAD").Type("IN", in.Type),
		Args:    []engine.Arg{in, engine.Int4(shape), engine.Int4(origin), engine.Int(edge), engine.Float(fill)},
		Row: func(row []float32, z, y int) {
			z, y = engine.EdgeIndex(z+origin.Z, shape.Z, edge), engine.EdgeIndex(y+origin.Y, shape.Y, edge)
			start := (z*shape.Y + y) * shape.X
			for i := 0; i < len(row); {
				x, run := engine.EdgeIndex(i+origin.X, shape.X, edge), 1
				if x == i+origin.X && x >= 0 {
					run = min(shape.X-x, len(row)-i)
				}
				if min(z, y, x) < 0 {
					row[i], run = float32(fill), 1
				} else {
					engine.LoadRow(row[i:i+run], in, start+x)
				}
				i += run
			}
		},
	}
}

// loadPeriodic returns the step that puts a tile into a grid of zeros, with its voxel
// centre first and the voxels before that wrapped round to the end.
func loadPeriodic(in engine.Tile, centre volume.Point, grid volume.Shape) Step {
	shape := in.Shape()
	return Step{
		Program: stepProgram("LOAD_PERIODIC").Type("IN", in.Type),
		Args:    []engine.Arg{in, engine.Int4(shape), engine.Int4(centre), engine.Int4(grid)},
		Row: func(row []float32, z, y int) {
			if z, y = (z+centre.Z)%grid.Z, (y+centre.Y)%grid.Y; z < shape.Z && y < shape.Y {
				start := (z*shape.Y + y) * shape.X
				engine.LoadRow(row[:shape.X-centre.X], in, start+centre.X)
				engine.LoadRow(row[grid.X-centre.X:], in, start)
			}
		},
	}
}

// loadWhole is [Load] for a tile that is the grid.
func loadWhole(in engine.Tile) Step {
	shape := in.Shape()
	return Step{
		Program: stepProgram("LOAD_WHOLE").Type("IN", in.Type),
		Args:    []engine.Arg{in, engine.Int4(shape)},
		Row:     func(row []float32, z, y int) { engine.LoadRow(row, in, (z*shape.Y+y)*shape.X) },
	}
}

// Store returns the step that fills a real tile with the grid's voxels from origin
// on. It serves one pass.
func Store(x *engine.Exec, out engine.Tile, origin volume.Point) Step {
	return StoreEvery(x, out, origin, volume.Cube(1))
}

// StoreEvery is [Store] for the voxels that lie stride apart. It suits only
// [Convolver.Inverse].
func StoreEvery(x *engine.Exec, out engine.Tile, origin volume.Point, stride volume.Shape) Step {
	shape := out.Shape()
	step := Step{Program: stepProgram("STORE").Type("OUT", out.Type).Flag("STRIDED", stride != volume.Cube(1))}
	step.Row = func(row []float32, z, y int) {
		z, y, row = z-origin.Z, y-origin.Y, row[origin.X:]
		if min(z, y) < 0 || z%stride.Z+y%stride.Y != 0 || z/stride.Z >= shape.Z || y/stride.Y >= shape.Y {
			return
		}
		for i := 1; stride.X > 1 && i < shape.X; i++ {
			row[i] = row[i*stride.X]
		}
		x.StoreRow(out, (z/stride.Z*shape.Y+y/stride.Y)*shape.X, row[:shape.X])
	}
	if !x.Go {
		step.Args = []engine.Arg{out, engine.Int4(shape), engine.Int4(origin), engine.Int4(stride), x.ClipCounter(out)}
	}
	return step
}
