package denoise

import (
	"cmp"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Bilateral is a Gaussian blur that stops at edges. In the mean over a box, a voxel at
// offset d whose value differs from the centre's by v has the weight
//
//	exp(-d²/2·SigmaSpace²) · exp(-v²/2·SigmaRange²)
type Bilateral struct {
	// Radius is at most 100 along each axis. The default is twice SigmaSpace, rounded up.
	Radius volume.Shape
	// SigmaSpace is in voxels, and 0 along an axis leaves that axis alone. The default
	// is half of Radius if that is given, and otherwise 1, or 1.5 for a 2-D image.
	SigmaSpace volume.Vec
	// SigmaRange is in the image's units. The default is 2.5 times the estimated noise.
	SigmaRange float64
	// Edge is Reflect by default, and Fill is the value outside for Constant.
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// bilateralStrength is the default SigmaRange for noise of 1.
const bilateralStrength = 2.5

// Definition implements compute.Op.
func (b Bilateral) Definition() engine.Definition { return engine.Define("bilateral", b.build) }

func (b Bilateral) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	if err := cmp.Or(checkLevel("the range's sigma", b.SigmaRange), checkRange("the radius", b.Radius, mostRadius)); err != nil {
		return nil, err
	}
	p, err := b.plan(in.Info.Shape)
	if err != nil {
		return nil, err
	}
	p.rows = 4
	if d.Traits().GPU {
		p.rows = 8
	}
	cover := func(out volume.Box) volume.Box {
		return volume.Box{Min: out.Min, Max: out.Max.Add(volume.Point{Y: p.rows - 1, X: d.Traits().VectorWidth})}
	}
	stage, err := padded{reach: p.radius, edge: b.Edge, fill: b.Fill, cover: cover, run: p.run}.stage("bilateral", in)
	if err != nil {
		return nil, err
	}
	setRange := func(sigma float64) { p.scale = float32(math.Sqrt(math.Log2E/2) / sigma) }
	if b.SigmaRange == 0 {
		return withNoise(stage, in, func(noise float64) { setRange(bilateralStrength * noise) }), nil
	}
	setRange(b.SigmaRange)
	return stage, nil
}

// bilateralPlan holds the weight as 2 to the power of Σ space·d² - (scale·v)².
type bilateralPlan struct {
	radius volume.Shape
	space  [3]float32
	scale  float32
	// rows is how many voxels along y an item makes.
	rows int
}

func (b Bilateral) plan(shape volume.Shape) (*bilateralPlan, error) {
	standard := volume.Vec{Z: float64(b.Radius.Z) / 2, Y: float64(b.Radius.Y) / 2, X: float64(b.Radius.X) / 2}
	if dimensions(shape) < 3 {
		standard = cmp.Or(standard, volume.Iso(1.5))
	}
	p, radius := &bilateralPlan{}, engine.Axes(b.Radius)
	for axis, sigma := range engine.VecAxes(cmp.Or(b.SigmaSpace, standard, volume.Iso(1))) {
		switch {
		case !(sigma >= 0):
			return nil, engine.Invalidf("the spatial sigma along %s is %v, and must not be negative", engine.AxisNames[axis], sigma)
		case sigma < 0.01: // neighbours would have no weight
			radius[axis] = 0
			continue
		case b.Radius != volume.Shape{}:
		case 2*sigma > mostRadius:
			return nil, engine.Invalidf("a spatial sigma of %v needs a radius over %d: give a radius", sigma, mostRadius)
		default:
			radius[axis] = int(math.Ceil(2 * sigma))
		}
		p.space[axis] = float32(-math.Log2E / (2 * sigma * sigma))
	}
	p.radius = alongLongAxes(engine.ShapeOf(radius), shape)
	return p, nil
}

func (p *bilateralPlan) run(x *engine.Exec, in, out engine.Tile) error {
	if x.Go {
		return p.inGo(x, in, out)
	}
	size, taps := out.Shape(), boxOf(p.radius)
	group, width, lanes, unrolled := 1, 1, x.VectorWidth, 1
	if x.GPU {
		const mostUnrolled = 15
		if group, width, lanes = 128, 32, 1; taps.Y <= mostUnrolled {
			unrolled = taps.Y
		}
	}
	program := newProgram(x, "bilateral.cl").Int("GROUP", group).Int("WIDTH", width).Int("RUN", p.rows).Int("TAPS", unrolled)
	groups := size.Z * engine.CeilDiv(size.Y, group/width*p.rows) * engine.CeilDiv(size.X, width*lanes)
	return launchInParts(x, program, "bilateral", groups, group, group*lanes*p.rows*taps.Len(),
		in, engine.Int4(in.Shape()), out, engine.Int4(size), engine.Int4(p.radius),
		engine.Values(p.space[engine.X], p.space[engine.Y], p.space[engine.Z], 0), engine.Float(p.scale))
}

func (p *bilateralPlan) inGo(x *engine.Exec, in, out engine.Tile) error {
	src, dst := engine.Samples[float32](in.Buffer), engine.Samples[float32](out.Buffer)
	size, shape, r := out.Shape(), in.Shape(), p.radius
	return parallelInParts(x, size.Z*size.Y, size.X*boxOf(r).Len(), func(first, end int) {
		total := make([]float32, size.X)
		for row := first; row < end; row++ {
			at := indexOf(in, out.Box.Min.Add(volume.Point{Z: row / size.Y, Y: row % size.Y}))
			centres, sum := src[at:][:size.X], dst[row*size.X:][:size.X]
			clear(sum)
			clear(total)
			for dz := -r.Z; dz <= r.Z; dz++ {
				for dy := -r.Y; dy <= r.Y; dy++ {
					for dx := -r.X; dx <= r.X; dx++ {
						spatial := p.space[engine.Z]*float32(dz*dz) + p.space[engine.Y]*float32(dy*dy) + p.space[engine.X]*float32(dx*dx)
						addSimilar(sum, total, centres, src[at+(dz*shape.Y+dy)*shape.X+dx:], spatial, p.scale)
					}
				}
			}
			for i, centre := range centres {
				sum[i] = centre + sum[i]/total[i]
			}
		}
	})
}

// addSimilar takes one neighbour of each voxel of a row into its sums.
func addSimilar(sum, total, centres, neighbours []float32, spatial, scale float32) {
	n := len(centres)
	sum, total, neighbours = sum[:n], total[:n], neighbours[:n]
	for i, centre := range centres {
		difference := neighbours[i] - centre
		scaled := difference * scale
		weight := weightOf(spatial - scaled*scaled)
		sum[i] += weight * difference
		total[i] += weight
	}
}
