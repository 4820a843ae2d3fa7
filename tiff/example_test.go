package tiff_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/voxcl/voxcl/tiff"
	"github.com/voxcl/voxcl/volume"
)

func ExampleOpen() {
	f, err := tiff.Open("testdata/files/imagej.tif", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	meta := f.Metadata()
	fmt.Println(meta.Frames, "frames of", meta.ChannelNames)

	reader, err := f.Volume(0, 1) // the first frame's second channel
	if err != nil {
		log.Fatal(err)
	}
	stack, err := volume.Read[uint16](context.Background(), reader)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(stack.Shape, "voxels,", stack.Spacing.Z, "µm apart in Z")
	// Output:
	// 2 frames of [DAPI α]
	// 3×4×5 voxels, 0.3 µm apart in Z
}

func ExampleCreate() {
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	stack, _ := volume.New[float32](volume.Shape{Z: 8, Y: 64, X: 64})
	stack.Spacing = volume.Vec{Z: 0.3, Y: 0.1, X: 0.1}

	out, err := tiff.Create(filepath.Join(folder, "stack.tif"), volume.Metadata{Info: stack.Info()}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer out.Close()
	writer, err := out.Volume(0, 0)
	if err != nil {
		log.Fatal(err)
	}
	if err := writer.WriteBox(context.Background(), stack.Shape.Box(), stack.Bytes()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Commit(context.Background()))
	// Output: <nil>
}
