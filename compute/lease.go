package compute

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/voxcl/voxcl/internal/engine"
)

// Lease is [OpenAll] for devices that no other lease on this machine holds, in this
// process or another. It waits until all items of the choice can be had at once:
// "gpu,gpu" takes any two free GPUs, and "auto" any one device of the best kind.
// Closing a device ends its lease, and so does the death of the process.
//
// Leases are file locks in the folder that VOXCL_LOCK_DIR names, or else in the
// system's temporary folder. They do not keep out programs that take none.
func Lease(ctx context.Context, choice string, options *OpenOptions) ([]*Device, error) {
	if ctx == nil {
		return nil, engine.Invalidf("the context is nil")
	}
	wants, err := parseWants(choice)
	if err != nil {
		return nil, err
	}
	for ctx.Err() == nil {
		if devices, err := tryLease(wants, options); devices != nil || err != nil {
			return devices, err
		}
		// Random waits keep two takers of the same devices from colliding for ever.
		const pause = 50 * time.Millisecond
		select {
		case <-ctx.Done():
		case <-time.After(pause + rand.N(pause)):
		}
	}
	return nil, ctx.Err()
}

// tryLease holds nothing unless it gets everything, so waiters cannot deadlock.
func tryLease(wants []want, options *OpenOptions) (devices []*Device, err error) {
	locks := map[int]*flock.Flock{}
	configs, ok := assign(wants, func(config engine.Config) bool {
		lock, failed := tryLock(config)
		if err = cmp.Or(err, failed); lock != nil {
			locks[config.Index] = lock
		}
		return lock != nil
	})
	if ok && err == nil {
		for i, config := range configs {
			configs[i].Closed = func() { _ = locks[config.Index].Unlock() } // closing the file frees it anyway
		}
		devices, err = openEach(configs, options)
	}
	if devices == nil {
		for _, lock := range locks {
			_ = lock.Unlock()
		}
	}
	return devices, err
}

// tryLock returns nil if the device is held.
func tryLock(config engine.Config) (*flock.Flock, error) {
	// TMPDIR often differs between the users and jobs that must see each other.
	shared := "/tmp"
	if runtime.GOOS == "windows" {
		shared = os.TempDir()
	}
	sum := sha256.Sum256([]byte(identity(config)))
	path := filepath.Join(cmp.Or(os.Getenv("VOXCL_LOCK_DIR"), shared), fmt.Sprintf("voxcl-%x.lock", sum[:8]))
	// Other users must be able to open the file, and may not do so with O_CREATE.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o444)
	if err == nil {
		err = errors.Join(file.Chmod(0o444), file.Close())
	}
	lock, held := flock.New(path, flock.SetFlag(os.O_RDONLY)), false
	if err == nil || errors.Is(err, fs.ErrExist) {
		held, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("leasing %v: %w", describe(config), err)
	}
	if !held {
		return nil, nil
	}
	return lock, nil
}

// identity is the same for a device in every process, whichever others it sees.
func identity(config engine.Config) string {
	device := config.OpenCL
	if device == nil {
		return string(Go)
	}
	// A processor's drivers may give all their devices one UUID.
	if id := cmp.Or(device.UUID, device.PCI); id != "" && !device.CPU {
		return id
	}
	twins := 0
	for _, other := range candidates()[:config.Index] {
		if other.OpenCL.Platform == device.Platform && other.OpenCL.Name == device.Name {
			twins++
		}
	}
	return fmt.Sprint(device.Platform, device.Name, twins)
}
