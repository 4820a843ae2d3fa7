package outfile

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	workPrefix   = ".voxcl-"
	workSuffix   = ".part"
	lockName     = "lock"
	outputName   = "output"
	replacedName = "replaced"
	// Some cluster file systems keep locks per host, so a free lock does not
	// prove that another host's process is dead. It must also have been idle.
	foreignIdle = time.Hour
)

func hostPrefix() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s%08x-", workPrefix, crc32.ChecksumIEEE([]byte(host)))
}

// newLock never creates the lock file, so a folder that lost it stays unowned.
func newLock(work string) *flock.Flock {
	return flock.New(filepath.Join(work, lockName), flock.SetFlag(os.O_RDWR))
}

// Sweep removes from folder what killed processes left of their outputs, and
// leaves those of live processes alone. A missing folder is not an error.
func Sweep(folder string) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	own := hostPrefix()
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() || !strings.HasPrefix(name, workPrefix) || !strings.HasSuffix(name, workSuffix) {
			continue
		}
		work := filepath.Join(folder, name)
		if os.Remove(work) == nil || !strings.HasPrefix(name, own) && !Idle(work) {
			continue
		}
		lock := newLock(work)
		if held, _ := lock.TryLock(); held && midSwap(work) {
			err = errors.Join(err, lock.Unlock(), fmt.Errorf("%s holds an image and the one that was to replace it", work))
		} else if held {
			err = errors.Join(err, removeWork(work, lock))
		}
	}
	return err
}

// midSwap reports whether a process died between the two renames that replace a
// folder. The old one may be the only copy of an input.
func midSwap(work string) bool {
	_, old := os.Lstat(filepath.Join(work, replacedName))
	_, built := os.Lstat(filepath.Join(work, outputName))
	return old == nil && built == nil
}

// Idle reports whether nothing under folder has changed in the last hour.
func Idle(folder string) bool {
	return filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) < foreignIdle {
			return errors.New("in use")
		}
		return err
	}) == nil
}

// removeWork deletes the lock last, so that a removal cut short can be swept.
func removeWork(work string, lock *flock.Flock) error {
	entries, err := os.ReadDir(work)
	for _, entry := range entries {
		if entry.Name() != lockName {
			err = errors.Join(err, os.RemoveAll(filepath.Join(work, entry.Name())))
		}
	}
	if err != nil {
		_ = lock.Unlock()
		return ignoreMissing(err)
	}
	removed := os.Remove(lock.Path()) == nil
	_ = lock.Unlock()
	if !removed { // Windows cannot remove an open file.
		_ = os.Remove(lock.Path())
	}
	return ignoreMissing(os.Remove(work))
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
