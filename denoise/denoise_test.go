package denoise_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/noise"
	"github.com/voxcl/voxcl/volume"
)

func TestAgainstPython(t *testing.T) {
	type fixture struct {
		Op, Edge   string
		Level      float64
		Iterations int
		Block      [3]int
		In, Out    optest.Array
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, c := range optest.Load[fixture](t, "denoise") {
			if c.In.Info().Shape.Z == 1 && !optest.EveryVariant(device) {
				continue
			}
			var op compute.Op = denoise.TV{Weight: c.Level, Iterations: c.Iterations}
			if edge, err := volume.ParseEdge(c.Edge); err == nil {
				op = denoise.DCT{Sigma: c.Level, Block: engine.ShapeOf(c.Block), Edge: edge}
			}
			t.Run(fmt.Sprint(c.Op, c.In.Info().Shape), func(t *testing.T) {
				src := optest.Run[float32](t, optest.Device(t, optest.Go), c.In.Image, compute.Chain())
				if c.Iterations > 25 {
					optest.Equal(t, "many iterations", optest.Run[float32](t, device, src, op), c.Out.Image, local.Oracle)
				} else {
					optest.Check(t, device, src, op, c.Out.Image, local)
				}
			})
		}
	})
}

// noisyPhantom returns a phantom with the given peak, and the same with a tenth of that as noise.
func noisyPhantom(t *testing.T, shape volume.Shape, peak float64) (clean, noisy *volume.Volume[float32]) {
	phantom, err := noise.NewPhantom(shape, &noise.PhantomOptions{Peak: peak, Background: peak / 2})
	if err != nil {
		t.Fatal(err)
	}
	device, random := optest.Device(t, optest.Go), rand.New(rand.NewPCG(1, 2))
	clean, noisy = optest.Run[float32](t, device, phantom, compute.Chain()), optest.Run[float32](t, device, phantom, compute.Chain())
	for i := range noisy.Data {
		noisy.Data[i] += float32(peak / 10 * random.NormFloat64())
	}
	return clean, noisy
}

var denoisers = []compute.Op{denoise.NLM{}, denoise.Bilateral{}, denoise.TV{}, denoise.DCT{}}

func psnr(t *testing.T, reference, image volume.Reader) float64 {
	d, err := measure.Compare(t.Context(), optest.Device(t, optest.Go), reference, image, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d.PSNR
}

func TestDefaultsGainFiveDecibelsAtAnyScale(t *testing.T) {
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		shapes := []volume.Shape{{Z: 12, Y: 28, X: 28}, {Z: 1, Y: 96, X: 84}}
		if testing.Short() || !optest.EveryVariant(device) {
			shapes = shapes[:1]
		}
		for _, shape := range shapes {
			for _, op := range denoisers {
				var gains []float64
				for _, peak := range []float64{1, 60000} {
					clean, noisy := noisyPhantom(t, shape, peak)
					gains = append(gains, psnr(t, clean, optest.Run[float32](t, device, noisy, op))-psnr(t, clean, noisy))
				}
				if !(gains[0] >= 5 && math.Abs(gains[0]-gains[1]) < 0.01) {
					t.Errorf("%T on %v gains %.3f dB at peaks of 1 and 60000", op, shape, gains)
				}
			}
		}
	})
}

func TestEstimatesComeFromTheWholeVolume(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Shape{Z: 4, Y: 9, X: 20})
	for i := range src.Data {
		src.Data[i] *= float32(i%20 + 1)
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, op := range []compute.Op{denoise.NLM{SearchRadius: volume.Shape{X: 1}}, denoise.Bilateral{}, denoise.TV{Iterations: 3}, denoise.DCT{}} {
			want := optest.Run[float32](t, device, src, op)
			got, err := compute.Run[float32](engine.WithMaxTile(t.Context(), volume.Shape{Z: 4, Y: 9, X: 7}), device, src, op)
			if err != nil {
				t.Fatal(err)
			}
			optest.Equal(t, fmt.Sprintf("%T", op), got, want, 0)
		}
	})
}

func TestFlatImagesStayFlat(t *testing.T) {
	src := optest.Filled[float32](volume.Shape{Z: 3, Y: 5, X: 9}, 60001)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, op := range []compute.Op{denoise.NLM{SearchRadius: volume.Cube(1)}, denoise.Bilateral{}, denoise.TV{}, nlm3D, bilateral3D} {
			optest.Equal(t, fmt.Sprintf("%T", op), optest.Run[float32](t, device, src, op), src, 0)
		}
		optest.Equal(t, "DCT", optest.Run[float32](t, device, src, denoise.DCT{}), src, 1e-6)
	})
}

func TestEstimateNoise(t *testing.T) {
	_, spoiled := noisyPhantom(t, volume.Shape{Z: 20, Y: 40, X: 40}, 100)
	clear(spoiled.Data[:12*40*40]) // padding
	for i := 0; i < len(spoiled.Data); i += 1001 {
		spoiled.Data[i] = []float32{60000, float32(math.NaN())}[i%2]
	}
	_, line := noisyPhantom(t, volume.Shape{Z: 1, Y: 1, X: 9000}, 100)
	_, side := noisyPhantom(t, volume.Shape{Z: 90, Y: 100, X: 1}, 100)
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		for _, src := range []volume.Reader{spoiled, line, side} {
			if got, err := denoise.EstimateNoise(t.Context(), device, src); err != nil || !(math.Abs(got-10) < 0.7) {
				t.Errorf("shape %v: got %v, %v; want about 10", src.Info().Shape, got, err)
			}
		}
	})
}

func TestTVTilingError(t *testing.T) {
	// The worst case: an edge just past what the first tile sees.
	const weight, width, seen = 0.1, 120, 60 + 24
	src := optest.Filled[float32](volume.Shape{Z: 1, Y: 3, X: width}, 0)
	for i := range src.Data {
		src.Data[i] = float32(10 * min(i%width/(seen+1), 1))
	}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		for iterations, bound := range map[int]float64{25: 0, 50: 2e-7, 200: 3e-3, 1000: 2e-2} {
			op := denoise.TV{Weight: weight, Iterations: iterations}
			tiled, err := compute.Run[float32](engine.WithMaxTile(t.Context(), volume.Shape{Z: 1, Y: 3, X: 60}), device, src, op)
			if err != nil {
				t.Fatal(err)
			}
			if d := check.Compare(volume.Float32, tiled.Bytes(), optest.Run[float32](t, device, src, op).Bytes()); !(d.Absolute <= bound*weight) {
				t.Errorf("%d iterations: tiles change the result by %g of the weight", iterations, d.Absolute/weight)
			}
		}
	})
}

func TestNLMWithinOneMebibyte(t *testing.T) {
	src, op := optest.Random[float32](t, 1, volume.Cube(64)), nlm3D
	op.SearchRadius = volume.Shape{Z: 1}
	optest.EachFresh(t, func(c *engine.Config) { c.Budget = 1 << 20 }, func(t *testing.T, device *compute.Device) {
		huge := op
		huge.SearchRadius = volume.Cube(40)
		if _, err := compute.Run[float32](t.Context(), device, src, huge); !errors.Is(err, compute.ErrOutOfMemory) {
			t.Errorf("got %v for a window larger than the budget", err)
		}
		roomy := optest.Device(t, t.Name()[strings.LastIndex(t.Name(), "/")+1:])
		optest.Equal(t, "tiled", optest.Run[float32](t, device, src, op), optest.Run[float32](t, roomy, src, op), 0)
		if peak := optest.Engine(device).Usage().Peak; peak > 1<<20 {
			t.Errorf("%d bytes were in use", peak)
		}
	})
}

func TestTVCanBeCancelled(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Cube(8))
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		options := &compute.RunOptions{Progress: func(p compute.Progress) {
			if p.Iteration > 0 {
				cancel()
			}
		}}
		err := device.RunTo(ctx, optest.Filled[float32](src.Shape, 0), src, denoise.TV{Weight: 1, Iterations: 1 << 30}, options)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

// TestAnscombe takes exact expectations over the Poisson and normal distributions.
func TestAnscombe(t *testing.T) {
	camera := denoise.Anscombe{Gain: 2.5, Offset: 100, ReadNoise: 0.8}
	optest.EachOneForm(t, func(t *testing.T, device *compute.Device) {
		for _, photons := range []float64{0.5, 2, 10, 60} {
			var counts []float32
			var chances []float64
			for n, chance := 0.0, math.Exp(-photons); n < 150; n, chance = n+1, chance*photons/(n+1) {
				for z := -5.0; z <= 5; z += 0.25 {
					counts = append(counts, float32(camera.Offset+camera.Gain*(n+camera.ReadNoise*z)))
					chances = append(chances, chance*0.25*math.Exp(-z*z/2)/math.Sqrt(2*math.Pi))
				}
			}
			var mean, square float64
			for i, v := range optest.Run[float32](t, device, optest.Line(counts...), camera).Data {
				mean, square = mean+chances[i]*float64(v), square+chances[i]*float64(v)*float64(v)
			}
			if deviation := math.Sqrt(square - mean*mean); photons >= 10 && math.Abs(deviation-1) > 0.01 {
				t.Errorf("%v photons: the noise is %v", photons, deviation)
			}
			// The algebraic inverse is a quarter of a photon short.
			back := optest.Run[float32](t, device, optest.Line(float32(mean)), denoise.InverseAnscombe(camera)).Data[0]
			if got := (float64(back) - camera.Offset) / camera.Gain; !(math.Abs(got-photons) < 0.05) {
				t.Errorf("%v photons come back as %v", photons, got)
			}
		}
		nan := float32(math.NaN())
		optest.Check(t, device, optest.Line[float32](-9, 0.625, 24.625, nan), denoise.Anscombe{}, optest.Line(0, 2, 10, nan), local)
		if got := optest.Run[float32](t, device, optest.Line[float32](-1, 0, 1.2), denoise.InverseAnscombe{}).Data; slices.Max(got) > 1e-6 || slices.Min(got) < -1e-6 {
			t.Errorf("the darkest values give %v", got)
		}
	})
}

func TestRefusals(t *testing.T) {
	device, src := optest.Device(t, optest.Go), optest.Random[float32](t, 1, volume.Cube(4))
	for cause, op := range map[string]compute.Op{
		"h is -1":              denoise.NLM{H: -1},
		"sigma is NaN":         denoise.NLM{Sigma: math.NaN()},
		"patch radius":         denoise.NLM{PatchRadius: volume.Cube(11)},
		"search radius":        denoise.NLM{SearchRadius: volume.Shape{X: -1}},
		"edge":                 denoise.NLM{Edge: 99},
		"fill":                 denoise.DCT{Edge: volume.Constant, Fill: 1e300},
		"block":                denoise.DCT{Block: volume.Cube(17)},
		"along y":              denoise.Bilateral{SigmaSpace: volume.Vec{Y: -1}},
		"give a radius":        denoise.Bilateral{SigmaSpace: volume.Iso(math.Inf(1))},
		"range's sigma":        denoise.Bilateral{SigmaRange: 1e-30},
		"weight is +Inf":       denoise.TV{Weight: math.Inf(1)},
		"number of iterations": denoise.TV{Iterations: -1},
		"gain":                 denoise.Anscombe{Gain: -2},
		"offset":               denoise.InverseAnscombe{Offset: math.NaN()},
	} {
		optest.Refused(t, device, src, op, cause)
	}
	for _, op := range denoisers {
		optest.Refused(t, device, optest.Random[complex64](t, 1, volume.Cube(4)), op, "real samples")
		optest.Refused(t, device, optest.Line[float32](1, 2), op, "too small")
		optest.Refused(t, device, optest.Line[float32](1e-20, 0, 3e-20), op, "estimated noise")
	}
	src.Set(1, 2, 3, float32(math.NaN()))
	optest.Refused(t, device, src, denoise.TV{Weight: 1}, "1 voxel is NaN or infinite, at (z,y,x) = (1,2,3)")
}
