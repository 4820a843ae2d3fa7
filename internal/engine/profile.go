package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/voxcl/voxcl/internal/cl"
	"github.com/voxcl/voxcl/volume"
)

// Profile collects the timings of the jobs whose context carries it.
type Profile struct {
	mu      sync.Mutex
	timings []Timing
}

// Timing adds up the calls of one kernel, or of one kind of transfer.
type Timing struct {
	Kind, Name string
	Calls      int
	Time       time.Duration
	Bytes      int64
}

// The kinds of [Timing].
const (
	KernelTiming   = "kernel"
	TransferTiming = "transfer"
	HostTiming     = "host"
)

type profileKey struct{}

// WithProfile returns a context whose jobs report to p.
func WithProfile(ctx context.Context, p *Profile) context.Context {
	return context.WithValue(ctx, profileKey{}, p)
}

// Timings returns the sums so far, the longest first.
func (p *Profile) Timings() []Timing {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.SortedStableFunc(slices.Values(p.timings), func(a, b Timing) int { return cmp.Compare(b.Time, a.Time) })
}

func (p *Profile) add(kind, name string, bytes int64, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.timings, func(t Timing) bool { return t.Kind == kind && t.Name == name })
	if i < 0 {
		i, p.timings = len(p.timings), append(p.timings, Timing{Kind: kind, Name: name})
	}
	t := &p.timings[i]
	t.Calls, t.Time, t.Bytes = t.Calls+1, t.Time+took, t.Bytes+bytes
}

// timeMoves wraps the calls of a Reader or Writer. p may be nil.
func (p *Profile) timeMoves(reads bool, move func(volume.Box, []byte) error) func(volume.Box, []byte) error {
	if p == nil {
		return move
	}
	name := "write"
	if reads {
		name = "read"
	}
	return func(box volume.Box, samples []byte) error {
		start := time.Now()
		err := move(box, samples)
		p.add(HostTiming, name, int64(len(samples)), time.Since(start))
		return err
	}
}

// profiled calls work, for a profiled job on a queue that times its commands.
func (x *Exec) profiled(work func(x *Exec) error) error {
	profile := x.job.profile
	if profile == nil || x.Go {
		return work(x)
	}
	transfers := map[cl.Command]string{cl.Uploaded: "upload", cl.Downloaded: "download", cl.Copied: "copy"}
	timed, err := x.device.context.NewTimedQueue(func(command cl.Command, bytes int64, took time.Duration) {
		if command == cl.Launched {
			profile.add(KernelTiming, x.launching.Name, x.launching.Bytes, took)
		} else {
			profile.add(TransferTiming, transfers[command], bytes, took)
		}
	})
	if err != nil {
		return err
	}
	usual := x.lane.queue
	x.lane.queue = timed
	defer func() {
		_ = timed.Finish() // only an unmap can be pending, after a failure
		timed.Release()
		x.lane.queue = usual
	}()
	return cmp.Or(work(x), timed.Finish())
}

// runStage times a stage of the Go back end as a whole, since it has no kernels.
func (x *Exec) runStage(stage *Stage, in []Tile, out Tile) error {
	x.stage = cmp.Or(stage.Name, "scan")
	if x.job.profile == nil || !x.Go {
		return stage.Run(x, in, out)
	}
	bytes := SizeOf(out.Box, out.Type)
	for _, tile := range in {
		bytes += SizeOf(tile.Box, tile.Type)
	}
	x.device.timing.Lock()
	defer x.device.timing.Unlock()
	start := time.Now()
	err := stage.Run(x, in, out)
	x.job.profile.add(KernelTiming, x.stage, bytes, time.Since(start))
	return err
}

// kernel returns the lane's instance of a kernel, and times any build.
func (x *Exec) kernel(p Program, name string) (*cl.Kernel, error) {
	if x.job.profile == nil {
		return x.lane.kernel(x.device, p, name)
	}
	start := time.Now()
	kernel, err := x.lane.kernel(x.device, p, name)
	// Anything shorter found the program in the cache.
	if took := time.Since(start); took > time.Millisecond {
		x.job.profile.add(HostTiming, "build", 0, took)
	}
	return kernel, err
}

// enqueue lets a profiled kernel run alone. Its bytes are those of its buffers.
func (x *Exec) enqueue(kernel *cl.Kernel, name string, global, local [3]int, args []Arg) error {
	if x.job.profile != nil {
		x.launching = Timing{Name: x.stage + ": " + name}
		if x.stage == name {
			x.launching.Name = name
		}
		var counted []*Buffer
		for _, arg := range args {
			if memory, ok := arg.(interface{ self() *Buffer }); ok && memory.self() != nil && !slices.Contains(counted, memory.self()) {
				counted = append(counted, memory.self())
				x.launching.Bytes += memory.self().bytes
			}
		}
		x.device.timing.Lock()
		defer x.device.timing.Unlock()
	}
	return x.lane.queue.Launch(kernel, global, local)
}

func (b *Buffer) self() *Buffer { return b }
