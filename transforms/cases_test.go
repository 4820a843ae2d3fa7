package transforms_test

import (
	"context"
	"math"
	"sync"
	"testing"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

var exact optest.Tolerance

func TestSmallCases(t *testing.T) {
	line := optest.Line[float32]
	spot := func(at volume.Point) *volume.Volume[float32] {
		v := optest.Filled[float32](volume.Shape{Z: 3, Y: 5, X: 7}, 0)
		v.Set(at.Z, at.Y, at.X, 1)
		return v
	}
	square := &volume.Volume[float32]{Shape: volume.Shape{Z: 1, Y: 2, X: 2}, Data: []float32{0, 10, 20, 30}}
	cube := optest.Random[float32](t, 1, volume.Cube(6))
	rot90 := imageOf(cube.Shape, func(z, y, x int) float32 { return cube.At(z, x, 5-y) })
	quarter, one, nan := volume.Vec{X: 0.25}, volume.Vec{X: 1}, float32(math.NaN())
	inf := float32(math.Inf(1))
	cases := map[string]struct {
		src  *volume.Volume[float32]
		op   compute.Op
		want *volume.Volume[float32]
	}{
		"a matrix maps output to input": {spot(volume.Point{Z: 1, Y: 2, X: 3}),
			transforms.Affine{Matrix: transforms.Translation(volume.Vec{Z: -1})}, spot(volume.Point{Z: 2, Y: 2, X: 3})},
		"nearest shift": {line(0, 10, 20, 30),
			transforms.Shift{By: quarter, Edge: volume.Nearest, Interpolation: transforms.Nearest}, line(0, 10, 20, 30)},
		"linear shift":    {line(0, 10, 20, 30), transforms.Shift{By: quarter, Edge: volume.Nearest}, line(0, 7.5, 17.5, 27.5)},
		"constant edge":   {line(1, 2, 3, 4), transforms.Shift{By: one}, line(0, 1, 2, 3)},
		"nearest edge":    {line(1, 2, 3, 4), transforms.Shift{By: one, Edge: volume.Nearest}, line(1, 1, 2, 3)},
		"wrap edge":       {line(1, 2, 3, 4), transforms.Shift{By: one, Edge: volume.Wrap}, line(4, 1, 2, 3)},
		"all outside":     {line(1, 2, 3), transforms.Shift{By: volume.Vec{Y: 50}, Fill: 9}, line(9, 9, 9)},
		"between four":    {square, transforms.MapCoordinates{Y: line(0.5), X: line(0.5)}, line(15)},
		"ones zoomed":     {optest.Filled[float32](volume.Cube(5), 1), transforms.Zoom{Factor: volume.Iso(2)}, optest.Filled[float32](volume.Cube(10), 1)},
		"ties to even":    {line(1, 1, 1, 1, 1), transforms.Zoom{Factor: volume.Vec{X: 0.5}}, line(1, 1)},
		"quarter turn":    {cube, transforms.Rotate{Angle: 90}, rot90},
		"about a corner":  {square, transforms.Rotate{Angle: 90, Center: &volume.Vec{}, Edge: volume.Mirror}, &volume.Volume[float32]{Shape: square.Shape, Data: []float32{0, 20, 10, 30}}},
		"a NaN stays put": {line(1, nan, 3, 4), transforms.Shift{By: one}, line(0, 1, nan, 3)},
		"a NaN is read":   {line(1, nan, 3, 7), transforms.Shift{By: quarter}, line(0.75, nan, nan, 6)},
		"infinities":      {line(1, inf, inf, 7, 3), transforms.Shift{By: quarter}, line(0.75, inf, inf, inf, 4)},
		"NaN as the fill": {square, transforms.Affine{Matrix: transforms.Matrix{{1}, {0, 1}, {0, 0.5, 1}}, Fill: math.NaN()},
			&volume.Volume[float32]{Shape: square.Shape, Data: []float32{0, 10, 25, nan}}},
	}
	each(t, func(t *testing.T, device *compute.Device) {
		for name, c := range cases {
			t.Run(name, func(t *testing.T) { optest.Check(t, device, c.src, c.op, c.want, exact) })
		}
	})
}

func TestVoxelSize(t *testing.T) {
	type v = volume.Vec
	known, lateral := v{Z: 0.5, Y: 0.25, X: 0.125}, v{Y: 0.25, X: 0.125}
	shape := volume.Shape{Z: 6, Y: 20, X: 40}
	field := optest.Filled[float32](shape, 0)
	field.Spacing = volume.Iso(3)
	for name, c := range map[string]struct {
		op       compute.Op
		in, want v
		shape    volume.Shape
	}{
		"zoom":            {transforms.Zoom{Factor: v{Z: 2, X: 0.51}}, known, v{Z: 0.25, Y: 0.25, X: 0.25}, volume.Shape{Z: 12, Y: 20, X: 20}},
		"zoom to a shape": {transforms.Zoom{Shape: volume.Shape{Z: 3, Y: 10}}, lateral, v{Y: 0.5, X: 0.125}, volume.Shape{Z: 3, Y: 10, X: 40}},
		"zoom to a size":  {transforms.Zoom{Spacing: v{X: 0.5}}, lateral, v{Y: 0.25, X: 0.5}, volume.Shape{Z: 6, Y: 20, X: 10}},
		"isotropic":       {transforms.Zoom{Isotropic: true}, known, volume.Iso(0.125), volume.Shape{Z: 24, Y: 40, X: 40}},
		"shift":           {transforms.Shift{By: volume.Iso(1.5)}, lateral, lateral, shape},
		"affine":          {transforms.Affine{Matrix: transforms.Matrix{{1, 0, 1}, {0, 3}, {0, 8, 1}}}, lateral, v{Y: 1.25}, shape},
		"rotate":          {transforms.Rotate{Angle: 30}, lateral, lateral, shape},
		"expand":          {transforms.Rotate{Angle: 45, Axis: v{Y: 1}, Expand: true}, known, known, volume.Shape{Z: 11, Y: 20, X: 45}},
		"unknown depth":   {transforms.Rotate{Angle: 30, Axis: v{Y: 1}}, lateral, v{Y: 0.25}, shape},
		"quarter turn":    {transforms.Rotate{Angle: -270, Expand: true}, known, v{Z: 0.5, Y: 0.125, X: 0.25}, volume.Shape{Z: 6, Y: 40, X: 20}},
		"permute":         {transforms.Permute{Z: volume.X, Y: volume.Z, X: volume.Y}, lateral, v{Z: 0.125, X: 0.25}, volume.Shape{Z: 40, Y: 6, X: 20}},
		"bin":             {transforms.Bin{Size: volume.Shape{Z: 4, X: 3}}, known, v{Z: 2, Y: 0.25, X: 0.375}, volume.Shape{Z: 1, Y: 20, X: 13}},
		"downscale":       {transforms.Downscale{Size: volume.Cube(2)}, lateral, v{Y: 0.5, X: 0.25}, volume.Shape{Z: 3, Y: 10, X: 20}},
		"crop":            {transforms.Crop{Shape: volume.Shape{Y: 3}}, known, known, volume.Shape{Z: 6, Y: 3, X: 40}},
		"power of two":    {transforms.Pad{PowerOfTwo: true}, known, known, volume.Shape{Z: 8, Y: 32, X: 64}},
		"fast size":       {compute.Chain(transforms.Crop{Shape: volume.Shape{X: 31}}, transforms.Pad{FastFFT: true}), known, known, volume.Shape{Z: 6, Y: 20, X: 32}},
		"flip":            {transforms.Flip{Axes: volume.X}, known, known, shape},
		"warp":            {transforms.Warp{X: field}, known, known, shape},
		"remap":           {transforms.MapCoordinates{X: field}, known, field.Spacing, shape},
		"deskew":          {transforms.Deskew{Angle: 30}, known, v{Z: 0.25, Y: 0.25, X: 0.125}, volume.Shape{Z: 6, Y: 29, X: 40}},
		"coverslip": {transforms.Deskew{Angle: 30, Step: 0.25, Axis: volume.X, Coverslip: true}, lateral,
			v{Z: 0.125, Y: 0.25, X: 0.125}, volume.Shape{Z: 21, Y: 20, X: 45}},
	} {
		src := optest.Filled[uint16](shape, 1)
		src.Spacing = c.in
		plan, err := goDevice(t).Plan(t.Context(), src, c.op)
		if out := plan.Output; err != nil || !near(out.Spacing, c.want, 1e-12) || out.Shape != c.shape {
			t.Errorf("%s: got %v voxels of %v (%v), want %v of %v", name, out.Shape, out.Spacing, err, c.shape, c.want)
		}
	}
}

func TestRotationIsRigidWithLongVoxels(t *testing.T) {
	shape, spacing := volume.Shape{Z: 21, Y: 41, X: 51}, volume.Vec{Z: 0.25, Y: 0.125, X: 0.1}
	ball := func(centre volume.Vec) *volume.Volume[float32] {
		v := imageOf(shape, func(z, y, x int) float32 {
			dz, dy, dx := float64(z-10)*spacing.Z-centre.Z, float64(y-20)*spacing.Y-centre.Y, float64(x-25)*spacing.X-centre.X
			return float32(math.Exp(-(dz*dz + dy*dy + dx*dx) / (2 * 0.35 * 0.35)))
		})
		v.Spacing = spacing
		return v
	}
	// A third of a turn about the diagonal takes z to y, y to x and x to z.
	op := transforms.Rotate{Angle: 120, Axis: volume.Iso(1), Interpolation: transforms.Cubic}
	optest.Check(t, goDevice(t), ball(volume.Vec{Z: 0.9, Y: -0.3, X: 0.5}), op, ball(volume.Vec{Z: 0.5, Y: 0.9, X: -0.3}), optest.Tolerance{Oracle: 0.005})
}

// watched records how much of a volume is read.
type watched struct {
	volume.Reader
	mu     sync.Mutex
	voxels int
}

func (w *watched) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	w.mu.Lock()
	w.voxels += box.Shape().Len()
	w.mu.Unlock()
	return w.Reader.ReadBox(ctx, box, dst)
}

func TestManyMatricesTakeOneUploadAndOneBuild(t *testing.T) {
	src := optest.Random[float32](t, 1, volume.Cube(12))
	each(t, func(t *testing.T, device *compute.Device) {
		file := &watched{Reader: src}
		array, err := compute.Upload[float32](t.Context(), device, file)
		if err != nil {
			t.Fatal(err)
		}
		defer array.Close()
		builds := optest.Engine(device).Builds()
		for i := range 100 {
			op := transforms.Affine{Matrix: transforms.Rotation(vec(1, 2, i), float64(1+i)), Shape: volume.Cube(4), Edge: volume.Edge(1 + i%5)}
			optest.Equal(t, "from the array", optest.Run[float32](t, device, array, op), optest.Run[float32](t, goDevice(t), src, op), 1e-6)
		}
		if builds = optest.Engine(device).Builds() - builds; builds > 1 || file.voxels != src.Shape.Len() {
			t.Errorf("%d builds, and %d voxels uploaded", builds, file.voxels)
		}
	})
}

func TestATileReadsOnlyWhatItNeeds(t *testing.T) {
	src := optest.Filled[uint8](volume.Cube(100), 1)
	src.Spacing = volume.Iso(1)
	moved := optest.Filled[float32](src.Shape, -20.5)
	ops := []compute.Op{
		transforms.Zoom{Factor: volume.Iso(0.7)}, transforms.Rotate{Angle: 40, Axis: volume.Iso(1)}, transforms.Permute{Z: volume.X, Y: volume.Z, X: volume.Y},
		transforms.Warp{Y: moved, X: moved}, transforms.Deskew{Angle: 30, Coverslip: true}, transforms.Flip{Axes: volume.Z},
		transforms.Bin{Size: volume.Cube(2)}, transforms.Pad{Before: volume.Cube(70), Edge: volume.Reflect},
	}
	for edge := volume.Reflect; edge <= volume.Constant; edge++ {
		ops = append(ops, transforms.Shift{By: volume.Vec{Z: -930.5, Y: 41, X: 187.25}, Edge: edge})
	}
	tile := transforms.Crop{Box: volume.Cube(4).Box().Add(volume.Point{Z: 30, Y: 40, X: 44})}
	for _, op := range ops {
		file := &watched{Reader: src}
		optest.Run[float32](t, goDevice(t), file, compute.Chain(op, tile))
		if file.voxels > 12*12*12 {
			t.Errorf("%T read %d voxels for a tile of 64", op, file.voxels)
		}
	}
}

func TestIntegerResultsAreRoundedAndCounted(t *testing.T) {
	src := optest.Line[uint8](0, 255, 255, 0, 3, 0)
	eachOwnForm(t, func(t *testing.T, device *compute.Device) {
		optest.Check(t, device, src, transforms.Shift{By: volume.Vec{X: 0.5}}, optest.Line[uint8](0, 128, 255, 128, 2, 2), exact)
		if testing.Short() && buildsSlowly(device) {
			return
		}
		var report compute.Report
		dst := optest.Filled[uint8](src.Shape, 9)
		if err := device.RunTo(t.Context(), dst, src, transforms.Shift{By: volume.Vec{X: -2}, Fill: 300}, &compute.RunOptions{Report: &report}); err != nil {
			t.Fatal(err)
		}
		optest.Equal(t, "saturated", dst, optest.Line[uint8](255, 0, 3, 0, 255, 255), 0)
		if report.Clipped != 2 {
			t.Errorf("%d samples were counted as clipped, not 2", report.Clipped)
		}
	})
}

func TestCubicTakesAFillThatTheTypeCannotHold(t *testing.T) {
	op := transforms.Shift{By: volume.Vec{X: 1.5}, Interpolation: transforms.Cubic, Fill: -0.5}
	want := optest.Run[float32](t, goDevice(t), optest.Line[float32](9, 200, 4, 77), op)
	optest.Check(t, goDevice(t), optest.Line[uint8](9, 200, 4, 77), op, want, exact)
}
