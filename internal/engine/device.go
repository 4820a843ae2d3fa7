package engine

import (
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/voxcl/voxcl/internal/cl"
)

// Traits tell an operation which form of its code suits a device.
type Traits struct {
	// Go is set for the pure Go back end, to which the other fields do not apply.
	Go bool
	// GPU asks for kernels with many small items, which may use local memory and
	// barriers. Kernels for other OpenCL devices use explicit vectors and never a
	// barrier, which PoCL 7.1 miscompiles.
	GPU     bool
	NVIDIA  bool
	Doubles bool
	// NVIDIAMajor is the major compute capability of an NVIDIA GPU, and otherwise 0.
	NVIDIAMajor int
	// LocalMemory is in bytes, and VectorWidth, the kernels' VW, in floats.
	LocalMemory, MaxGroup, ComputeUnits, VectorWidth int
	// MaxGroupAlong bounds a group in each dimension.
	MaxGroupAlong [3]int
}

// Config says which device to open, and how.
type Config struct {
	// OpenCL is nil for the Go back end.
	OpenCL *cl.Device
	// Index is the device's place in the list of all devices.
	Index int
	// Budget is the most memory to use, or 0 for a default.
	Budget int64
	// Fallback says why automatic selection passed over better kinds of device.
	Fallback string
	// Closed, if set, is called once the device has let go of everything.
	Closed  func()
	Testing Testing
}

// Testing makes one device behave like others.
type Testing struct {
	// AsGPU runs the kernels and transfers meant for GPUs, within NVIDIA's limits.
	AsGPU bool
	// Small holds launches to the limits of the smallest devices in use: as a GPU,
	// AMD's and Apple's, and otherwise Apple's CPU device. It also turns off the
	// code that is for NVIDIA alone.
	Small bool
	// NoDoubles hides an OpenCL device's float64.
	NoDoubles bool
	// MaxAllocation lowers the size of the largest buffer.
	MaxAllocation int64
	// Strict fills new buffers with junk, and fails a stage that allocates more
	// than it declared.
	Strict bool
	// FailAllocation is asked before each allocation whether to refuse it.
	FailAllocation func() bool
}

// Device is an open back end. It is safe for concurrent use.
type Device struct {
	config   Config
	traits   Traits
	context  *cl.Context
	memory   memory
	programs programs
	staging  staging
	timing   sync.Mutex // held by the kernel that a profile is timing

	mu        sync.Mutex
	closed    bool
	idleLanes []*lane
	arrays    map[*Array]struct{}
	// leftOpen describes the arrays that Close had to free.
	leftOpen []OpenArray
	users    sync.WaitGroup
	release  sync.Once
}

// Open opens a device.
func Open(config Config) (*Device, error) {
	if config.Budget < 0 {
		return nil, Invalidf("the memory budget, %d bytes, is negative", config.Budget)
	}
	d := &Device{config: config, traits: traitsOf(config), arrays: map[*Array]struct{}{}}
	d.memory.budget, d.memory.maxAllocation = config.Budget, math.MaxInt
	if config.Budget == 0 {
		d.memory.budget = DefaultBudget(config.OpenCL)
	}
	if config.OpenCL != nil {
		context, err := config.OpenCL.Open()
		if err != nil {
			return nil, fmt.Errorf("opening %s: %w", config.OpenCL.Name, err)
		}
		d.context, d.memory.context = context, context
		d.memory.maxAllocation = config.OpenCL.MaxAllocation
		d.memory.budget = min(d.memory.budget, config.OpenCL.Memory)
		d.staging.free = make(chan struct{}, copyWorkers())
	}
	if limit := config.Testing.MaxAllocation; limit > 0 {
		d.memory.maxAllocation = limit
	}
	return d, nil
}

func traitsOf(config Config) Traits {
	device := config.OpenCL
	if device == nil {
		return Traits{Go: true, Doubles: true, ComputeUnits: runtime.GOMAXPROCS(0)}
	}
	traits := Traits{
		GPU:           !device.CPU && !device.Simulated,
		NVIDIA:        device.NVIDIA,
		Doubles:       device.Has("cl_khr_fp64") && !config.Testing.NoDoubles,
		LocalMemory:   int(device.LocalMemory),
		MaxGroup:      device.MaxGroup,
		MaxGroupAlong: device.MaxGroupAlong,
		ComputeUnits:  device.ComputeUnits,
		VectorWidth:   4,
		NVIDIAMajor:   device.NVIDIAMajor,
	}
	if config.Testing.AsGPU {
		traits.GPU = true
		traits.lower(48<<10, [3]int{1024, 1024, 64})
	}
	if config.Testing.Small {
		traits.NVIDIA, traits.NVIDIAMajor = false, 0
		traits.lower(32<<10, [3]int{256, 256, 256})
	}
	// Apple's CPU device reports groups of 1024, and allows no kernel more than 128.
	if !traits.GPU && (config.Testing.Small || device.Platform == "Apple") {
		traits.lower(32<<10, [3]int{128, 1, 1})
	}
	for !traits.GPU && traits.VectorWidth < min(device.FloatVector, 16) {
		traits.VectorWidth *= 2
	}
	return traits
}

// Config returns what the device was opened with.
func (d *Device) Config() Config { return d.config }

// Traits returns the device's kind and limits.
func (d *Device) Traits() Traits { return d.traits }

// enter keeps the device open until d.users.Done is called.
func (d *Device) enter() error {
	if d == nil || d.memory.budget == 0 {
		return Invalidf("the device is nil, or was not opened")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return fmt.Errorf("device: %w", ErrClosed)
	}
	d.users.Add(1)
	return nil
}

// Close waits for running jobs and frees everything, arrays included.
func (d *Device) Close() {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	d.release.Do(func() {
		if d.config.Closed != nil {
			defer d.config.Closed()
		}
		d.users.Wait()
		d.noteLeftOpen()
		for _, array := range d.openArrays() {
			array.Close()
		}
		d.memory.trim()
		if d.context == nil {
			return
		}
		d.staging.release(d.context)
		for _, idle := range d.idleLanes {
			idle.release()
		}
		d.programs.release()
		d.context.Release()
	})
}
