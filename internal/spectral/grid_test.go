package spectral

import (
	"fmt"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/volume"
)

// twice convolves the given planes of its input periodically, keeps those planes, and
// correlates the result with the same kernel.
type twice struct {
	kernel *volume.Volume[float32]
	planes Span
}

func (op twice) Definition() engine.Definition {
	return engine.Define("twice", func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		grid := NewGrid(d.Traits(), in.Info.Shape)
		return &engine.Stage{
			Info: in.Info, Inputs: []*engine.Stage{in},
			Expand: func(volume.Box) volume.Box { return grid.Shape.Box() },
			Scratch: func([]volume.Box, volume.Box) []int64 {
				return append(grid.Scratch(), grid.SpectrumBytes(), grid.SpectrumBytes(), op.kernel.Info().Bytes())
			},
			Run: func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
				c, store := grid.On(x), Store(x, out, volume.Point{})
				var rows, otf *engine.Buffer
				return inOrder(
					func() (err error) { rows, err = x.Alloc(grid.SpectrumBytes()); return err },
					func() (err error) { otf, err = x.Alloc(grid.SpectrumBytes()); return err },
					func() error { return c.KernelSpectrum(otf, op.kernel) },
					func() error { return c.Forward(rows, op.planes, Load(in[0], volume.Point{}, volume.Wrap, 0)) },
					func() error { return c.Filter(rows, Product{Spectrum: otf, In: op.planes, Out: op.planes}) },
					func() error { return c.Through(rows, op.planes, store) },
					func() error { return c.Filter(rows, Product{otf, true, op.planes, grid.Planes()}) },
					func() error { return c.Inverse(rows, grid.Planes(), store) })
			},
		}, nil
	})
}

// periodic convolves (direction -1) or correlates (1) some planes of an image.
func periodic(image, kernel *volume.Volume[float32], planes Span, direction int) *volume.Volume[float32] {
	s, k := image.Shape, kernel.Shape
	out := optest.Filled[float32](s, 0)
	for i := range out.Data {
		sum := 0.0
		for j, w := range kernel.Data {
			z := engine.Mod(i/s.X/s.Y+direction*(j/k.X/k.Y-k.Z/2), s.Z)
			y := engine.Mod(i/s.X%s.Y+direction*(j/k.X%k.Y-k.Y/2), s.Y)
			x := engine.Mod(i%s.X+direction*(j%k.X-k.X/2), s.X)
			if planes.has(z) {
				sum += float64(w) * float64(image.At(z, y, x))
			}
		}
		out.Data[i] = float32(sum)
	}
	return out
}

func checkConvolver(t *testing.T, device *compute.Device, shape volume.Shape) {
	t.Helper()
	image := optest.Random[float32](t, 1, shape)
	op := twice{optest.Random[float32](t, 2, volume.Shape{Z: 2, Y: 3, X: 4}), Span{shape.Z / 3, shape.Z - shape.Z/4}}
	for i := range image.Data {
		image.Data[i] -= 0.5
	}
	want := periodic(periodic(image, op.kernel, op.planes, -1), op.kernel, op.planes, 1)
	optest.Equal(t, fmt.Sprint(shape), optest.Run[float32](t, device, image, op), want, 1e-5)
}

func TestKernelsConvolve(t *testing.T) {
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if testing.Short() && compilesEachLength(device) && device.Info().Kind == compute.CPU {
			t.Skip("slow to build")
		}
		checkConvolver(t, device, volume.Shape{Z: 6, Y: 3, X: 40})
	})
}

// compilesEachLength reports whether a sweep over lengths would spend minutes on builds.
func compilesEachLength(device *compute.Device) bool { return optest.Engine(device).Traits().GPU }

func TestConvolverShapes(t *testing.T) {
	shapes := []volume.Shape{
		{Z: 1, Y: 1, X: 1}, {Z: 1, Y: 1, X: 7}, {Z: 9, Y: 1, X: 2}, {Z: 1, Y: 45, X: 34}, {Z: 17, Y: 19, X: 23}, {Z: 12, Y: 70, X: 1},
		{Z: 72, Y: 5, X: 300}, {Z: 4, Y: 2, X: 8400}, {Z: 4, Y: 4099, X: 2}, {Z: 9000, Y: 2, X: 3}, {Z: 3, Y: 1, X: 4099},
	}
	optest.Each(t, func(t *testing.T, device *compute.Device) {
		if compilesEachLength(device) {
			optest.Long(t)
		}
		for _, shape := range shapes {
			if max(shape.Z, shape.Y, shape.X) < 4096 || !testing.Short() {
				checkConvolver(t, device, shape)
			}
		}
	})
}
