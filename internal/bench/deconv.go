package bench

import (
	"context"
	"slices"
	"sync"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/deconv"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/volume"
)

func deconvRows() []Row {
	return []Row{
		deconvRow(Row{Name: "rl10-f32", Shape: standard, In: volume.Float32}, volume.Shape{Z: 15, Y: 31, X: 31},
			deconv.RichardsonLucy{Method: deconv.Plain, Border: deconv.Periodic, Iterations: 10}),
		deconvRow(Row{Name: "shb50-u16", Shape: volume.Shape{Z: 35, Y: 2048, X: 2048}, In: volume.Uint16}, volume.Shape{Z: 69, Y: 181, X: 181},
			deconv.RichardsonLucy{Iterations: 50}),
	}
}

// deconvRow completes a row. The twin solves one tile in the middle, with its halo, so
// the tolerance is that of a seam.
func deconvRow(row Row, psf volume.Shape, solver deconv.RichardsonLucy) Row {
	row.Out, row.Tolerance = volume.Float32, 5e-3
	row.Op = func(volume.Shape) (_ compute.Op, err error) {
		op, optics := solver, deconv.Optics{NA: 1.45, Wavelength: 0.461, ImmersionIndex: 1.512}
		op.PSF, err = optics.PSF(context.Background(), volume.Vec{Z: 0.3, Y: 0.13, X: 0.13}, psf)
		return op, err
	}
	var solved check.Image // the source that want is from: it takes seconds, and is needed twice
	var want *excerpt
	row.Verify = func(ctx context.Context, src, got check.Image) (float64, error) {
		if shape := src.Info().Shape; src != solved {
			op, err := row.Op(shape)
			if err != nil {
				return 0, err
			}
			want = &excerpt{info: got.Info()}
			if err := runTwin(ctx, want, src, op, sampleBox(shape, [3]int{6, 16, 16}, 1)); err != nil {
				return 0, err
			}
			solved = src
		}
		judge := &comparer{got: got}
		for i, box := range want.boxes {
			if err := judge.WriteBox(ctx, box, want.samples[i]); err != nil {
				return 0, err
			}
		}
		return judge.worst.Relative(), nil
	}
	return row
}

// excerpt is a Writer that keeps the boxes that it is given.
type excerpt struct {
	info    volume.Info
	mu      sync.Mutex
	boxes   []volume.Box
	samples [][]byte
}

func (e *excerpt) Info() volume.Info { return e.info }

func (e *excerpt) WriteBox(_ context.Context, box volume.Box, src []byte) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.boxes, e.samples = append(e.boxes, box), append(e.samples, slices.Clone(src))
	return nil
}
