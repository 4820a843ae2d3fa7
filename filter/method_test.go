package filter_test

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/property"
	"github.com/voxcl/voxcl/volume"
)

// eachWithFFT leaves a simulated GPU, on which each length is a slow build, to long runs.
// The tests of the FFT itself reach those kernels.
func eachWithFFT(t *testing.T, test func(t *testing.T, device *compute.Device)) {
	t.Helper()
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if optest.Engine(device).Config().Testing.AsGPU {
			optest.Long(t)
		}
		if testing.Short() && device.Info().Kind == compute.CPU && !strings.HasPrefix(t.Name(), "TestKernels") {
			t.Skip("slow to build")
		}
		test(t, device)
	})
}

func signed(t optest.T, seed uint64, shape volume.Shape) *volume.Volume[float32] {
	image := optest.Random[float32](t, seed, shape)
	for i := range image.Data {
		image.Data[i] -= 0.5
	}
	return image
}

var byFFT = optest.Tolerance{Oracle: 1e-5, Tiled: 1e-5}

func TestFFTOperationsMatchSciPy(t *testing.T) {
	type fixture struct {
		Function, Edge string
		Fill           float64
		Kernels        []optest.Array
		In, Out        optest.Array
	}
	cases := optest.Load[fixture](t, "convolve")
	eachWithFFT(t, func(t *testing.T, device *compute.Device) {
		for _, c := range cases {
			t.Run(c.Function+" "+c.Edge, func(t *testing.T) {
				edge, err := volume.ParseEdge(c.Edge)
				if err != nil {
					t.Fatal(err)
				}
				var kernels []*volume.Volume[float32]
				for _, kernel := range c.Kernels {
					kernels = append(kernels, kernel.Image.(*volume.Volume[float32]))
				}
				convolve := filter.Convolve{Kernel: kernels[0], Edge: edge, Fill: c.Fill, Method: filter.FFT}
				optest.Check(t, device, c.In.Image, map[string]compute.Op{
					"convolve": convolve, "correlate": filter.Correlate(convolve),
					"varying": filter.ConvolveVarying{Kernels: kernels, Grid: zyx(2, 2, 3), Edge: edge, Fill: c.Fill},
					"match":   filter.MatchTemplate{Template: kernels[0], Edge: edge, Fill: c.Fill, Method: filter.Direct + filter.Method(edge%2)},
				}[c.Function], c.Out.Image, byFFT)
			})
		}
	})
}

func drawShape(t *rapid.T, name string, most int) volume.Shape {
	length := rapid.IntRange(1, most)
	return zyx(length.Draw(t, name+" z"), length.Draw(t, name+" y"), length.Draw(t, name+" x"))
}

func outerProduct(z, y, x []float32) *volume.Volume[float32] {
	kernel := optest.Filled[float32](zyx(len(z), len(y), len(x)), 0)
	for i := range kernel.Data {
		kernel.Data[i] = z[i/len(x)/len(y)] * y[i/len(x)%len(y)] * x[i%len(x)]
	}
	return kernel
}

func TestMethodsAgree(t *testing.T) {
	host := optest.Device(t, optest.Go)
	property.Check(t, func(t *rapid.T) {
		image, size := signed(t, 1, drawShape(t, "image", 9)), drawShape(t, "kernel", 12)
		op := filter.Convolve{
			Kernel: signed(t, 2, size), Edge: volume.Edge(rapid.IntRange(1, 5).Draw(t, "edge")),
			Fill: float64(rapid.IntRange(0, 1).Draw(t, "fill")), Stride: drawShape(t, "stride", 3), Method: filter.Direct,
		}
		if line := op.Kernel.Data; rapid.Bool().Draw(t, "separable") {
			op.Kernel = outerProduct(line[:size.Z], line[len(line)-size.Y:], line[:size.X])
		}
		want := optest.Run[float32](t, host, image, op)
		if len(want.Data) < 8 {
			t.Skip("a few sums may all happen to cancel")
		}
		op.Method = rapid.SampledFrom([]filter.Method{filter.Auto, filter.FFT}).Draw(t, "method")
		optest.Check(t, host, image, op, want, byFFT)
	})
}

func TestFFTWithStrideAndIntegers(t *testing.T) {
	image := optest.Run[float32](t, optest.Device(t, optest.Go), optest.Random[uint8](t, 1, zyx(5, 7, 11)), compute.Chain())
	op := filter.Correlate{Kernel: optest.Line[float32](1, -1, 0, 2), Stride: zyx(2, 1, 3), Method: filter.Direct}
	want := optest.Run[uint8](t, optest.Device(t, optest.Go), image, op)
	op.Method = filter.FFT
	eachWithFFT(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, image, op, want, optest.Tolerance{})
	})
}

func runWithNotes(t *testing.T, device *compute.Device, image *volume.Volume[float32], op compute.Op) (*volume.Volume[float32], []string) {
	var report compute.Report
	out := optest.Filled[float32](image.Shape, 0)
	if err := device.RunTo(t.Context(), out, image, op, &compute.RunOptions{Report: &report}); err != nil {
		t.Fatal(err)
	}
	return out, report.Notes
}

func TestAutoNeverSpreadsNaN(t *testing.T) {
	device := optest.Device(t, optest.Go)
	for cause, bad := range map[string]float32{"(0,5,6)": float32(math.NaN()), "overflow": math.MaxFloat32} {
		image := signed(t, 1, zyx(1, 90, 90))
		image.Set(0, 5, 6, bad)
		op := filter.Convolve{Kernel: signed(t, 2, zyx(1, 35, 35))}
		got, notes := runWithNotes(t, device, image, op)
		if len(notes) != 1 {
			t.Errorf("the FFT should have been chosen and given up, but the notes are %q", notes)
		}
		op.Method = filter.Direct
		optest.Equal(t, "auto", got, optest.Run[float32](t, device, image, op), 0)
		op.Method = filter.FFT
		optest.Refused(t, device, image, op, cause)
	}
	op := filter.Convolve{Kernel: optest.Line[float32](1, 2), Edge: volume.Constant, Fill: math.NaN(), Method: filter.FFT}
	optest.Refused(t, device, optest.Line[uint8](1, 2), op, "fill")
	op.Method++
	optest.Refused(t, device, optest.Line[uint8](1, 2), op, "method")
}

func TestAutoSeparatesAnOuterProduct(t *testing.T) {
	device, image := optest.Device(t, optest.Go), signed(t, 1, zyx(9, 9, 20))
	line := []float32{0, 0.25, 1, -0.5, 2, 0.125}
	wide := []float64{0, 0.125, 0.5, -0.25, 1, 0.0625}
	want := optest.Run[float32](t, device, image, filter.ConvolveSeparable{Z: wide, Y: wide, X: wide})
	for i := range want.Data {
		want.Data[i] *= 8
	}
	// Only the same passes give the same bits.
	optest.Equal(t, "auto", optest.Run[float32](t, device, image, filter.Convolve{Kernel: outerProduct(line, line, line)}), want, 0)
}

func TestKernelSpectrumIsPreparedOnce(t *testing.T) {
	allocations := 0
	countAllocations := func(c *engine.Config) { c.Testing.FailAllocation = func() bool { allocations++; return false } }
	device := optest.Device(t, optest.Go)
	config := optest.Engine(device).Config()
	countAllocations(&config)
	fresh, err := engine.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	defer fresh.Close()
	count := func(imageSeed, kernelSeed uint64) int {
		allocations = 0
		op := filter.Convolve{Kernel: signed(t, kernelSeed, zyx(2, 3, 4)), Method: filter.FFT}
		optest.Run[float32](t, (*compute.Device)(fresh), signed(t, imageSeed, zyx(5, 7, 11)), op)
		return allocations
	}
	count(1, 1)
	if same, other := count(2, 1), count(2, 2); same >= other {
		t.Errorf("%d allocations with the same kernel, and %d with a new one", same, other)
	}
}
