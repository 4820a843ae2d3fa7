package chunk

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel calls work for 0 to n-1 on all cores, and stops at the first error.
func Parallel(ctx context.Context, n int, work func(i int) error) error {
	var (
		next    atomic.Int64
		failure atomic.Pointer[error]
		workers sync.WaitGroup
	)
	loop := func() {
		for i := int(next.Add(1)) - 1; i < n && failure.Load() == nil; i = int(next.Add(1)) - 1 {
			err := ctx.Err()
			if err == nil {
				err = work(i)
			}
			if err != nil {
				failure.CompareAndSwap(nil, new(err))
			}
		}
	}
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(loop)
	}
	loop()
	workers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
