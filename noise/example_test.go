package noise_test

import (
	"context"
	"fmt"
	"log"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/noise"
	"github.com/voxcl/voxcl/volume"
)

// A dim scene as an sCMOS camera records it. A blur would go in a chain before the camera.
func ExampleCamera() {
	scene, err := noise.NewPhantom(volume.Shape{Z: 16, Y: 64, X: 64}, &noise.PhantomOptions{Seed: 1, Peak: 200, Background: 5})
	if err != nil {
		log.Fatal(err)
	}
	camera := noise.Camera{Gain: 2.2, Offset: 100, ReadNoise: 1.6, Seed: 1}
	image, err := compute.Run[uint16](context.Background(), compute.Default(), scene, camera)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(image.Data[:6])
	// Output: [106 104 104 107 101 119]
}

func ExamplePerlin() {
	canvas := compute.Blank{Shape: volume.Shape{Z: 1, Y: 256, X: 256}}
	clouds, err := compute.Run[float32](context.Background(), compute.Default(), canvas, noise.Perlin{Octaves: 4, Seed: 7})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", clouds.At(0, 10, 21))
	// Output: -0.220
}
