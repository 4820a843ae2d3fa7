// Package outfile builds an output under a hidden name and gives it its final
// name only when it is whole.
//
// Each output in progress has a hidden work folder beside its final path. The
// folder holds the output, any scratch files, and a lock that dies with the
// process, by which [Sweep] tells a killed run's folder from a live one's.
package outfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Pending is an output in progress. It is not safe for concurrent use.
type Pending struct {
	// Sync makes a commit wait until the output is on the disk, before it gets its
	// name and before what it replaces is deleted.
	Sync bool

	path      string
	overwrite bool
	work      string
	lock      *flock.Flock
}

// Begin reserves a work folder for the output at path, whose folder must exist.
// Unless overwrite is set, it fails with [fs.ErrExist] if path exists.
func Begin(path string, overwrite bool) (*Pending, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(absolute); err == nil && !overwrite {
		return nil, errExists(path)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	p := &Pending{path: absolute, overwrite: overwrite}
	// Another process's Sweep can take a folder in the moment before it is locked.
	for range 100 {
		p.work = filepath.Join(filepath.Dir(absolute), hostPrefix()+rand.Text()[:12]+workSuffix)
		if err := os.Mkdir(p.work, 0o777); err != nil {
			return nil, &fs.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)}
		}
		if err = p.takeLock(); err == nil {
			return p, nil
		}
		_ = removeWork(p.work, p.lock)
	}
	return nil, fmt.Errorf("create %s: %w", path, err)
}

func (p *Pending) takeLock() error {
	p.lock = newLock(p.work)
	if err := os.WriteFile(p.lock.Path(), nil, 0o666); err != nil {
		return err
	}
	// A file system without locks gives an error here, and also to Sweep, which
	// then leaves the folder alone.
	if held, err := p.lock.TryLock(); err == nil && !held {
		return errors.New("another process holds the work folder")
	}
	_, err := os.Stat(p.lock.Path())
	return err
}

func errExists(path string) error { return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist} }

// Temp returns the path at which the caller builds the file or folder.
func (p *Pending) Temp() string { return filepath.Join(p.work, outputName) }

// Scratch returns a path for a working file that Commit and Close remove.
func (p *Pending) Scratch(name string) string { return filepath.Join(p.work, "scratch-"+name) }

// Commit moves what is at Temp to the final path and closes p. The caller closes
// its files first. A file never replaces a folder.
func (p *Pending) Commit() error { return p.CommitFrom(p.Temp()) }

// CommitFrom is Commit for an output that was built elsewhere on the same file
// system. If it fails, that output stays where it is.
func (p *Pending) CommitFrom(built string) error {
	if p.lock == nil {
		return &fs.PathError{Op: "commit", Path: p.path, Err: fs.ErrClosed}
	}
	info, err := os.Lstat(built)
	if err == nil && p.Sync {
		if err = syncTree(built); err != nil {
			err = fmt.Errorf("write %s: %w", p.path, Cause(err))
		}
	}
	switch {
	case err != nil:
	case info.IsDir() && p.overwrite:
		err = p.replaceFolder(built)
	case p.overwrite:
		err = os.Rename(built, p.path)
	default:
		err = p.moveIfAbsent(built, info.IsDir())
	}
	if err == nil && p.Sync {
		syncFolder(filepath.Dir(p.path))
	}
	// What cannot be removed is left for Sweep: it does not make the output bad.
	_ = p.Close()
	return err
}

func (p *Pending) moveIfAbsent(built string, folder bool) error {
	// A hard link is the portable atomic rename that refuses to replace.
	if !folder && os.Link(built, p.path) == nil {
		return nil
	}
	if _, err := os.Lstat(p.path); err == nil {
		return errExists(p.path)
	}
	return os.Rename(built, p.path)
}

func (p *Pending) replaceFolder(built string) error {
	old := filepath.Join(p.work, replacedName)
	if err := os.Rename(p.path, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err := os.Rename(built, p.path)
	if err != nil {
		_ = os.Rename(old, p.path)
	}
	return err
}

// Close discards the output unless it was committed. It may be called again.
func (p *Pending) Close() error {
	if p.lock == nil {
		return nil
	}
	lock := p.lock
	p.lock = nil
	return removeWork(p.work, lock)
}

// WriteFile stores data at path, whole or not at all.
func WriteFile(path string, data []byte, overwrite bool) error {
	p, err := Begin(path, overwrite)
	if err != nil {
		return err
	}
	if err := os.WriteFile(p.Temp(), data, 0o666); err != nil {
		return errors.Join(fmt.Errorf("write %s: %w", path, Cause(err)), p.Close())
	}
	return p.Commit()
}

// Cause strips the path from a file error, so that a message can name the
// output and not its hidden stand-in.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
