package bench

import (
	"context"
	"sync"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/check"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// AgainstTwin returns the relative error of got, op's result on src, in boxes at
// two opposite corners and the centre.
func AgainstTwin(ctx context.Context, src volume.Reader, op compute.Op, got volume.Reader) (float64, error) {
	shape, size := got.Info().Shape, [3]int{6, 40, 300}
	judge := &comparer{got: got}
	err := runTwin(ctx, judge, src, op, sampleBox(shape, size, 0), sampleBox(shape, size, 1), sampleBox(shape, size, 2))
	return judge.worst.Relative(), err
}

// sampleBox returns a box of at most the given size: for position 0 in the first
// corner of a volume, for 1 at its centre, and for 2 in its last corner.
func sampleBox(shape volume.Shape, size [3]int, position int) volume.Box {
	var lo, hi [3]int
	for axis, n := range engine.Axes(shape) {
		lo[axis] = max(n-size[axis], 0) * position / 2
		hi[axis] = min(lo[axis]+size[axis], n)
	}
	return engine.BoxOf(lo, hi)
}

// runTwin computes some boxes of op's result on the Go back end.
func runTwin(ctx context.Context, dst volume.Writer, src volume.Reader, op compute.Op, boxes ...volume.Box) error {
	twin, err := compute.Open("go", nil)
	if err != nil {
		return err
	}
	defer twin.Close()
	for _, box := range boxes {
		if err := twin.RunTo(ctx, dst, src, op, &compute.RunOptions{Box: box}); err != nil {
			return err
		}
	}
	return nil
}

// comparer is a Writer that compares what it is given with another volume.
type comparer struct {
	got   volume.Reader
	mu    sync.Mutex
	worst check.Difference
}

func (c *comparer) Info() volume.Info { return c.got.Info() }

func (c *comparer) WriteBox(ctx context.Context, box volume.Box, want []byte) error {
	got := make([]byte, len(want))
	if err := c.got.ReadBox(ctx, box, got); err != nil {
		return err
	}
	difference := check.Compare(c.Info().Type, got, want)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.worst.Absolute, c.worst.Scale = max(c.worst.Absolute, difference.Absolute), max(c.worst.Scale, difference.Scale)
	return nil
}
