// Package varying convolves with a grid of kernels that are blended by tent weights:
//
//	out = Σ w_g · (in ∗ h_g)
//
// Each kernel is applied by FFT, only where its weight is not zero.
package varying

import (
	"fmt"
	"math"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/volume"
)

// Field is a grid of kernels at the centres of equal blocks of an image.
type Field struct {
	kernels       []spectral.Kernel
	counts, image [3]int
}

// New checks kernels, which have one shape and fill a grid in Z, Y, X order.
func New(kernels []*volume.Volume[float32], counts, image volume.Shape) (*Field, error) {
	f := &Field{counts: engine.Axes(counts), image: engine.Axes(image)}
	for axis, count := range f.counts {
		if count < 1 || count > f.image[axis] {
			return nil, engine.Invalidf("the grid, %v, must have from 1 kernel to one for each voxel of the image, %v, along each axis", counts, image)
		}
	}
	if len(kernels) != counts.Len() {
		return nil, engine.Invalidf("a grid of %v needs %d kernels, not %d", counts, counts.Len(), len(kernels))
	}
	for i, kernel := range kernels {
		if err := spectral.CheckKernel(kernel); err != nil {
			return nil, fmt.Errorf("number %d of the grid: %w", i, err)
		}
		if kernel.Shape != kernels[0].Shape {
			return nil, engine.Invalidf("kernel %d has shape %v, and kernel 0 %v", i, kernel.Shape, kernels[0].Shape)
		}
		f.kernels = append(f.kernels, spectral.NewKernel(kernel))
	}
	return f, nil
}

// KernelShape returns the shape of each kernel.
func (f *Field) KernelShape() volume.Shape { return f.kernels[0].Shape }

// Gain is the largest [spectral.Kernel.Gain].
func (f *Field) Gain() (most float64) {
	for _, kernel := range f.kernels {
		most = max(most, kernel.Gain())
	}
	return most
}

// Reach returns how far a convolution reads before and after a voxel.
func (f *Field) Reach() (before, after volume.Point) {
	k := f.KernelShape()
	return volume.Point{Z: (k.Z - 1) / 2, Y: (k.Y - 1) / 2, X: (k.X - 1) / 2}, volume.Point{Z: k.Z / 2, Y: k.Y / 2, X: k.X / 2}
}

// weight is the tent of kernel g at coordinate i, and constant beyond the outer centres.
func (f *Field) weight(axis, g, i int) float32 {
	count := float64(f.counts[axis])
	place := (float64(i)+0.5)*count/float64(f.image[axis]) - 0.5
	return float32(max(1-math.Abs(min(max(place, 0), count-1)-float64(g)), 0))
}

// tent is the part of a box, along one axis, in which kernel g has weight.
type tent struct {
	g int
	spectral.Span
}

// tents lists the kernels along an axis that have weight between first and end.
func (f *Field) tents(axis, first, end int) (list []tent) {
	count := f.counts[axis]
	centre := func(g int) float64 { return (float64(g)+0.5)*float64(f.image[axis])/float64(count) - 0.5 }
	for g := range count {
		t := tent{g, spectral.Span{First: first, End: end}}
		if g > 0 {
			t.First = max(first, int(math.Floor(centre(g-1)))+1)
		}
		if g < count-1 {
			t.End = min(end, int(math.Ceil(centre(g+1))))
		}
		if t.First < t.End {
			list = append(list, t)
		}
	}
	return list
}

// cover is the kernels that have weight in a box, and one FFT grid that suits them all.
type cover struct {
	tents [3][]tent
	grid  spectral.Grid
}

func (f *Field) cover(traits engine.Traits, box volume.Box) (c cover) {
	var widest [3]int
	for axis := range c.tents {
		c.tents[axis] = f.tents(axis, engine.Axes(box.Min)[axis], engine.Axes(box.Max)[axis])
		for _, t := range c.tents[axis] {
			widest[axis] = max(widest[axis], t.End-t.First)
		}
	}
	c.grid = spectral.GridFor(traits, engine.ShapeOf(widest), f.KernelShape())
	return c
}

// Scratch lists the memory of the [Operator] for a box.
func (f *Field) Scratch(traits engine.Traits, box volume.Box) []int64 {
	c := f.cover(traits, box)
	sizes := append(c.grid.Scratch(), f.kernels[0].Info().Bytes(), c.grid.SpectrumBytes())
	for axis, n := range engine.Axes(c.grid.Shape) {
		sizes = append(sizes, 4*int64(n*(len(c.tents[axis])+1)))
	}
	for range len(c.tents[0]) * len(c.tents[1]) * len(c.tents[2]) {
		sizes = append(sizes, c.grid.SpectrumBytes())
	}
	return sizes
}
