package bench

import (
	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/filter"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/volume"
)

func filterRows() []Row {
	row := func(name string, t volume.Type, op compute.Op, tolerance float64) Row {
		return Row{Name: name, Shape: standard, In: t, Out: t, Op: fixed(op), Tolerance: tolerance}
	}
	dense := row("conv7-f32", volume.Float32, nil, 1e-5)
	dense.Op = func(volume.Shape) (compute.Op, error) {
		kernel, err := check.Random(2, volume.Info{Shape: volume.Cube(7), Type: volume.Float32})
		if err != nil {
			return nil, err
		}
		return filter.Convolve{Kernel: kernel.(*volume.Volume[float32]), Method: filter.Direct}, nil
	}
	return []Row{
		row("gauss5-f32", volume.Float32, filter.Gaussian{Sigma: volume.Iso(5)}, 1e-5),
		row("mean7-u8", volume.Uint8, filter.Mean{Size: volume.Cube(7)}, 0),
		row("median3-u8", volume.Uint8, filter.Median{Size: volume.Cube(3)}, 0),
		row("median3-u16", volume.Uint16, filter.Median{Size: volume.Cube(3)}, 0),
		row("median5-u16", volume.Uint16, filter.Median{Size: volume.Cube(5)}, 0),
		row("max15-u16", volume.Uint16, filter.Max{Size: volume.Cube(15)}, 0),
		dense,
	}
}
