package engine

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/voxcl/voxcl/internal/cl"
)

type programKey struct{ files, defines string }

// programs is a device's bounded cache of built programs.
type programs struct {
	mu     sync.Mutex
	built  map[programKey]*build
	clock  int
	builds atomic.Int64
}

type build struct {
	once           sync.Once
	program        *cl.Program
	err            error
	users, lastUse int
}

const mostPrograms = 512

// Builds counts the programs that the device has compiled.
func (d *Device) Builds() int64 { return d.programs.builds.Load() }

// newKernel makes an instance of a kernel, building its program if need be.
func (d *Device) newKernel(p Program, name string) (*cl.Kernel, error) {
	var kernel *cl.Kernel
	err := d.withProgram(p, func(built *cl.Program) (err error) {
		kernel, err = built.Kernel(name)
		return err
	})
	return kernel, err
}

func (d *Device) buildOptions(p Program) string {
	options := "-cl-std=CL1.2 -w"
	if d.traits.NVIDIA && p.registers > 0 {
		options += " -cl-nv-maxrregcount=" + strconv.Itoa(p.registers)
	}
	if p.exact && d.config.OpenCL.ExactDivision {
		options += " -cl-fp32-correctly-rounded-divide-sqrt"
	}
	if p.files == userFiles {
		options += " -cl-kernel-arg-info"
	}
	return options
}

func (d *Device) withProgram(p Program, use func(*cl.Program) error) error {
	if p.doubles && !d.traits.Doubles {
		return fmt.Errorf("%w: %s has no float64", ErrUnsupported, d.config.OpenCL.Name)
	}
	key := programKey{p.files, p.defines}
	b := d.programs.use(key)
	defer d.programs.leave(key, b)
	b.once.Do(func() {
		d.programs.builds.Add(1)
		b.err = Guarded(func() error {
			source, err := p.Source(d.traits)
			if err == nil {
				b.program, err = d.context.Build(source, d.buildOptions(p))
			}
			if p.files == userFiles {
				renumber(err)
			}
			return err
		})
	})
	if b.err != nil {
		return fmt.Errorf("building %s: %w", p.files, b.err)
	}
	return use(b.program)
}

func (ps *programs) use(key programKey) *build {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.built == nil {
		ps.built = map[programKey]*build{}
	}
	b := ps.built[key]
	if b == nil {
		ps.evictOldest()
		b = &build{}
		ps.built[key] = b
	}
	ps.clock++
	b.users, b.lastUse = b.users+1, ps.clock
	return b
}

// leave forgets a build that failed for lack of memory, which may not last.
func (ps *programs) leave(key programKey, b *build) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if b.users--; b.users == 0 && cl.IsOutOfMemory(b.err) {
		delete(ps.built, key)
	}
}

func (ps *programs) evictOldest() {
	if len(ps.built) < mostPrograms {
		return
	}
	var oldest *build
	var oldestKey programKey
	for key, b := range ps.built {
		if b.users == 0 && (oldest == nil || b.lastUse < oldest.lastUse) {
			oldest, oldestKey = b, key
		}
	}
	if oldest != nil {
		oldest.release()
		delete(ps.built, oldestKey)
	}
}

func (ps *programs) release() {
	for _, b := range ps.built {
		b.release()
	}
}

func (b *build) release() {
	if b.program != nil {
		b.program.Release()
	}
}
