package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// fingerprint sums up files and folders by their names, sizes and times of change,
// and by some of their bytes. Reading them all would double the time of a batch.
func fingerprint(paths ...string) (string, error) {
	hash := sha256.New()
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = describeTree(hash, os.DirFS(path))
		} else if err == nil {
			describeFile(hash, filepath.Base(path), info)
			err = sampleFile(hash, path, info.Size(), max(16/len(paths), 2))
		}
		if err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12]), nil
}

func describeFile(hash io.Writer, name string, info fs.FileInfo) {
	fmt.Fprintf(hash, "%q %d %d\n", name, info.Size(), info.ModTime().UnixNano())
}

func describeTree(hash io.Writer, tree fs.FS) error {
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			describeFile(hash, name, info)
		}
		return err
	})
}

// sampleFile hashes evenly spaced blocks, the first and last among them.
func sampleFile(hash io.Writer, path string, size int64, blocks int) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	block := make([]byte, min(4<<10, size))
	for i := range int64(blocks) {
		if _, err := file.ReadAt(block, (size-int64(len(block)))*i/int64(blocks-1)); err != nil {
			return err
		}
		_, _ = hash.Write(block)
	}
	return nil
}
