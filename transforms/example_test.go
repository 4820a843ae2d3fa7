package transforms_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

// device is the Go back end, which is quickest for images this small. Programs use
// compute.Default().
var device, _ = compute.Open("go", nil)

// plane returns a 2-D image with the given rows.
func plane(rows ...[]float32) *volume.Volume[float32] {
	return &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: len(rows), X: len(rows[0])}, Data: slices.Concat(rows...)}
}

// show prints what op makes of an image, row by row.
func show(op compute.Op, image *volume.Volume[float32]) {
	out, err := compute.Run[float32](context.Background(), device, image, op)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3g\n", slices.Collect(slices.Chunk(out.Data, out.Shape.X)))
}

func ExampleAffine() {
	// Each row is read half a voxel further to the right than the one above.
	shear := transforms.Matrix{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0.5, 1, 0}}
	show(transforms.Affine{Matrix: shear}, plane([]float32{2, 4, 6}, []float32{2, 4, 6}))
	// Output: [[2 4 6] [3 5 3]]
}

func ExampleMatrix_Inverse() {
	// To move the picture by a matrix, give Affine its inverse.
	move := transforms.Scaling(volume.Vec{Z: 1, Y: 1, X: 2}).Then(transforms.Translation(volume.Vec{X: 1}))
	inverse, err := move.Inverse()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(move.Apply(volume.Vec{X: 1}))
	show(transforms.Affine{Matrix: inverse}, plane([]float32{0, 8, 0, 0, 0}))
	// Output:
	// {0 0 3}
	// [[0 0 4 8 4]]
}

func ExampleShift() {
	show(transforms.Shift{By: volume.Vec{X: 0.25}, Edge: volume.Nearest}, plane([]float32{0, 10, 20, 30}))
	// Output: [[0 7.5 17.5 27.5]]
}

func ExampleRotate() {
	show(transforms.Rotate{Angle: 90, Expand: true}, plane([]float32{1, 2, 3}, []float32{4, 5, 6}))
	// Output: [[3 6] [2 5] [1 4]]
}

func ExampleZoom() {
	show(transforms.Zoom{Factor: volume.Vec{X: 2}}, plane([]float32{1, 2, 3}))
	// Output: [[1 1.25 1.75 2.25 2.75 3]]
}

func ExampleMapCoordinates() {
	at := transforms.MapCoordinates{Y: plane([]float32{0.5, 1}), X: plane([]float32{0.5, 0})}
	show(at, plane([]float32{0, 10}, []float32{20, 30}))
	// Output: [[15 20]]
}

func ExampleWarp() {
	show(transforms.Warp{X: plane([]float32{1, 0, -0.5})}, plane([]float32{10, 20, 30}))
	// Output: [[20 20 25]]
}

func ExampleCrop() {
	show(transforms.Crop{Shape: volume.Shape{X: 2}}, plane([]float32{1, 2, 3, 4}))
	// Output: [[2 3]]
}

func ExamplePad() {
	show(transforms.Pad{PowerOfTwo: true, Edge: volume.Mirror}, plane([]float32{1, 2, 3, 4, 5}))
	// Output: [[2 1 2 3 4 5 4 3]]
}

func ExampleFlip() {
	show(transforms.Flip{Axes: volume.X}, plane([]float32{1, 2, 3}))
	// Output: [[3 2 1]]
}

func ExamplePermute() {
	show(transforms.Permute{Y: volume.X, X: volume.Y}, plane([]float32{1, 2, 3}, []float32{4, 5, 6}))
	// Output: [[1 4] [2 5] [3 6]]
}

func ExampleBin() {
	show(transforms.Bin{Size: volume.Shape{X: 2}}, plane([]float32{1, 2, 3, 5, 9}))
	// Output: [[1.5 4]]
}

func ExampleDownscale() {
	show(transforms.Downscale{Size: volume.Shape{X: 3}, Rank: new(-1)}, plane([]float32{1, 9, 3, 5, 4, 2}))
	// Output: [[9 5]]
}

func ExampleDeskew() {
	// The sample moves by one pixel, as the camera sees it, between three frames.
	raw := &volume.Volume[float32]{Shape: volume.Shape{Z: 3, Y: 1, X: 3}, Data: []float32{0, 0, 7, 0, 8, 0, 9, 0, 0}}
	show(transforms.Deskew{Angle: 60, Step: 0.2, PixelSize: 0.1, Axis: volume.X}, raw)
	// Output: [[0 0 7 0 0] [0 0 8 0 0] [0 0 9 0 0]]
}

func ExampleMeasureDrift() {
	ctx, shape := context.Background(), volume.Shape{Z: 1, Y: 64, X: 64}
	frames := []volume.Reader{spots(shape, volume.Vec{}, 0), spots(shape, volume.Vec{Y: 1.5, X: -3.2}, 0)}
	drifts, err := transforms.MeasureDrift(ctx, device, frames, nil)
	if err != nil {
		log.Fatal(err)
	}
	// The correction serves every channel of its frame.
	aligned, err := compute.Run[float32](ctx, device, frames[1], drifts[1].Correction())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f %v\n", drifts[1].Offset, aligned.Shape)
	// Output: {0.0 1.5 -3.2} 1×64×64
}
