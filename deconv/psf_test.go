package deconv

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/volume"
)

type image = volume.Volume[float32]

var oil = Optics{NA: 1.4, Wavelength: 0.52, ImmersionIndex: 1.515}

func with[T Optics | RichardsonLucy](value T, change func(*T)) T {
	change(&value)
	return value
}

func voxels(z, xy float64) volume.Vec { return volume.Vec{Z: z, Y: xy, X: xy} }

func slab(z, xy int) volume.Shape { return volume.Shape{Z: z, Y: xy, X: xy} }

func makePSF(t testing.TB, o Optics, spacing volume.Vec, shape volume.Shape) *image {
	t.Helper()
	psf, err := o.PSF(t.Context(), spacing, shape)
	if err != nil {
		t.Fatal(err)
	}
	return psf
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.5g, not %.5g ± %.2g", what, got, want, tolerance)
	}
}

func checkWidths(t *testing.T, psf *image, lateral, axial, share float64) {
	t.Helper()
	widths := halfWidths(psf)
	near(t, "the width along z", 1000*widths[engine.Z]*psf.Spacing.Z, axial, share*axial)
	near(t, "the width along y", 1000*widths[engine.Y]*psf.Spacing.Y, lateral, share*lateral)
	near(t, "the width along x", 1000*widths[engine.X]*psf.Spacing.X, lateral, share*lateral)
	if peak := brightest(psf); peak != centreOf(psf.Shape) {
		t.Errorf("the peak is at %v in %v", peak, psf.Shape)
	}
	near(t, "the sum", lightOf(psf, 0), 1, 1e-5)
}

// The Born-Wolf widths are those of deconwolf's generator, and the others those of
// a float64 quadrature with 800 nodes. All are in nanometres.
func TestWidthsMatchTheReferences(t *testing.T) {
	bornWolf := with(oil, func(o *Optics) { o.Model = BornWolf })
	deep := func(index, depth float64) Optics {
		return with(oil, func(o *Optics) { o.SampleIndex, o.Depth = index, depth })
	}
	fine := voxels(0.02, 0.01)
	for name, c := range map[string]struct {
		optics         Optics
		spacing        volume.Vec
		shape          volume.Shape
		lateral, axial float64
	}{
		"born-wolf, fine":     {bornWolf, voxels(0.02, 0.02), slab(121, 61), 191.5, 712.2},
		"born-wolf, 65 nm":    {bornWolf, voxels(0.2, 0.065), slab(33, 65), 197, 710},
		"born-wolf, 130 nm":   {Optics{Model: BornWolf, NA: 1.45, Wavelength: 0.461, ImmersionIndex: 1.512}, voxels(0.3, 0.13), slab(9, 21), 168.8, 585.2},
		"matched":             {oil, fine, slab(61, 41), 191.1, 512.1},
		"gaussian":            {with(oil, func(o *Optics) { o.Model = Gaussian }), fine, slab(61, 41), 191.1, 492.2},
		"glycerol, 10 µm":     {deep(1.47, 10), fine, slab(81, 41), 203.7, 720.6},
		"water, 5 µm":         {deep(1.33, 5), fine, slab(121, 41), 235.1, 1013},
		"water, 10 µm":        {deep(1.33, 10), fine, slab(141, 41), 254.5, 1282.4},
		"even along all axes": {oil, fine, slab(60, 40), 191.1, 512.1},
	} {
		t.Run(name, func(t *testing.T) { checkWidths(t, makePSF(t, c.optics, c.spacing, c.shape), c.lateral, c.axial, 0.01) })
	}
}

func TestProfilesMatchDeconwolf(t *testing.T) {
	psf := makePSF(t, with(oil, func(o *Optics) { o.Model = BornWolf }), voxels(0.2, 0.065), slab(11, 11))
	for axis, want := range map[int][]float64{
		engine.X: {1, 0.7415, 0.2726, 0.0281, 0.0090, 0.0150},
		engine.Z: {1, 0.8123, 0.4093, 0.0931, 0.0001, 0.0315},
	} {
		line := lineThrough(psf, centreOf(psf.Shape), axis)[5:]
		for i := range want {
			near(t, "a sample along "+engine.AxisNames[axis], line[i]/line[0], want[i], 0.002)
		}
	}
}

func TestAberrationTrailsAwayFromTheCoverslip(t *testing.T) {
	// Seen through oil, steep rays from a point in water meet only once the objective
	// has moved further in, so the tail lies in the deeper planes.
	o := with(oil, func(o *Optics) { o.SampleIndex, o.Depth = 1.33, 10 })
	line := lineThrough(makePSF(t, o, voxels(0.5, 0.1), slab(17, 1)), volume.Point{}, engine.Z)
	o.TowardsCoverslip = true
	reversed := lineThrough(makePSF(t, o, voxels(0.5, 0.1), slab(17, 1)), volume.Point{}, engine.Z)
	var before, after float64
	for i := range 6 { // from 1.5 µm out
		before, after = before+line[i], after+line[16-i]
		near(t, "a reversed sample", reversed[i], line[16-i], 1e-6)
	}
	if after < 2*before {
		t.Errorf("the axis holds %.3g before the focus and %.3g after it", before, after)
	}
}

func TestModalities(t *testing.T) {
	spacing, shape := voxels(0.05, 0.005), volume.Shape{Z: 21, Y: 1, X: 81}
	relative := func(o Optics) func(z, x int) float64 {
		psf := makePSF(t, o, spacing, shape)
		return func(z, x int) float64 { return float64(psf.At(z, 0, x) / psf.At(10, 0, 40)) }
	}
	emission, excitation := relative(oil), relative(with(oil, func(o *Optics) { o.Wavelength = 0.488 }))
	confocal := func(pinhole float64) func(z, x int) float64 {
		return relative(with(oil, func(o *Optics) { o.Modality, o.Excitation, o.Pinhole = Confocal, 0.488, pinhole }))
	}
	closed, open := confocal(0.01), confocal(8)
	sheet := relative(with(oil, func(o *Optics) { o.Modality, o.SheetThickness = LightSheet, 0.5 }))
	for _, p := range [][2]int{{10, 55}, {10, 70}, {13, 40}, {5, 50}} {
		z, x := p[0], p[1]
		near(t, "a closed pinhole", closed(z, x), emission(z, x)*excitation(z, x), 0.001)
		near(t, "an open pinhole", open(z, x), excitation(z, x), 0.003)
	}
	near(t, "the sheet at half its thickness", sheet(5, 50), emission(5, 50)/2, 1e-5)
}

func TestPinholeHoldsTheAiryDisc(t *testing.T) {
	r := radii{step: 0.52 / 1.4 / 32, count: 60}
	o := with(oil, func(o *Optics) { o.SampleIndex, o.Pinhole = o.ImmersionIndex, 1 })
	focus, err := o.focus(o.Wavelength, r, 0)
	if err != nil {
		t.Fatal(err)
	}
	// Rayleigh: 83.8% of the light, 4π in optical units, within a radius of 3.83.
	near(t, "the mean over the disc", throughPinhole(focus(0), r, o.pinholeRadius())[0], 0.838*4/(3.8327*3.8327), 2e-4)
}

func TestAutomaticShapes(t *testing.T) {
	notShort(t)
	spacing := voxels(0.6, 0.26)
	wide := makePSF(t, oil, spacing, volume.Shape{}).Shape
	confocal := makePSF(t, with(oil, func(o *Optics) { o.Modality = Confocal }), spacing, volume.Shape{}).Shape
	flat := makePSF(t, oil, spacing, volume.Shape{Z: 1}).Shape
	if wide.Z < 41 || wide.X < 91 || wide.Len()%2 == 0 || confocal.X > wide.X/2 || confocal.X < 9 || flat.Z != 1 || flat.X < 11 {
		t.Errorf("the shapes are %v for widefield, %v for confocal and %v in 2-D", wide, confocal, flat)
	}
}

func TestBadOptics(t *testing.T) {
	refused := func(cause string, o Optics, spacing volume.Vec, shape volume.Shape) {
		t.Helper()
		if _, err := o.PSF(t.Context(), spacing, shape); !errors.Is(err, volume.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
	good := voxels(0.3, 0.1)
	for cause, change := range map[string]func(*Optics){
		"below the immersion": func(o *Optics) { o.ImmersionIndex = 1.33 },
		"immersion index is":  func(o *Optics) { o.ImmersionIndex = 0 },
		"NA is NaN":           func(o *Optics) { o.NA = math.NaN() },
		"wavelength is 520":   func(o *Optics) { o.Wavelength = 520 },
		"sample index is":     func(o *Optics) { o.SampleIndex = 0.5 },
		"depth is":            func(o *Optics) { o.Depth = -1 },
		"too far":             func(o *Optics) { o.Depth, o.SampleIndex = 9000, 1.33 },
		"only the Gibson":     func(o *Optics) { o.Model, o.Depth = BornWolf, 3 },
		"only the confocal":   func(o *Optics) { o.Pinhole = 1 },
		"sheet thickness is":  func(o *Optics) { o.Modality = LightSheet },
		"unknown PSF model":   func(o *Optics) { o.Model = 9 },
	} {
		refused(cause, with(oil, change), good, volume.Shape{})
	}
	refused("along z is unknown", oil, voxels(0, 0.1), volume.Shape{})
	refused("check its unit", oil, voxels(300, 130), volume.Shape{})
	refused("negative", oil, good, slab(-1, 3))
	refused("more than", oil, good, volume.Cube(2000))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := oil.PSF(ctx, good, slab(3, 3)); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

// gaussianSpot has the given centre and widths at half maximum, in voxels.
func gaussianSpot(shape volume.Shape, centre, width volume.Vec) *image {
	v := optest.Filled[float32](shape, 0)
	for i := range v.Data {
		p := pointOf(i, shape)
		v.Data[i] = float32(bell(float64(p.Z)-centre.Z, width.Z) * bell(float64(p.Y)-centre.Y, width.Y) * bell(float64(p.X)-centre.X, width.X))
	}
	return v
}

// distance is the share of two PSFs' light that lies in different places.
func distance(a, b *image) float64 {
	box := volume.Shape{Z: max(a.Shape.Z, b.Shape.Z), Y: max(a.Shape.Y, b.Shape.Y), X: max(a.Shape.X, b.Shape.X)}.Box()
	common := func(v *image) *image { return crop(v, box.Add(centreOf(v.Shape).Sub(centreOf(box.Shape())))) }
	a, b = common(a), common(b)
	sum, lightA, lightB := 0.0, lightOf(a, 0), lightOf(b, 0)
	for i := range a.Data {
		sum += math.Abs(float64(a.Data[i])/lightA - float64(b.Data[i])/lightB)
	}
	return sum / 2
}

func clean(t *testing.T, bead *image) (*image, string) {
	t.Helper()
	psf, notes, err := CleanPSF(bead)
	if err != nil {
		t.Fatal(err)
	}
	return psf, strings.Join(notes, "\n")
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q does not mention %q", text, phrase)
		}
	}
}

func TestCleaningRecoversABead(t *testing.T) {
	shape, width := slab(31, 64), voxels(5, 3.5)
	bead, other := gaussianSpot(shape, volume.Vec{Z: 12.4, Y: 40.7, X: 25.5}, width), gaussianSpot(shape, volume.Vec{Z: 20, Y: 15, X: 45}, width)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range bead.Data {
		bead.Data[i] = float32(math.Round(100 + 2000*float64(bead.Data[i]) + 1200*float64(other.Data[i]) + 3*random.NormFloat64()))
	}
	bead.Set(3, 9, 9, 60000) // a cosmic ray
	for z := range shape.Z {
		bead.Set(z, 50, 60, 4000) // a stuck pixel
	}
	original := crop(bead, shape.Box())
	psf, notes := clean(t, bead)
	mentions(t, notes, "2 hot pixels", "background of 100", "(12.4,40.7,25.5)", "cropped")
	near(t, "the distance from the true PSF", distance(psf, gaussianSpot(slab(21, 21), volume.Iso(10), width)), 0, 0.02)
	optest.Equal(t, "the input", bead, original, 0)
}

func TestASaturatedBeadIsCentredOnItsMiddle(t *testing.T) {
	bead, random := gaussianSpot(slab(25, 32), volume.Vec{Z: 11, Y: 18, X: 13.5}, voxels(6, 4)), rand.New(rand.NewPCG(1, 2))
	for i, v := range bead.Data {
		bead.Data[i] = float32(min(math.Round(100+12000*float64(v)+3*random.NormFloat64()), 4095))
	}
	_, notes := clean(t, bead)
	mentions(t, notes, "saturated", "(11.0,18.0,13.5)")
}

func TestCleaningSparesAComputedPSF(t *testing.T) {
	for name, psf := range map[string]*image{
		"widefield":    makePSF(t, oil, voxels(0.3, 0.13), slab(31, 91)),
		"small":        makePSF(t, oil, voxels(0.2, 0.065), slab(15, 31)),
		"aberrated":    makePSF(t, with(oil, func(o *Optics) { o.SampleIndex, o.Depth = 1.33, 5 }), voxels(0.3, 0.13), slab(21, 61)),
		"undersampled": makePSF(t, Optics{NA: 0.75, Wavelength: 0.52, ImmersionIndex: 1}, voxels(1, 0.65), slab(21, 41)),
		"2-d":          makePSF(t, oil, voxels(0, 0.3), volume.Shape{Z: 1}),
		"tight":        gaussianSpot(slab(7, 7), volume.Iso(3), volume.Iso(3)),
		"one voxel":    optest.Line[float32](0, 0, 0, 1, 0, 0, 0),
	} {
		cleaned, notes := clean(t, psf)
		near(t, name+": the change ("+notes+")", distance(cleaned, psf), 0, 0.01)
	}
}

func TestCleaningRemovesAnOffsetWithoutNoise(t *testing.T) {
	want := gaussianSpot(slab(15, 21), volume.Vec{Z: 7, Y: 10, X: 10}, volume.Iso(3))
	lifted := crop(want, want.Shape.Box())
	for i := range lifted.Data {
		lifted.Data[i] += 0.5
	}
	psf, _ := clean(t, lifted)
	near(t, "the distance", distance(psf, want), 0, 0.005)
}

func TestCleaningRefusesWhatIsNoBead(t *testing.T) {
	for cause, bead := range map[string]*image{
		"no bead":        optest.Random[float32](t, 1, slab(9, 32)),
		"shows no":       optest.Filled[float32](slab(3, 9), 7),
		"NaN at (0,0,1)": optest.Line(1, float32(math.NaN())),
		"nil":            nil,
		"bytes":          {Shape: slab(3, 3)},
	} {
		if _, _, err := CleanPSF(bead); !errors.Is(err, volume.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}

func TestResamplingGivesThePSFOfTheOtherVoxelSize(t *testing.T) {
	o := with(oil, func(o *Optics) { o.Modality, o.SheetThickness = LightSheet, 1 })
	fine, coarse := makePSF(t, o, voxels(0.1, 0.04), slab(31, 61)), makePSF(t, o, voxels(0.15, 0.06), slab(21, 41))
	wide := makePSF(t, o, voxels(0.3, 0.15), slab(11, 17))
	for _, pair := range [][2]*image{{fine, coarse}, {coarse, fine}, {fine, wide}} {
		got, notes, err := fitPSF(pair[0], volume.Info{Shape: volume.Cube(100), Spacing: pair[1].Spacing})
		if err != nil {
			t.Fatal(err)
		}
		mentions(t, strings.Join(notes, ""), "resampled")
		near(t, "the distance at "+formatLengths(got.Spacing), distance(got, pair[1]), 0, 0.015)
	}
	if _, _, err := fitPSF(fine, volume.Info{Shape: volume.Cube(100), Spacing: voxels(100, 40)}); !errors.Is(err, volume.ErrInvalid) {
		t.Errorf("voxels a thousand times larger: %v", err)
	}
}

// realStack reads a microscope's file, which the repository may not hold.
func realStack(t *testing.T, name string, spacing volume.Vec) *image {
	t.Helper()
	folder := os.Getenv("VOXCL_EXTRA_DATA")
	if folder == "" {
		t.Skip("VOXCL_EXTRA_DATA is not set")
	}
	file, err := tiff.Open(filepath.Join(folder, "realdata", name), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	src, err := file.Volume(0, 0)
	if err != nil {
		t.Fatal(err)
	}
	stack := optest.Run[float32](t, optest.Device(t, optest.Go), src, compute.Chain())
	stack.Spacing = spacing
	return stack
}

func TestCleaningAMeasuredLatticePSF(t *testing.T) {
	psf, notes := clean(t, realStack(t, "lattice_bead_psf.tif", voxels(0.1, 0.1019)))
	t.Log(notes)
	mentions(t, notes, "background of 14", "centred")
	checkWidths(t, psf, 319, 695, 0.05)
	if core := lightOf(cropToRadius(psf, [3]int{8, 5, 5}), 0); core < 0.5 {
		t.Errorf("only %.2f of the light is near the centre", core)
	}
}

func TestAShapeOnlyCrops(t *testing.T) {
	for _, spacing := range []volume.Vec{voxels(0.2, 0.1), {Z: 0.2, Y: 0.1, X: 0.07}} {
		large := makePSF(t, oil, spacing, slab(7, 13))
		for _, shape := range []volume.Shape{{Z: 4, Y: 11, X: 6}, {Z: 5, Y: 4, X: 9}} {
			part := crop(large, shape.Box().Add(centreOf(large.Shape).Sub(centreOf(shape))))
			near(t, "the distance at "+shape.String(), distance(makePSF(t, oil, spacing, shape), part), 0, 1e-6)
		}
	}
}
