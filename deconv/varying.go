package deconv

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/spectral"
	"github.com/voxcl/voxcl/internal/varying"
	"github.com/voxcl/voxcl/volume"
)

// varyingImaging is the blur of a grid of PSFs.
type varyingImaging struct {
	field  *varying.Field
	digest string
}

func newVarying(psfs []*volume.Volume[float32], grid volume.Shape, image volume.Info) (_ *varyingImaging, notes []string, err error) {
	var shape volume.Shape
	fitted := make([]*volume.Volume[float32], len(psfs))
	for i, psf := range psfs {
		var own []string
		if fitted[i], own, err = fitPSF(psf, image); err != nil {
			return nil, nil, fmt.Errorf("number %d of the grid: %w", i, err)
		}
		k := fitted[i].Shape
		shape, notes = volume.Shape{Z: max(shape.Z, k.Z), Y: max(shape.Y, k.Y), X: max(shape.X, k.X)}, append(notes, own...)
	}
	m := &varyingImaging{digest: fmt.Sprint(grid, image.Shape, shape)}
	for i, psf := range fitted {
		fitted[i] = crop(psf, shape.Box().Add(centreOf(psf.Shape).Sub(centreOf(shape))))
		m.digest += engine.Digest(fitted[i].Data)
	}
	m.field, err = varying.New(fitted, grid, image.Shape)
	return m, notes, err
}

func (m *varyingImaging) psfShape() volume.Shape { return m.field.KernelShape() }

// layout has room for every voxel that lights the tile: this grid does not wrap round.
func (m *varyingImaging) layout(tile volume.Box) layout {
	before, after := m.field.Reach()
	placed := tile.Shape().Box().Add(before)
	grid := volume.Shape(placed.Max.Add(after))
	return layout{grid: grid, placed: placed, observed: placed, unknown: grid.Box()}
}

func (m *varyingImaging) scratch(traits engine.Traits, tile volume.Box, _ bool) []int64 {
	whole := m.layout(tile).bytes()
	return append(m.field.Scratch(traits, tile), whole, whole, engine.SizeOf(tile, volume.Float32))
}

func (m *varyingImaging) on(x *engine.Exec, tile volume.Box) (_ blur, err error) {
	b := &varyingBlur{layout: m.layout(tile), x: x, key: fmt.Sprint("deconv weights ", tile, m.digest)}
	if b.operator, err = m.field.On(x, tile); err != nil {
		return nil, err
	}
	if b.point, err = x.NewTile(b.grid.Box().Add(tile.Min.Sub(b.placed.Min)), volume.Float32); err != nil {
		return nil, err
	}
	b.blurred, err = x.NewTile(tile, volume.Float32)
	return b, err
}

// varyingBlur holds its volume as it is. The blocks of the convolution overlap, so the
// steps cannot ride on their transforms, and are passes of their own.
type varyingBlur struct {
	layout
	x              *engine.Exec
	operator       *varying.Operator
	point, blurred engine.Tile
	key            string
}

func (b *varyingBlur) begin(step spectral.Step) error {
	return b.apply(step, b.point.Buffer, b.grid.Box())
}

func (b *varyingBlur) project(ratio, update spectral.Step, _ bool) error {
	if err := b.operator.Convolve(b.blurred, b.point, volume.Constant, 0); err != nil {
		return err
	}
	return b.sendBack(b.point, ratio, update)
}

// sendBack passes blurred through before, and its adjoint into dst and through after.
func (b *varyingBlur) sendBack(dst engine.Tile, before, after spectral.Step) error {
	if err := b.apply(before, b.blurred.Buffer, b.placed); err != nil {
		return err
	}
	if err := b.operator.Adjoint(dst, b.blurred); err != nil {
		return err
	}
	return b.apply(after, dst.Buffer, b.grid.Box())
}

func (b *varyingBlur) weights() (table weightTable, err error) {
	table.Buffer, err = b.x.Constant(b.key, b.bytes(), func(dst *engine.Buffer) error {
		return b.sendBack(engine.Tile{Buffer: dst, Box: b.point.Box, Type: volume.Float32}, weighStep(true), weighStep(false))
	})
	return table, err
}

// apply runs a step on voxels that fill a box of the grid.
func (b *varyingBlur) apply(step spectral.Step, voxels *engine.Buffer, box volume.Box) error {
	size := box.Shape()
	if !b.x.Go {
		args := append([]engine.Arg{voxels, engine.Int4(box.Min), engine.Int4(size)}, step.Args...)
		return b.x.Launch(step.Program.Flag("ALONE", true), "apply_step", perVoxel(size), args...)
	}
	return b.x.Parallel(size.Z*size.Y, func(first, end int) {
		row := make([]float32, b.grid.X)
		for i := first; i < end; i++ {
			own := engine.Samples[float32](voxels)[i*size.X:][:size.X]
			copy(row[box.Min.X:], own)
			step.Row(row, box.Min.Z+i/size.Y, box.Min.Y+i%size.Y)
			copy(own, row[box.Min.X:])
		}
	})
}
