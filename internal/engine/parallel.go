package engine

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Parallel splits [0, n) into ranges, calls work for each on all cores, and
// waits. There are a few ranges to a core, so work may allocate row buffers.
func (x *Exec) Parallel(n int, work func(first, end int)) error {
	workers := runtime.GOMAXPROCS(0)
	size := max(CeilDiv(n, 16*workers), 1)
	return each(x.job.ctx, CeilDiv(n, size), workers, func(i int) error {
		work(i*size, min((i+1)*size, n))
		return nil
	})
}

// each calls work for 0 to n-1, starting them in order on up to workers
// goroutines, and stops starting them after the first error.
func each(ctx context.Context, n, workers int, work func(i int) error) error {
	var next atomic.Int64
	worker := func() error {
		err := Guarded(func() error {
			for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(i); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			next.Store(int64(n))
		}
		return err
	}
	if min(n, workers) <= 1 {
		return worker()
	}
	var group errgroup.Group
	for range min(n, workers) {
		group.Go(worker)
	}
	return group.Wait()
}
