package noise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/random"
	"github.com/voxcl/voxcl/volume"
)

// PhantomOptions are settings for [NewPhantom]. Nil means the defaults.
type PhantomOptions struct {
	Seed uint64
	// Beads and Filaments count the objects. If both are 0, there is a bead for
	// every 4096 voxels and a filament for every 16384, counting a volume of fewer
	// than 8 planes as 8, and at least one of each.
	Beads, Filaments int
	// Peak is the most that the objects add to Background. The default is 1.
	Peak, Background float64
	// Spacing is the voxel size in micrometres. If it is given, beads are round in
	// space, as far as the voxels allow.
	Spacing volume.Vec
	_       [0]func()
}

// Phantom is a float32 scene of fluorescent beads and curved filaments, before
// any blur or noise. It is a [volume.Reader] that draws each box when it is read,
// so it may be larger than memory.
//
// Beads are 2 to 5 voxels wide along X at half their height, and filaments 2 wide
// and 40 to 120 long. Objects cross the faces of the volume.
type Phantom struct {
	info             volume.Info
	peak, background float32
	// voxel is the voxel size in units of that along X.
	voxel [3]float64
	spots []spot // by depth
}

// spot is a bead, or one step of a filament: height·(1 - r²/radius²)³.
type spot struct {
	centre         [3]float32
	radius, height float32
}

const (
	leastRadius, mostRadius = 2.2, 5.5
	// thinnest, in voxels, keeps a spot from falling between two planes.
	thinnest                          = 1.5
	shortestFilament, longestFilament = 40, 120
	mostSpots                         = 1 << 28
)

// NewPhantom places the objects of a phantom.
func NewPhantom(shape volume.Shape, options *PhantomOptions) (*Phantom, error) {
	o := *cmp.Or(options, &PhantomOptions{})
	p := &Phantom{
		info: volume.Info{Shape: shape, Type: volume.Float32, Spacing: o.Spacing},
		peak: float32(cmp.Or(o.Peak, 1)), background: float32(o.Background),
	}
	if err := p.info.Validate(); err != nil {
		return nil, err
	}
	if o.Beads == 0 && o.Filaments == 0 {
		voxels := float64(max(shape.Z, 8)) * float64(shape.Y*shape.X)
		o.Beads, o.Filaments = int(max(voxels/4096, 1)), int(max(voxels/16384, 1))
	}
	switch {
	case o.Beads < 0 || o.Filaments < 0:
		return nil, engine.Invalidf("a phantom cannot have %d beads and %d filaments", o.Beads, o.Filaments)
	case float64(o.Beads)+longestFilament*float64(o.Filaments) > mostSpots:
		return nil, engine.Invalidf("%d beads and %d filaments are too many for a phantom", o.Beads, o.Filaments)
	case !within(o.Peak, 0) || !within(o.Background, 0) || !within(o.Peak+o.Background, 0):
		return nil, engine.Invalidf("a phantom's peak, %v, and background, %v, must be finite and not negative", o.Peak, o.Background)
	}
	for axis, step := range engine.VecAxes(o.Spacing) {
		p.voxel[axis] = 1
		if step > 0 && o.Spacing.X > 0 {
			// No finer than an eighth, which bounds the work for a spot.
			p.voxel[axis] = max(step/o.Spacing.X, 0.125)
		}
	}
	for i := range o.Beads {
		p.addBead(random.NewStream(o.Seed, random.ForBead, uint64(i)))
	}
	for i := range o.Filaments {
		p.addFilament(random.NewStream(o.Seed, random.ForFilament, uint64(i)))
	}
	slices.SortStableFunc(p.spots, func(a, b spot) int { return cmp.Compare(a.centre[engine.Z], b.centre[engine.Z]) })
	return p, nil
}

func between(s *random.Stream, least, most float64) float64 {
	return least + (most-least)*float64(s.Uniform())
}

func (p *Phantom) anywhere(s *random.Stream) (position [3]float64) {
	for axis, n := range engine.Axes(p.info.Shape) {
		position[axis] = between(s, 0, float64(n))
	}
	return position
}

// add wraps a position into the volume, which keeps the density even.
func (p *Phantom) add(position [3]float64, radius, height float64) {
	added := spot{radius: float32(radius), height: float32(height)}
	for axis, n := range engine.Axes(p.info.Shape) {
		if length := float64(n); n > 1 {
			added.centre[axis] = float32(position[axis] - length*math.Floor(position[axis]/length) - 0.5)
		}
	}
	p.spots = append(p.spots, added)
}

func (p *Phantom) addBead(s random.Stream) {
	p.add(p.anywhere(&s), between(&s, leastRadius, mostRadius), between(&s, 0.5, 1))
}

// addFilament walks in unit steps along a curve that stays close to the y-x plane.
func (p *Phantom) addFilament(s random.Stream) {
	const overlap = leastRadius * 32 / 35 // the sum of unit spots along a line
	position, height := p.anywhere(&s), between(&s, 0.25, 0.6)/overlap
	heading, pitch, turn := between(&s, 0, 2*math.Pi), between(&s, -0.4, 0.4), 0.0
	for range int(between(&s, shortestFilament, longestFilament)) {
		p.add(position, leastRadius, height)
		turn = 0.9*turn + 0.015*float64(s.Normal())
		heading += turn
		for axis, step := range [3]float64{math.Sin(pitch), math.Cos(pitch) * math.Sin(heading), math.Cos(pitch) * math.Cos(heading)} {
			position[axis] += step / p.voxel[axis]
		}
	}
}

// Info describes the phantom. That of a nil phantom is zero, and so invalid.
func (p *Phantom) Info() volume.Info {
	if p == nil {
		return volume.Info{}
	}
	return p.info
}

// ReadBox implements [volume.Reader].
func (p *Phantom) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	if err := cmp.Or(p.Info().CheckBox(box, dst), ctx.Err()); err != nil {
		return err
	}
	samples := engine.FromBytes[float32](dst)
	clear(samples)
	reach := p.reach(mostRadius, engine.Z) + 1
	atDepth := func(z float64) int {
		i, _ := slices.BinarySearchFunc(p.spots, z, func(s spot, z float64) int { return cmp.Compare(float64(s.centre[engine.Z]), z) })
		return i
	}
	for _, s := range p.spots[atDepth(float64(box.Min.Z)-reach):atDepth(float64(box.Max.Z)+reach)] {
		p.draw(samples, box, s)
	}
	for i, v := range samples {
		samples[i] = p.background + float32(p.peak*min(v, 1)) // unfused on every processor
	}
	return nil
}

// reach returns a radius in voxels along an axis.
func (p *Phantom) reach(radius float32, axis int) float64 {
	return max(float64(radius)/p.voxel[axis], thinnest)
}

func (p *Phantom) draw(samples []float32, box volume.Box, s spot) {
	lo, hi := engine.Axes(box.Min), engine.Axes(box.Max)
	var scale [3]float64
	for axis, centre := range s.centre {
		reach := p.reach(s.radius, axis)
		lo[axis] = max(lo[axis], int(math.Ceil(float64(centre)-reach)))
		hi[axis] = min(hi[axis], int(math.Floor(float64(centre)+reach))+1)
		if scale[axis] = 1 / reach; lo[axis] >= hi[axis] {
			return
		}
	}
	square := func(axis, i int) float64 {
		d := (float64(i) - float64(s.centre[axis])) * scale[axis]
		return d * d
	}
	shape := box.Shape()
	for z := lo[engine.Z]; z < hi[engine.Z]; z++ {
		for y := lo[engine.Y]; y < hi[engine.Y]; y++ {
			row, left := samples[((z-box.Min.Z)*shape.Y+y-box.Min.Y)*shape.X:], 1-square(engine.Z, z)-square(engine.Y, y)
			for x := lo[engine.X]; x < hi[engine.X] && left > 0; x++ {
				t := float32(max(left-square(engine.X, x), 0))
				row[x-box.Min.X] += float32(s.height * t * t * t)
			}
		}
	}
}
