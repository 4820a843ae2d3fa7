package fft

import (
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// This file launches phase correlation's kernels in spectra.cl, and holds their twins.

func launch(x *engine.Exec, kernel string, grid engine.Grid, args ...engine.Arg) error {
	return x.Launch(engine.NewProgram("spectra.cl"), kernel, grid, args...)
}

func taper(x *engine.Exec, dst, src engine.Tile, weights []float32, mean float64) error {
	shape := dst.Shape()
	if !x.Go {
		table, err := engine.Table(x, weights)
		if err != nil {
			return err
		}
		return launch(x, "taper", eachVoxel(x, shape.Len()), dst, src, table, engine.Int4(shape), engine.Float(mean))
	}
	out, in := engine.Samples[float32](dst.Buffer), engine.Samples[float32](src.Buffer)
	return x.Parallel(shape.Z*shape.Y, func(first, end int) {
		for row := first; row < end; row++ {
			across := weights[shape.X+row%shape.Y] * weights[shape.X+shape.Y+row/shape.Y]
			for i, w := range weights[:shape.X] {
				out[row*shape.X+i] = (in[row*shape.X+i] - float32(mean)) * w * across
			}
		}
	})
}

// readBack returns the count samples that work puts into a buffer.
func readBack[T volume.Sample](x *engine.Exec, count int, work func(dst *engine.Buffer) error) ([]T, error) {
	samples := make([]T, count)
	buffer, err := x.Alloc(int64(len(engine.AsBytes(samples))))
	if err != nil {
		return nil, err
	}
	defer x.Free(buffer)
	if err := work(buffer); err != nil {
		return nil, err
	}
	return samples, x.Read(engine.AsBytes(samples), buffer)
}

// downColumns visits runs of neighbouring columns of an array, row by row from the top.
// column counts [z][x], and index [z][y][x].
func downColumns(x *engine.Exec, shape volume.Shape, visit func(y, column, index, count int)) error {
	const run = 128
	runs := engine.CeilDiv(shape.X, run)
	return x.Parallel(shape.Z*runs, func(first, end int) {
		for i := first; i < end; i++ {
			z, left := i/runs, i%runs*run
			for y := range shape.Y {
				visit(y, z*shape.X+left, (z*shape.Y+y)*shape.X+left, min(run, shape.X-left))
			}
		}
	})
}

// changeSpectrum runs a kernel that changes a spectrum's samples and sums their new
// magnitudes down each column. twin returns the new sample at an index.
func changeSpectrum(x *engine.Exec, spectrum engine.Tile, kernel string, args []engine.Arg, twin func(v complex64, index int) complex64) ([]float32, error) {
	shape := spectrum.Shape()
	return readBack[float32](x, shape.Z*shape.X, func(dst *engine.Buffer) error {
		if !x.Go {
			return launch(x, kernel, eachVoxel(x, shape.Z*shape.X), append([]engine.Arg{dst, spectrum}, args...)...)
		}
		sums, samples := engine.Samples[float32](dst), engine.Samples[complex64](spectrum.Buffer)
		clear(sums)
		return downColumns(x, shape, func(_, column, index, count int) {
			for i := range count {
				samples[index+i] = twin(samples[index+i], index+i)
				sums[column+i] += magnitude(samples[index+i])
			}
		})
	})
}

func crossPower(x *engine.Exec, a, b engine.Tile) ([]float32, error) {
	others := engine.Samples[complex64](b.Buffer)
	return changeSpectrum(x, a, "cross_power", []engine.Arg{b, engine.Int4(a.Shape())}, func(v complex64, i int) complex64 {
		return v * complex(real(others[i]), -imag(others[i]))
	})
}

func whiten(x *engine.Exec, a engine.Tile, least float32) ([]float32, error) {
	return changeSpectrum(x, a, "whiten", []engine.Arg{engine.Int4(a.Shape()), engine.Float(least)}, func(v complex64, _ int) complex64 {
		return v * complex(1/(magnitude(v)+least), 0)
	})
}

func largestVoxel(x *engine.Exec, image engine.Tile) ([3]int, error) {
	shape := image.Shape()
	var places []int32
	values, err := readBack[float32](x, shape.Z*shape.X, func(values *engine.Buffer) (err error) {
		places, err = readBack[int32](x, shape.Z*shape.X, func(places *engine.Buffer) error {
			if !x.Go {
				return launch(x, "column_peak", eachVoxel(x, shape.Z*shape.X), values, places, image, engine.Int4(shape))
			}
			best, at, voxels := engine.Samples[float32](values), engine.Samples[int32](places), engine.Samples[float32](image.Buffer)
			return downColumns(x, shape, func(y, column, index, count int) {
				for i, v := range voxels[index:][:count] {
					if y == 0 || v > best[column+i] {
						best[column+i], at[column+i] = v, int32(y)
					}
				}
			})
		})
		return err
	})
	if err != nil {
		return [3]int{}, err
	}
	column := slices.Index(values, slices.Max(values))
	return [3]int{column / shape.X, int(places[column]), column % shape.X}, nil
}

// weighColumns is [lattice.weighed] along Y, for a spectrum on the device.
func weighColumns(x *engine.Exec, spectrum engine.Tile, weights [][]complex128) (lattice, error) {
	shape, rows := spectrum.Shape(), len(weights)
	var narrow []complex64
	for _, w := range slices.Concat(weights...) {
		narrow = append(narrow, complex64(w))
	}
	sums, err := readBack[complex64](x, shape.Z*rows*shape.X, func(dst *engine.Buffer) error {
		if !x.Go {
			table, err := engine.Table(x, narrow)
			if err != nil {
				return err
			}
			grid := eachVoxel(x, shape.Z*shape.X)
			grid.Items[1] = rows
			return launch(x, "weigh_columns", grid, dst, spectrum, table, engine.Int4(shape), engine.Int(rows))
		}
		sums, samples := engine.Samples[complex64](dst), engine.Samples[complex64](spectrum.Buffer)
		clear(sums)
		return downColumns(x, shape, func(y, column, index, count int) {
			for row := range rows {
				w, into := narrow[row*shape.Y+y], sums[(column/shape.X*rows+row)*shape.X+column%shape.X:][:count]
				for i, v := range samples[index:][:count] {
					into[i] += complex(real(v)*real(w)-imag(v)*imag(w), real(v)*imag(w)+imag(v)*real(w))
				}
			}
		})
	})
	out := lattice{size: [3]int{shape.Z, rows, shape.X}, values: make([]complex128, len(sums))}
	for i, v := range sums {
		out.values[i] = complex128(v)
	}
	return out, err
}
