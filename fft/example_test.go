package fft_test

import (
	"context"
	"fmt"
	"log"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/fft"
	"github.com/voxcl/voxcl/volume"
)

// show prints what op makes of a line of samples.
func show[Out, In volume.Sample](op compute.Op, samples ...In) {
	line := &volume.Volume[In]{Shape: volume.Shape{Z: 1, Y: 1, X: len(samples)}, Data: samples}
	out, err := compute.Run[Out](context.Background(), compute.Default(), line, op)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(out.Data)
}

func ExampleForward() {
	show[complex64, complex64](fft.Forward{}, 1+2i, 3+4i)
	// Output: [(4+6i) (-2-2i)]
}

func ExampleInverse() {
	show[complex64, complex64](fft.Inverse{}, 4+6i, -2-2i)
	// Output: [(1+2i) (3+4i)]
}

func ExampleRealForward() {
	show[complex64, float32](fft.RealForward{}, 4, 1, 2, 3)
	// Output: [(10+0i) (2+2i) (2+0i)]
}

func ExampleRealInverse() {
	show[float32, complex64](fft.RealInverse{Length: 4}, 10, 2+2i, 2)
	// Output: [4 1 2 3]
}

func ExampleShift() {
	show[uint8, uint8](fft.Shift{}, 0, 1, 2, 3, 4)
	// Output: [3 4 0 1 2]
}

func ExampleInverseShift() {
	show[uint8, uint8](fft.InverseShift{}, 0, 1, 2, 3, 4)
	// Output: [2 3 4 0 1]
}

func ExampleSpectrum() {
	show[float32, float32](fft.Spectrum{}, 3, 2, 1, 2)
	// Output: [0 2 8 2]
}

func ExampleFrequencies() {
	fmt.Println(fft.Frequencies(4, 0.5), fft.Frequencies(5, 0), fft.RealFrequencies(4, 0.5))
	// Output: [0 0.5 -1 -0.5] [0 0.2 0.4 -0.4 -0.2] [0 0.5 1]
}

func ExampleNextFastSize() {
	fmt.Println(fft.NextFastSize(2138))
	// Output: 2160
}

func ExamplePhaseCorrelate() {
	shape := volume.Shape{Z: 1, Y: 1, X: 8}
	before := &volume.Volume[uint8]{Shape: shape, Data: []uint8{0, 2, 9, 4, 0, 0, 0, 0}}
	after := &volume.Volume[uint8]{Shape: shape, Data: []uint8{0, 0, 0, 0, 2, 9, 4, 0}}
	match, err := fft.PhaseCorrelate(context.Background(), compute.Default(), before, after, &fft.PhaseOptions{Periodic: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("moved by %.2f along x\n", match.Offset.X)
	// Output: moved by 3.00 along x
}
