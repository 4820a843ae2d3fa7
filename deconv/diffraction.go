package deconv

import (
	"context"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// profile returns the intensity in the plane z µm from the focus, tabulated
// against the distance from the axis.
type profile func(z float64) []float64

// radii are the distances at which a profile is tabulated.
type radii struct {
	step  float64
	count int
}

// at interpolates a table, which is even about 0 and zero past its end.
func (r radii) at(table []float64, radius float64) float64 {
	t := radius / r.step
	i := int(t)
	if i+2 >= len(table) {
		return 0
	}
	w := cubicWeights(t - float64(i))
	return w[0]*table[max(i-1, 1-i)] + w[1]*table[i] + w[2]*table[i+1] + w[3]*table[i+2]
}

// legendre returns the Gauss-Legendre rule with n nodes.
func legendre(n int, from, to float64) (nodes, weights []float64) {
	nodes, weights = make([]float64, n), make([]float64, n)
	quad.Legendre{}.FixedLocations(nodes, weights, from, to)
	return nodes, weights
}

// render fills psf, whose shape and spacing are set, plane by plane.
func (o Optics) render(ctx context.Context, psf *volume.Volume[float32]) error {
	// In units of wavelength/NA, in which the finest ripple has a period of 1/2.
	const samplesPerUnit, mostUnits = 32, 250
	shape, spacing := psf.Shape, psf.Spacing
	unit := o.Wavelength / o.NA
	reach := math.Hypot(float64(shape.Y/2+1)*spacing.Y, float64(shape.X/2+1)*spacing.X)
	if o.Modality == Confocal {
		unit = min(o.Wavelength, o.Excitation) / o.NA
		reach += o.pinholeRadius()
	}
	table := radii{step: unit / samplesPerUnit, count: int(min(reach/unit, mostUnits)*samplesPerUnit) + 4}
	intensity, err := o.profile(table, float64(shape.Z/2)*spacing.Z)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	computed, area := shape.Z, shape.Y*shape.X
	if o.aberrationLength() == 0 {
		computed = shape.Z/2 + 1 // the rest is their mirror image
	}
	for z := range computed {
		group.Go(func() error {
			if ctx.Err() == nil {
				averagePixels(psf, z, table, intensity(float64(z-shape.Z/2)*spacing.Z), unit)
			}
			return ctx.Err()
		})
	}
	err = group.Wait()
	for z := computed; z < shape.Z; z++ {
		copy(psf.Data[z*area:][:area], psf.Data[(shape.Z/2*2-z)*area:])
	}
	return err
}

// averagePixels integrates a radial table over each pixel of one plane.
func averagePixels(psf *volume.Volume[float32], z int, r radii, table []float64, unit float64) {
	rule := func(pixel float64) (nodes, weights []float64) {
		return legendre(2+int(math.Ceil(6*pixel/unit)), -pixel/2, pixel/2)
	}
	shape, spacing := psf.Shape, psf.Spacing
	nodesY, weightsY := rule(spacing.Y)
	nodesX, weightsX := rule(spacing.X)
	mean := func(dy, dx int) float32 {
		if dx < dy && dy <= shape.X/2 && spacing.Y == spacing.X {
			return psf.At(z, shape.Y/2-dx, shape.X/2-dy) // already done, across the diagonal
		}
		sum := 0.0
		for i, offsetY := range nodesY {
			y := float64(dy)*spacing.Y + offsetY
			for j, offsetX := range nodesX {
				x := float64(dx)*spacing.X + offsetX
				sum += weightsY[i] * weightsX[j] * r.at(table, math.Sqrt(y*y+x*x))
			}
		}
		return float32(max(sum, 0) / (spacing.Y * spacing.X))
	}
	for dy := range shape.Y/2 + 1 {
		for dx := range shape.X/2 + 1 {
			v := mean(dy, dx)
			for _, y := range [2]int{shape.Y/2 - dy, shape.Y/2 + dy} {
				for _, x := range [2]int{shape.X/2 - dx, shape.X/2 + dx} {
					if y < shape.Y && x < shape.X {
						psf.Set(z, y, x, v)
					}
				}
			}
		}
	}
}

// profile combines what is lit with what is detected, for planes up to
// mostDefocus from the focus.
func (o Optics) profile(r radii, mostDefocus float64) (profile, error) {
	emission, err := o.focus(o.Wavelength, r, mostDefocus)
	if err != nil {
		return nil, err
	}
	switch o.Modality {
	case Confocal:
		excitation, err := o.focus(o.Excitation, r, mostDefocus)
		return func(z float64) []float64 {
			table := excitation(z)
			floats.Mul(table, throughPinhole(emission(z), r, o.pinholeRadius()))
			return table
		}, err
	case LightSheet:
		return func(z float64) []float64 {
			table := emission(z)
			floats.Scale(bell(z, o.SheetThickness), table)
			return table
		}, nil
	}
	return emission, nil
}

// bell is the Gaussian with a peak of 1 and the given full width at half maximum.
func bell(x, width float64) float64 { return math.Exp2(-4 * x * x / (width * width)) }

func (o Optics) pinholeRadius() float64 { return 0.61 * o.Pinhole * o.Wavelength / o.NA }

// throughPinhole averages a radial table over a disc around each of its radii.
func throughPinhole(table []float64, r radii, pinhole float64) []float64 {
	n := 4 + int(pinhole/r.step/3)
	rings, weights := legendre(n, 0, pinhole)
	seen := make([]float64, len(table))
	for j := range 2 * n {
		cos := math.Cos(math.Pi * (float64(j) + 0.5) / float64(2*n))
		for k, ring := range rings {
			weight := weights[k] * ring / (pinhole * pinhole * float64(n))
			for i := range seen {
				centre := float64(i) * r.step
				seen[i] += weight * r.at(table, math.Sqrt(centre*centre+ring*ring+2*centre*ring*cos))
			}
		}
	}
	return seen
}

// focus returns the objective's own PSF at one wavelength:
//
//	| ∫ J0(k NA r ρ) exp(i k W(ρ, z)) ρ dρ |²
func (o Optics) focus(wavelength float64, r radii, mostDefocus float64) (profile, error) {
	if o.Model == Gaussian {
		lateral, axial := o.widths(wavelength)
		return func(z float64) []float64 {
			table := make([]float64, r.count)
			for i := range table {
				table[i] = bell(z, axial) * bell(float64(i)*r.step, lateral)
			}
			return table
		}, nil
	}
	p, err := o.newPupil(wavelength, float64(r.count)*r.step, mostDefocus)
	if err != nil {
		return nil, err
	}
	bessel := make([][]float64, r.count)
	for i := range bessel {
		bessel[i] = make([]float64, len(p.weight))
		for j, frequency := range p.frequency {
			bessel[i][j] = math.J0(frequency * float64(i) * r.step)
		}
	}
	peak, direction := o.brightestPlane(p), -1.0
	if o.TowardsCoverslip {
		direction = 1
	}
	return func(z float64) []float64 {
		re, im := p.field(peak + direction*z)
		table := make([]float64, r.count)
		for i, row := range bessel {
			a, b := floats.Dot(row, re), floats.Dot(row, im)
			table[i] = a*a + b*b
		}
		return table
	}, nil
}

// pupil is a quadrature over the rings of the aperture. At each, the phase is
// aberration + z·defocus, where z is how far the objective has backed away from
// the small-angle focus.
type pupil struct{ weight, frequency, aberration, defocus []float64 }

func (o Optics) newPupil(wavelength, mostRadius, mostDefocus float64) (pupil, error) {
	k, ni, ns := 2*math.Pi/wavelength, o.ImmersionIndex, o.SampleIndex
	aperture := min(o.NA, ns) // steeper rays do not leave the sample
	phases := func(sine float64) (aberration, defocus float64) {
		if o.Model == BornWolf {
			return 0, -k * sine * sine / (2 * ni)
		}
		inImmersion, inSample := math.Sqrt(ni*ni-sine*sine)-ni, math.Sqrt(ns*ns-sine*sine)-ns
		return k * o.Depth * (inSample - ni/ns*inImmersion), k * inImmersion
	}
	aberration, defocus := phases(aperture)
	turning := k*aperture*mostRadius + math.Abs(aberration) + math.Abs(defocus)*(mostDefocus+o.focusSearch())
	const mostNodes = 1 << 13
	n := 48 + int(turning/2)
	if n > mostNodes {
		return pupil{}, engine.Invalidf("the PSF reaches too far from the focus to compute: make its shape or the depth smaller")
	}
	// Integrating over an angle removes the square root's kink at the rim.
	angles, weights := legendre(n, 0, math.Pi/2)
	p := pupil{weights, make([]float64, n), make([]float64, n), make([]float64, n)}
	for i, angle := range angles {
		rho, slope := math.Sincos(angle)
		p.weight[i] *= 2 * rho * slope
		p.frequency[i] = k * aperture * rho
		p.aberration[i], p.defocus[i] = phases(aperture * rho)
	}
	return p, nil
}

func (p pupil) field(z float64) (re, im []float64) {
	re, im = make([]float64, len(p.weight)), make([]float64, len(p.weight))
	for i, weight := range p.weight {
		sin, cos := math.Sincos(p.aberration[i] + z*p.defocus[i])
		re[i], im[i] = weight*cos, weight*sin
	}
	return re, im
}

// focusSearch bounds how far aberration moves the brightest plane.
func (o Optics) focusSearch() float64 { return 2 * o.aberrationLength() }

// brightestPlane scans the axis, and then ever more finely round the best so far.
func (o Optics) brightestPlane(p pupil) float64 {
	_, axial := o.widths(o.Wavelength)
	best, brightest := 0.0, 0.0
	for reach, step := o.focusSearch(), axial/8; reach > axial/1e4; reach, step = step, step/8 {
		centre, count := best, int(math.Ceil(reach/step))
		for i := -count; i <= count; i++ {
			z := centre + float64(i)*step
			re, im := p.field(z)
			if amplitude := math.Hypot(floats.Sum(re), floats.Sum(im)); amplitude > brightest {
				best, brightest = z, amplitude
			}
		}
	}
	return best
}
