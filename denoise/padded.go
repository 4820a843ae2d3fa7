package denoise

import (
	"cmp"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// padded describes a stage that works on a copy of its input in which the edge rule
// has been applied.
type padded struct {
	// reach is how far the voxels that decide a result lie from it.
	reach volume.Shape
	edge  volume.Edge
	fill  float64
	// cover widens an output box to the voxels that run computes. Those outside the
	// box are dropped, so their input may be anything.
	cover func(out volume.Box) volume.Box
	// copies counts run's own buffers of the padded size.
	copies int
	run    func(x *engine.Exec, padded, out engine.Tile) error
}

func (p padded) box(out volume.Box) volume.Box {
	const widestVector = 16
	box, reach := p.cover(out), volume.Point(p.reach)
	box = volume.Box{Min: box.Min.Sub(reach), Max: box.Max.Add(reach)}
	box.Max.X += engine.Mod(-box.Shape().X, widestVector)
	return box
}

func (p padded) stage(name string, in *engine.Stage) (*engine.Stage, error) {
	edge, err := engine.EdgeOr(p.edge, volume.Reflect)
	if err = cmp.Or(err, engine.RequireReal(in)); err != nil {
		return nil, err
	}
	if edge == volume.Constant && !(math.Abs(p.fill) <= math.MaxFloat32) {
		return nil, engine.Invalidf("the fill value, %v, is not a finite float32", p.fill)
	}
	stage := &engine.Stage{Name: name, Info: in.Info, Inputs: []*engine.Stage{in}, Need: engine.Halo(p.reach, in.Info.Shape, edge)}
	stage.Info.Type = volume.Float32
	stage.Scratch = func(_ []volume.Box, out volume.Box) []int64 {
		return slices.Repeat([]int64{engine.SizeOf(p.box(out), volume.Float32)}, 1+p.copies)
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		tile, err := window.PadFloats(x, in[0], p.box(out.Box), edge, p.fill)
		if err != nil {
			return err
		}
		return p.run(x, tile, out)
	}
	return stage, nil
}

// newProgram returns a program that may use lanes and weight_of.
func newProgram(x *engine.Exec, file string) engine.Program {
	return engine.NewProgram("lanes.cl", "denoise_weight.cl", file).Flag("SCALAR", x.GPU)
}

// launchInParts runs a slow kernel in launches of about a tenth of a second, so that
// it can be cancelled and trips no display's watchdog. The kernel's first argument is
// the index of the launch's first group, and taps is a group's count of weights.
func launchInParts(x *engine.Exec, program engine.Program, kernel string, groups, group, taps int, args ...engine.Arg) error {
	const tapsPerUnit = 1 << 28
	part := x.ComputeUnits * max(tapsPerUnit/taps, 2)
	for first := 0; first < groups; first += part {
		if first > 0 {
			if err := x.Sync(); err != nil {
				return err
			}
		}
		grid := engine.Line(min(part, groups-first)*group, group)
		if err := x.Launch(program, kernel, grid, append([]engine.Arg{engine.Int(first)}, args...)...); err != nil {
			return err
		}
	}
	return nil
}

// parallelInParts is [engine.Exec.Parallel] for slow work, with the same purpose as
// [launchInParts].
func parallelInParts(x *engine.Exec, n, taps int, work func(first, end int)) error {
	const tapsPerRange, rangesPerCore = 1 << 24, 16
	part := rangesPerCore * x.ComputeUnits * max(tapsPerRange/taps, 1)
	for start := 0; start < n; start += part {
		if err := x.Parallel(min(part, n-start), func(first, end int) { work(start+first, start+end) }); err != nil {
			return err
		}
	}
	return nil
}

// weightOf is the twin of denoise_weight.cl.
func weightOf(exponent float32) float32 {
	const rounder = 12582912 + 127
	if exponent < -60 {
		return 0
	}
	whole := exponent + rounder
	f := exponent - (whole - rounder)
	return (1 + f*(0.693124193+f*(0.240240986+f*(0.0559064247+f*0.00958285304)))) * math.Float32frombits(math.Float32bits(whole)<<23)
}
