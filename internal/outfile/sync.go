package outfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// flush is replaced in tests.
var flush = (*os.File).Sync

// SyncFile waits until a file's contents are on the disk.
func SyncFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0) // Windows syncs only what it may write
	if err != nil {
		return err
	}
	return errors.Join(flush(file), file.Close())
}

// syncFolder does its best: Windows and some network file systems cannot.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = flush(folder)
		_ = folder.Close()
	}
}

// syncTree syncs a file, or a folder with all that is in it.
func syncTree(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			syncFolder(path)
		} else if err == nil {
			err = SyncFile(path)
		}
		return err
	})
}
