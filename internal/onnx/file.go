package onnx

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
)

// ReadFile returns a model's bytes, without reading a file that cannot be one.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > math.MaxInt32 {
		return nil, fmt.Errorf("%s is not an ONNX model, which is a file of less than 2 GiB", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

// WeightFiles returns the paths of the other files in which a model keeps weights.
// A model that cannot be read has none.
func WeightFiles(path string) (paths []string) {
	data, err := ReadFile(path)
	if err != nil {
		return nil
	}
	model, err := Decode(data, os.DirFS(filepath.Dir(path)))
	if err != nil {
		return nil
	}
	for _, name := range model.Files {
		paths = append(paths, filepath.Join(filepath.Dir(path), filepath.FromSlash(name)))
	}
	return paths
}
