package spectral

import (
	"fmt"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Kernel is a kernel whose spectra the device keeps between tiles and runs.
type Kernel struct {
	*volume.Volume[float32]
	digest string
}

// CheckKernel refuses a kernel that is nil, malformed or not finite.
func CheckKernel(kernel *volume.Volume[float32]) error {
	if _, err := engine.Describe(kernel); err != nil {
		return fmt.Errorf("kernel: %w", err)
	}
	if i := slices.IndexFunc(kernel.Data, func(v float32) bool { return v != v || math.IsInf(float64(v), 0) }); i >= 0 {
		return engine.Invalidf("the kernel holds %v", kernel.Data[i])
	}
	return nil
}

// NewKernel takes a kernel that has passed [CheckKernel].
func NewKernel(kernel *volume.Volume[float32]) Kernel {
	return Kernel{kernel, engine.Digest(kernel.Data)}
}

// Key stands for the kernel in the keys of constants that are made from it.
func (k Kernel) Key() string { return k.Shape.String() + k.digest }

// Gain is the most by which a convolution can raise the largest magnitude.
func (k Kernel) Gain() (sum float64) {
	for _, v := range k.Data {
		sum += math.Abs(float64(v))
	}
	return sum
}

// Spectrum is [Convolver.KernelSpectrum] into one of the device's constants.
func (c *Convolver) Spectrum(k Kernel) (*engine.Buffer, error) {
	key := fmt.Sprint("fft kernel ", c.Shape, k.Key())
	return c.run.x.Constant(key, c.SpectrumBytes(), func(dst *engine.Buffer) error { return c.KernelSpectrum(dst, k.Volume) })
}

// GridFor returns a fast grid on which a kernel's reach from a box does not wrap round.
func GridFor(traits engine.Traits, box, kernel volume.Shape) Grid {
	size := engine.Axes(box)
	for axis, k := range engine.Axes(kernel) {
		size[axis] = FastSize(size[axis] + k - 1)
	}
	return NewGrid(traits, engine.ShapeOf(size))
}

// KernelSpectrum stores the spectrum of a kernel whose centre is voxel K/2. One that
// is larger than the grid wraps round it. The kernel's bytes count as scratch.
func (c *Convolver) KernelSpectrum(dst *engine.Buffer, kernel *volume.Volume[float32]) error {
	x, k := c.run.x, kernel.Shape
	kernel = wrapped(kernel, c.Shape)
	tile, err := x.NewTile(kernel.Shape.Box(), volume.Float32)
	if err != nil {
		return err
	}
	defer x.Free(tile.Buffer)
	centre := volume.Point{Z: k.Z / 2 % c.Shape.Z, Y: k.Y / 2 % c.Shape.Y, X: k.X / 2 % c.Shape.X}
	return inOrder(
		func() error { return x.Write(tile.Buffer, kernel.Bytes()) },
		func() error { return c.Forward(dst, c.Planes(), loadPeriodic(tile, centre, c.Shape)) },
		func() error { return c.Complete(dst, c.Planes()) })
}

// wrapped adds up the voxels of a kernel that fall on the same voxel of a grid.
func wrapped(kernel *volume.Volume[float32], grid volume.Shape) *volume.Volume[float32] {
	k := kernel.Shape
	shape := volume.Shape{Z: min(k.Z, grid.Z), Y: min(k.Y, grid.Y), X: min(k.X, grid.X)}
	if shape == k {
		return kernel
	}
	sums := make([]float32, shape.Len())
	for i, v := range kernel.Data {
		sums[(i/k.X/k.Y%shape.Z*shape.Y+i/k.X%k.Y%shape.Y)*shape.X+i%k.X%shape.X] += v
	}
	return &volume.Volume[float32]{Shape: shape, Data: sums}
}
