package deconv

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/noise"
	"github.com/voxcl/voxcl/volume"
)

func notShort(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// photograph returns a field of beads and filaments, and its image with about 2000
// photons at the peak. The field is cut from a larger scene, so that light crosses
// its borders.
func photograph(t *testing.T, shape volume.Shape, psf *image) (truth, data *image) {
	margin := centreOf(psf.Shape)
	scene, err := noise.NewPhantom(volume.Shape(volume.Point(shape).Add(margin).Add(margin)), &noise.PhantomOptions{Seed: 1, Background: 0.002, Spacing: psf.Spacing})
	if err != nil {
		t.Fatal(err)
	}
	device, field := optest.Device(t, optest.Go), shape.Box().Add(margin)
	truth = crop(optest.Run[float32](t, device, scene, compute.Chain()), field)
	blurred := crop(optest.Run[float32](t, device, scene, filter.Convolve{Kernel: psf}), field)
	exposure := 2000 / slices.Max(blurred.Data)
	data = optest.Run[float32](t, device, blurred, noise.Camera{Exposure: float64(exposure), Seed: 2})
	return mapped(truth, func(_ int, v float32) float32 { return v * exposure }), data
}

// relativeError is ‖got - want‖/‖want‖ over the voxels for which where is true.
func relativeError(got, want *image, where func(volume.Point) bool) float64 {
	var wrong, all float64
	for i, w := range want.Data {
		if where == nil || where(pointOf(i, want.Shape)) {
			wrong, all = wrong+math.Pow(float64(got.Data[i]-w), 2), all+float64(w)*float64(w)
		}
	}
	return math.Sqrt(wrong / all)
}

// rim selects the outer planes and pixels of a shape.
func rim(shape volume.Shape, planes, pixels int) func(volume.Point) bool {
	return func(p volume.Point) bool {
		return min(p.Z, shape.Z-1-p.Z) < planes || min(p.Y, shape.Y-1-p.Y, p.X, shape.X-1-p.X) < pixels
	}
}

func TestConvergenceOnAPhantom(t *testing.T) {
	notShort(t)
	psf := makePSF(t, oil, voxels(0.25, 0.08), slab(17, 33))
	truth, data := photograph(t, slab(24, 64), psf)
	device := optest.Fastest(t)
	solve := func(o RichardsonLucy) *image {
		o.PSF = psf
		return optest.Run[float32](t, device, data, o)
	}
	raw, plain := relativeError(data, truth, nil), relativeError(solve(RichardsonLucy{Method: Plain, Iterations: 100}), truth, nil)
	if plain > raw/2 {
		t.Errorf("100 plain steps take the error only from %.3f to %.3f", raw, plain)
	}
	for _, method := range []Method{HeavyBall, BiggsAndrews} {
		got := relativeError(solve(RichardsonLucy{Method: method, Iterations: 35}), truth, nil)
		if t.Logf("raw %.4f, 100 plain steps %.4f, 35 of %v %.4f", raw, plain, method, got); got > plain {
			t.Fail()
		}
	}
	sharp, slow := solve(RichardsonLucy{Method: WienerButterworth}), solve(RichardsonLucy{Method: Plain, Iterations: 20})
	if a, b := relativeError(sharp, truth, nil), relativeError(slow, truth, nil); a > b {
		t.Errorf("5 Wiener-Butterworth steps leave an error of %.3f, and 20 plain ones %.3f", a, b)
	}
	edge := rim(truth.Shape, 3, 6)
	best := relativeError(solve(RichardsonLucy{}), truth, edge)
	for border := Mirror; border <= Zero; border++ {
		got := relativeError(solve(RichardsonLucy{Border: border}), truth, edge)
		if t.Logf("at the borders: bertero %.3f, %v %.3f", best, border, got); got < best {
			t.Fail()
		}
	}
}

func TestTilesAgreeAtTheirSeams(t *testing.T) {
	notShort(t)
	psf := makePSF(t, oil, voxels(0.25, 0.08), slab(13, 25))
	_, data := photograph(t, volume.Shape{Z: 12, Y: 48, X: 180}, psf)
	device, tile := optest.Fastest(t), volume.Shape{Z: 12, Y: 48, X: 60}
	seam := func(p volume.Point) bool { return p.X > 2 && p.X < 170 && (p.X+2)%tile.X < 4 }
	for name, op := range map[string]compute.Op{
		"default":   RichardsonLucy{PSF: psf},
		"tolerance": RichardsonLucy{PSF: psf, Tolerance: 0.05, Iterations: 20, IgnoreZeros: true},
		"periodic":  RichardsonLucy{PSF: psf, Border: Periodic, Iterations: 10},
		"zero":      RichardsonLucy{PSF: psf, Border: Zero, Iterations: 10},
		"mirror":    RichardsonLucy{PSF: psf, Border: Mirror, Iterations: 10},
		"wiener":    Wiener{PSF: psf, Alpha: 0.01},
	} {
		whole, wholeReport := runReported(t.Context(), t, device, data, op)
		tiled, report := runReported(engine.WithMaxTile(t.Context(), tile), t, device, data, op)
		got := relativeError(tiled, whole, seam)
		if t.Logf("%s: %.3f%% at the seams; %q", name, 100*got, report.Notes); report.Tiles != 3 || got > 0.005 {
			t.Fail()
		}
		mentions(t, strings.Join(report.Notes, "\n"), append(wholeReport.Notes, "overlapping tiles")...)
	}
}

func TestMemoryIsBoundedAndKnownAhead(t *testing.T) {
	data, psf := optest.Random[float32](t, 1, volume.Shape{Z: 7, Y: 120, X: 250}), gaussianSpot(slab(3, 9), volume.Vec{Z: 1, Y: 4, X: 4}, volume.Iso(2))
	for name, op := range map[string]RichardsonLucy{
		"default":        {},
		"biggs":          {Method: BiggsAndrews, TV: 0.01, Tolerance: 1e-4, IgnoreZeros: true},
		"biggs periodic": {Method: BiggsAndrews, Border: Periodic},
		"butterworth":    {Method: WienerButterworth, TV: 0.01, Tolerance: 1e-4},
		"biggs masked":   {Method: BiggsAndrews, TV: 0.01, Mask: data},
		"biggs with all": {Method: BiggsAndrews, TV: 0.01, Mask: data, Tolerance: 1e-4, IgnoreZeros: true},
		"all, periodic":  {Method: BiggsAndrews, TV: 0.01, Mask: data, Tolerance: 1e-4, IgnoreZeros: true, Border: Periodic},
		"masked":         {Mask: data},
	} {
		op.PSF, op.Iterations = psf, 3
		device, err := compute.Open("go", nil)
		if err != nil {
			t.Fatal(err)
		}
		defer device.Close()
		// Wrappers hide that the volumes are in the device's own memory already.
		src, dst := struct{ volume.Reader }{data}, struct{ volume.Writer }{optest.Filled[float32](data.Shape, 0)}
		plan, err := device.Plan(t.Context(), src, op)
		if err != nil {
			t.Fatal(err)
		}
		if err := device.RunTo(t.Context(), dst, src, op, nil); err != nil {
			t.Fatal(err)
		}
		peak, grid := optest.Engine(device).Usage().Peak, op.Border.layout(data.Shape.Box(), data.Shape, psf.Shape).bytes()
		if t.Logf("%s: %.2f grids, and %.2f planned", name, float64(peak)/float64(grid), float64(plan.Memory)/float64(grid)); peak > plan.Memory || peak > 8*grid {
			t.Fail()
		}
	}
}

func TestMemoryOfAGridOfPSFsIsKnownAhead(t *testing.T) {
	data := optest.Random[float32](t, 1, slab(4, 60))
	op := RichardsonLucy{Method: BiggsAndrews, Mask: data, IgnoreZeros: true, Iterations: 3, Grid: slab(1, 3)}
	for cell := range op.Grid.Len() {
		op.PSFs = append(op.PSFs, gaussianSpot(slab(3, 9), volume.Vec{Z: 1, Y: 4, X: 4}, volume.Iso(2+float64(cell)/10)))
	}
	device, err := compute.Open("go", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	plan, err := device.Plan(t.Context(), data, op)
	if err != nil {
		t.Fatal(err)
	}
	optest.Run[float32](t, device, data, op)
	if peak := optest.Engine(device).Usage().Peak; peak > plan.Memory || peak < plan.Memory/2 {
		t.Errorf("it took %d bytes, and %d were planned", peak, plan.Memory)
	}
}

func TestASmallBudgetTilesByItself(t *testing.T) {
	data, psf := optest.Random[float32](t, 1, slab(8, 200)), gaussianSpot(slab(3, 7), volume.Vec{Z: 1, Y: 3, X: 3}, volume.Iso(1.5))
	op := RichardsonLucy{PSF: psf, Iterations: 5}
	const budget = 3 << 20
	device, err := compute.Open("go", &compute.OpenOptions{Memory: budget})
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	got, report := runReported(t.Context(), t, device, data, op)
	optest.Equal(t, "tiled", got, optest.Run[float32](t, optest.Fastest(t), data, op), 0.005)
	if peak := optest.Engine(device).Usage().Peak; report.Tiles < 2 || peak > budget {
		t.Errorf("%d tiles took %d bytes", report.Tiles, peak)
	}
}

func TestANucleusGetsNoFrame(t *testing.T) {
	notShort(t)
	data := realStack(t, "dapi_001.tif", voxels(0.3, 0.13))
	psf := makePSF(t, Optics{NA: 1.45, Wavelength: 0.461, ImmersionIndex: 1.512}, data.Spacing, volume.Shape{})
	got := optest.Run[float32](t, optest.Fastest(t), data, RichardsonLucy{PSF: psf})
	// shell is the mean of the voxels that are so far from the sides, in the middle planes.
	shell := func(depth int) float64 {
		box := func(d int) volume.Box {
			return volume.Box{Min: volume.Point{Z: 5, Y: d, X: d}, Max: volume.Point{Z: 35, Y: got.Shape.Y - d, X: got.Shape.X - d}}
		}
		outer, inner := crop(got, box(depth)), crop(got, box(depth+1))
		return (lightOf(outer, 0) - lightOf(inner, 0)) / float64(len(outer.Data)-len(inner.Data))
	}
	for depth := range 4 {
		near(t, "a shell over the next", shell(depth)/shell(depth+1), 1, 0.1)
	}
	if slices.Max(got.Data) < 3*slices.Max(data.Data) {
		t.Errorf("the peak rose only from %g to %g", slices.Max(data.Data), slices.Max(got.Data))
	}
}

func TestABeadShrinksUnderItsOwnPSF(t *testing.T) {
	notShort(t)
	bead := realStack(t, "lattice_bead_psf.tif", voxels(0.1, 0.1019))
	psf, _ := clean(t, bead)
	got := optest.Run[float32](t, optest.Fastest(t), bead, RichardsonLucy{PSF: psf, Background: 140, Iterations: 15})
	before, after := halfWidths(psf), halfWidths(got)
	if p := brightest(got); p != (volume.Point{Z: 30, Y: 71, X: 64}) || after[engine.Z] > before[engine.Z]/2 || after[engine.X] > 0.7*before[engine.X] {
		t.Errorf("the peak is at %v, and its widths went from %.2f to %.2f", p, before, after)
	}
}

func TestATightBudgetGivesFewTilesOrAnError(t *testing.T) {
	src := struct{ volume.Reader }{optest.Filled[float32](slab(6, 200), 1)}
	op := RichardsonLucy{PSF: optest.Filled[float32](slab(11, 41), 1)}
	var planned, refused int
	for budget := int64(1 << 20); budget < 16<<20; budget += budget / 50 {
		device, err := compute.Open("go", &compute.OpenOptions{Memory: budget})
		if err != nil {
			t.Fatal(err)
		}
		plan, err := device.Plan(t.Context(), src, op)
		device.Close()
		switch {
		case errors.Is(err, compute.ErrOutOfMemory):
			refused++
		case err != nil || plan.Tile.Z < 6 || min(plan.Tile.Y, plan.Tile.X) < 15:
			t.Fatalf("%d bytes give tiles of %v, and error %v", budget, plan.Tile, err)
		default:
			planned++
		}
	}
	if planned == 0 || refused == 0 {
		t.Errorf("%d budgets were enough, and %d were not", planned, refused)
	}
}
