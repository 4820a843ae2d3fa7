package zarr_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/voxcl/voxcl/volume"
	"github.com/voxcl/voxcl/zarr"
)

// This writes a volume, and reads it back.
func Example() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "stack.zarr")
	stack := &volume.Volume[uint16]{Shape: volume.Shape{Z: 2, Y: 1, X: 3}, Data: []uint16{1, 2, 3, 4, 5, 6}}

	out, err := zarr.Create(path, volume.Metadata{Info: stack.Info()}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer out.Close() // discards the image unless it was committed
	writer, _ := out.Volume(0, 0)
	if err := writer.WriteBox(ctx, stack.Shape.Box(), stack.Bytes()); err != nil {
		log.Fatal(err)
	}
	if err := out.Commit(ctx); err != nil {
		log.Fatal(err)
	}

	f, err := zarr.Open(path, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	reader, _ := f.Volume(0, 0)
	again, err := volume.Read[uint16](ctx, reader)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(again.Shape, again.Data)
	// Output: 2×1×3 [1 2 3 4 5 6]
}

// Each turn of the loop could be a process of its own.
func ExampleCreateShard() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "stack.zarr")
	meta := volume.Metadata{
		Info:       volume.Info{Shape: volume.Shape{Z: 64, Y: 100, X: 100}, Type: volume.Uint8},
		Provenance: "zeros",
	}

	const shards = 2
	for i := range shards {
		out, err := zarr.CreateShard(path, meta, i, shards, nil)
		if err != nil {
			log.Fatal(err)
		}
		writer, _ := out.Volume(0, 0)
		for _, box := range out.Boxes(0, 0) {
			fmt.Println("shard", i, "writes", box)
			if err := writer.WriteBox(ctx, box, make([]byte, box.Shape().Len())); err != nil {
				log.Fatal(err)
			}
		}
		if err := out.Commit(ctx); err != nil {
			log.Fatal(err)
		}
	}
	if err := zarr.Finish(ctx, path, meta, shards, nil); err != nil {
		log.Fatal(err)
	}

	f, err := zarr.Open(path, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	fmt.Println(f.Metadata().Shape)
	// Output:
	// shard 0 writes [0:32, 0:100, 0:100]
	// shard 1 writes [32:64, 0:100, 0:100]
	// 64×100×100
}
