package denoise

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// NLM is non-local means: each voxel becomes a mean over its search window, in which
// a voxel counts more the more its patch resembles the centre's. With m the mean
// squared difference between the two patches, the weight is
//
//	exp(-max(0, m - 2·Sigma²) / H²)
//
// The time grows with the volume of the search window, and not with that of the patch.
type NLM struct {
	// H is the strength, in the image's units. The default is 0.9·Sigma.
	H float64
	// Sigma is the standard deviation of the noise. If H is given it is 0 by default,
	// and otherwise it is estimated.
	Sigma float64
	// PatchRadius is at most 10 along each axis. The default is 1, or 2 for a 2-D image.
	PatchRadius volume.Shape
	// SearchRadius is at most 100 along each axis. The default is 3, or 7 for a 2-D image.
	SearchRadius volume.Shape
	// Edge is Reflect by default, and Fill is the value outside for Constant.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

const (
	mostPatch, mostRadius = 10, 100
	// nlmStrength is the default H for noise of 1.
	nlmStrength = 0.9
)

// Definition implements compute.Op.
func (n NLM) Definition() engine.Definition { return engine.Define("nlm", n.build) }

func (n NLM) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	patch, search := 1, 3
	if dimensions(in.Info.Shape) < 3 {
		patch, search = 2, 7
	}
	n.PatchRadius, n.SearchRadius = cmp.Or(n.PatchRadius, volume.Cube(patch)), cmp.Or(n.SearchRadius, volume.Cube(search))
	if err := cmp.Or(checkLevel("h", n.H), checkLevel("sigma", n.Sigma),
		checkRange("the patch radius", n.PatchRadius, mostPatch), checkRange("the search radius", n.SearchRadius, mostRadius)); err != nil {
		return nil, err
	}
	p := newNLMPlan(d.Traits(), alongLongAxes(n.PatchRadius, in.Info.Shape), alongLongAxes(n.SearchRadius, in.Info.Shape))
	reach := volume.Shape(volume.Point(p.patch).Add(volume.Point(p.search)))
	stage, err := padded{reach: reach, edge: n.Edge, fill: n.Fill, cover: p.cover, run: p.run}.stage("nlm", in)
	if err != nil {
		return nil, err
	}
	setSigma := func(sigma float64) {
		h := cmp.Or(n.H, nlmStrength*sigma)
		p.scale = float32(-math.Log2E / (h * h * float64(boxOf(p.patch).Len())))
		p.bias = float32(min(2*math.Log2E*sigma*sigma/(h*h), math.MaxFloat32))
	}
	if n.H == 0 && n.Sigma == 0 {
		return withNoise(stage, in, setSigma), nil
	}
	setSigma(n.Sigma)
	return stage, nil
}

// nlmPlan cuts the volume into blocks, each of which goes through all offsets at once.
// Rounding depends on a voxel's place in its block, so the blocks are laid out from
// the volume's origin, whatever the tiles.
type nlmPlan struct {
	patch, search volume.Shape
	block         volume.Shape
	// slack is what a block reads past its patches along y and x.
	slack volume.Point
	// On a GPU a layer of a block has rows rows, and split items share each line.
	rows, split int
	// A weight is 2 to the power of scale·(sum of squared differences) + bias.
	scale, bias float32
}

// The largest block on a CPU.
const cpuDepth, cpuRows, cpuWidth = 8, 16, 64

// The layers of a block on a GPU, and their rows and columns with the patches.
const gpuDepth, gpuSide = 4, 32

func newNLMPlan(traits engine.Traits, patch, search volume.Shape) *nlmPlan {
	p := &nlmPlan{patch: patch, search: search, block: volume.Shape{Z: cpuDepth, Y: cpuRows, X: cpuWidth}}
	flat := patch.Z == 0 && search.Z == 0
	if !traits.GPU {
		if p.slack.X = traits.VectorWidth; flat {
			p.block.Z = 1
		}
		return p
	}
	// Long columns leave room for one group on a multiprocessor, which had better be large.
	if p.split = 2; traits.NVIDIA && patch.Z > 1 {
		p.split = 4
	}
	inner := func(radius int) int { return (gpuSide - 2*max(radius, 1)) / p.split * p.split }
	p.rows = inner(patch.Y)
	p.block = volume.Shape{Z: gpuDepth, Y: p.rows, X: inner(patch.X)}
	if traits.LocalMemory <= 32<<10 {
		p.block.X = min(p.block.X, inner(2)) // a wider block takes every byte, and drivers keep some
	}
	p.slack = volume.Point{Y: gpuSide - 2*patch.Y - p.block.Y, X: gpuSide - 2*patch.X - p.block.X}
	if flat {
		p.block.Z, p.block.Y = 1, gpuDepth*p.rows
	}
	return p
}

// blocks returns the first corner and the counts of the blocks that hold a box.
func (p *nlmPlan) blocks(box volume.Box) (corner volume.Point, counts volume.Shape) {
	lo, hi := engine.Axes(box.Min), engine.Axes(box.Max)
	for axis, n := range engine.Axes(p.block) {
		lo[axis] -= lo[axis] % n
		hi[axis] = engine.CeilDiv(hi[axis]-lo[axis], n)
	}
	return engine.PointOf(lo), engine.ShapeOf(hi)
}

func (p *nlmPlan) cover(out volume.Box) volume.Box {
	corner, counts := p.blocks(out)
	size := volume.Point{Z: counts.Z * p.block.Z, Y: counts.Y * p.block.Y, X: counts.X * p.block.X}
	return volume.Box{Min: corner, Max: corner.Add(size).Add(p.slack)}
}

func (p *nlmPlan) run(x *engine.Exec, in, out engine.Tile) error {
	corner, counts := p.blocks(out.Box)
	taps := p.block.Len() * boxOf(p.search).Len()
	if x.Go {
		return parallelInParts(x, counts.Len(), taps, func(first, end int) {
			block := p.newBlock(in)
			for i := first; i < end; i++ {
				at := volume.Point{Z: i / counts.X / counts.Y * p.block.Z, Y: i / counts.X % counts.Y * p.block.Y, X: i % counts.X * p.block.X}
				block.denoise(out, corner.Add(at))
			}
		})
	}
	args := []engine.Arg{in, engine.Int4(in.Shape()), out, engine.Int4(out.Shape()), engine.Int4(corner.Sub(out.Box.Min)),
		engine.Int4(p.block), engine.Int4(counts), engine.Int4(p.search), engine.Float(p.scale), engine.Float(p.bias)}
	if !x.GPU {
		program := newProgram(x, "nlm_cpu.cl").Int("DEPTH", cpuDepth).Int("ROWS", cpuRows).Int("WIDTH", cpuWidth).Int("MOST_PATCH", mostPatch)
		return launchInParts(x, program, "nlm", counts.Len(), 1, taps, append(args, engine.Int4(p.patch))...)
	}
	program := newProgram(x, "nlm_gpu.cl").Int("DEPTH", gpuDepth).Int("SPLIT", p.split).Int("OUT_Y", p.rows).Int("OUT_X", p.block.X).
		Int("PATCH_Z", p.patch.Z).Int("PATCH_Y", p.patch.Y).Int("PATCH_X", p.patch.X)
	return launchInParts(x, program, "nlm", counts.Len(), gpuSide*gpuDepth*p.split, taps, args...)
}
