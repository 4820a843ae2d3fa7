package volume_test

import (
	"fmt"
	"log"

	"github.com/voxcl/voxcl/volume"
)

func ExampleNew() {
	stack, err := volume.New[float32](volume.Shape{Z: 2, Y: 2, X: 3})
	if err != nil {
		log.Fatal(err)
	}
	stack.Set(1, 0, 2, 9)
	fmt.Println(stack.Data)
	// Output: [0 0 0 0 0 0 0 0 9 0 0 0]
}

func ExampleBox() {
	image := volume.Shape{Z: 1, Y: 100, X: 100}.Box()
	tile := volume.Cube(64).Box().Add(volume.Point{X: 64})
	inside := tile.Intersect(image)
	fmt.Println(inside, inside.Shape())
	// Output: [0:1, 0:64, 64:100] 1×64×36
}

func ExampleAxis() {
	fmt.Println(volume.Z, volume.Y|volume.X)
	// Output: z yx
}

func ExampleOf() {
	image, err := volume.Of(volume.Shape{Z: 1, Y: 2, X: 3}, []uint16{1, 2, 3, 4, 5, 6})
	fmt.Println(image.Shape, image.Info().Type, image.At(0, 1, 0), err)
	// Output: 1×2×3 uint16 4 <nil>
}
