package deconv_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/deconv"
	"github.com/voxcl/voxcl/volume"
)

func ExampleRichardsonLucy() {
	// Two points, of 80 and 40 photons, blurred into one hump.
	blurred := &volume.Volume[uint16]{Shape: volume.Shape{Z: 1, Y: 1, X: 9}, Data: []uint16{0, 0, 20, 40, 30, 20, 10, 0, 0}}
	psf := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 1, X: 3}, Data: []float32{1, 2, 1}}

	sharp, err := compute.Run[uint16](context.Background(), compute.Default(), blurred, deconv.RichardsonLucy{PSF: psf, Iterations: 100})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sharp.Data)
	// Output: [0 0 0 80 0 40 0 0 0]
}

func ExampleWiener() {
	blurred := &volume.Volume[uint16]{Shape: volume.Shape{Z: 1, Y: 1, X: 7}, Data: []uint16{0, 0, 10, 60, 10, 0, 0}}
	psf := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 1, X: 3}, Data: []float32{1, 6, 1}}

	sharp, err := compute.Run[uint16](context.Background(), compute.Default(), blurred, deconv.Wiener{PSF: psf})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sharp.Data)
	// Output: [0 0 0 80 0 0 0]
}

func ExampleOptics_PSF() {
	confocal := deconv.Optics{Modality: deconv.Confocal, NA: 1.2, Wavelength: 0.52, ImmersionIndex: 1.33, Excitation: 0.488}
	psf, err := confocal.PSF(context.Background(), volume.Vec{Z: 0.3, Y: 0.1, X: 0.1}, volume.Shape{Z: 9, Y: 15, X: 15})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(psf.At(4, 7, 7) == slices.Max(psf.Data))
	// Output: true
}

func ExampleCleanPSF() {
	bead := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 1, X: 12}, Data: []float32{100, 100, 200, 300, 200, 100, 100, 100, 100, 100, 100, 100}}
	psf, notes, err := deconv.CleanPSF(bead)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(psf.Data)
	fmt.Println(notes[0])
	// Output:
	// [0.25 0.5 0.25]
	// subtracted a background of 100 from the PSF, and cleared noise of 0 around it
}
