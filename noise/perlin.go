package noise

import (
	"cmp"
	"iter"
	"math"
	"math/big"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/random"
	"github.com/voxcl/voxcl/volume"
)

// Perlin is smooth gradient noise in 2-D or 3-D, as float32 between about -1 and 1.
// It takes only the shape and voxel size of its input, which may be a
// compute.Blank. It is 0 on the lattice points, and repeats after 256 cells.
type Perlin struct {
	// Cell is the distance between the first octave's lattice points in voxels, at
	// least 1. The default is 32 along each axis.
	Cell volume.Vec
	// Octaves is the number of layers, each with half the cell of the one before.
	// The default is 1, and the most is 16.
	Octaves int
	// Persistence is each octave's amplitude relative to the one before, 0.5 by
	// default. The amplitudes add up to 1.
	Persistence float64
	Seed        uint64
	_           [0]func()
}

// Definition implements compute.Op.
func (p Perlin) Definition() engine.Definition { return engine.Define("perlin", p.build) }

// lattice is a checked Perlin.
type lattice struct {
	table [256]uint8
	// step is a voxel's size in cells, as an 8.56 fixed-point number.
	step                   [3]uint64
	octaves                int
	amplitude, persistence float32
}

func (p Perlin) build(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	l, err := p.lattice()
	if err != nil {
		return nil, err
	}
	stage := &engine.Stage{Name: "perlin", Info: in.Info, Converts: true, Run: l.run}
	stage.Info.Type = volume.Float32
	return stage, nil
}

func (p Perlin) lattice() (*lattice, error) {
	const mostOctaves, mostPersistence = 16, 16
	l := &lattice{octaves: cmp.Or(p.Octaves, 1), persistence: float32(cmp.Or(p.Persistence, 0.5))}
	if l.octaves < 1 || l.octaves > mostOctaves {
		return nil, engine.Invalidf("there can be 1 to %d octaves, not %d", mostOctaves, p.Octaves)
	}
	if !(p.Persistence >= 0 && p.Persistence <= mostPersistence) {
		return nil, engine.Invalidf("the persistence, %v, must be between 0 and %d", p.Persistence, mostPersistence)
	}
	for axis, cell := range engine.VecAxes(p.Cell) {
		if cell = cmp.Or(cell, 32); !within(cell, 1) {
			return nil, engine.Invalidf("the cell along %s, %v, must be finite and at least 1 voxel", engine.AxisNames[axis], cell)
		}
		// Rounding up puts a voxel on its lattice point, not just short of it.
		step, _ := new(big.Float).SetPrec(128).Quo(big.NewFloat(0x1p56), big.NewFloat(cell)).Uint64()
		l.step[axis] = step + 1
	}
	total := 0.0
	for octave := range l.octaves {
		total += math.Pow(float64(l.persistence), float64(octave))
	}
	l.amplitude = float32(1 / total)
	stream := random.NewStream(p.Seed, random.ForPerlin, 0)
	for i := range l.table {
		bits, _, _, _ := stream.Bits()
		j := uint64(bits) * uint64(i+1) >> 32
		l.table[i] = l.table[j]
		l.table[j] = uint8(i)
	}
	return l, nil
}

func (l *lattice) run(x *engine.Exec, _ []engine.Tile, out engine.Tile) error {
	if x.Go {
		return x.ParallelRuns(out.Box, func(runs iter.Seq[engine.Run]) {
			row := make([]float32, engine.RunLength)
			for run := range runs {
				l.fill(row[:run.Len], run.Start)
				x.StoreRow(out, run.At, row[:run.Len])
			}
		})
	}
	table, err := engine.Table(x, l.table[:])
	if err != nil {
		return err
	}
	return x.Launch(engine.NewProgram("perlin.cl").Type("OUT", out.Type), "perlin", engine.Line(out.Shape().Len(), 128),
		out, engine.Int4(out.Shape()), engine.Int4(out.Box.Min), table, engine.Values(l.step[engine.X], l.step[engine.Y], l.step[engine.Z], 0),
		engine.Int(l.octaves), engine.Float(l.amplitude), engine.Float(l.persistence), x.ClipCounter(out))
}

func (l *lattice) locate(axis, i, octave int) (cell uint8, fraction float32) {
	position := uint64(i) * l.step[axis] << octave
	return uint8(position >> 56), float32(float32(position>>32&0xFFFFFF) * 0x1p-24)
}

// corner is a lattice point's contribution along a row: along·x + across.
type corner struct{ along, across float32 }

func (c corner) at(x float32) float32 { return float32(c.along*x) + c.across }

// gradients are the directions to a cube's edges as (z, y, x), four of them twice.
var gradients = [16][3]float32{
	{0, 1, 1}, {0, 1, -1}, {0, -1, 1}, {0, -1, -1}, {1, 0, 1}, {1, 0, -1}, {-1, 0, 1}, {-1, 0, -1},
	{1, 1, 0}, {1, -1, 0}, {-1, 1, 0}, {-1, -1, 0}, {0, 1, 1}, {1, -1, 0}, {0, 1, -1}, {-1, -1, 0},
}

// fill looks up the eight corners once for each cell that a row passes through.
func (l *lattice) fill(row []float32, start volume.Point) {
	clear(row)
	amplitude := l.amplitude
	for octave := range l.octaves {
		cellZ, z := l.locate(engine.Z, start.Z, octave)
		cellY, y := l.locate(engine.Y, start.Y, octave)
		var corners [8]corner
		v, w, current := fade(y), fade(z), -1
		for i := range row {
			cellX, x := l.locate(engine.X, start.X+i, octave)
			if int(cellX) != current {
				current = int(cellX)
				for k := range uint8(8) {
					dz, dy, dx := k>>2, k>>1&1, k&1
					g := &gradients[l.table[l.table[l.table[l.table[octave]+cellZ+dz]+cellY+dy]+cellX+dx]&15]
					corners[k] = corner{g[2], g[0]*(z-float32(dz)) + g[1]*(y-float32(dy))}
				}
			}
			u := fade(x)
			value := blend(blend(corners[0].at(x), corners[1].at(x-1), u), blend(corners[2].at(x), corners[3].at(x-1), u), v)
			if z > 0 {
				far := blend(blend(corners[4].at(x), corners[5].at(x-1), u), blend(corners[6].at(x), corners[7].at(x-1), u), v)
				value = blend(value, far, w)
			}
			row[i] += float32(amplitude * value)
		}
		amplitude *= l.persistence
	}
}

// The conversions round each product, as the kernel does, on processors that fuse.

func fade(t float32) float32 { return t * t * t * (float32((float32(t*6)-15)*t) + 10) }

func blend(a, b, t float32) float32 { return float32((b-a)*t) + a }
