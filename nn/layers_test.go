package nn_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/property"
	"github.com/voxcl/voxcl/nn"
	"github.com/voxcl/voxcl/volume"
)

func weights(t optest.T, seed uint64, count int) []float32 {
	values := optest.Random[float32](t, seed, volume.Shape{Z: 1, Y: 1, X: count}).Data
	for i := range values {
		values[i] -= 0.5
	}
	return values
}

// conv returns a convolution that keeps the size.
func conv(t optest.T, in, out int, kernel volume.Shape) nn.Conv {
	return nn.Conv{
		Channels: out, Size: kernel, Padding: volume.Shape{Z: kernel.Z / 2, Y: kernel.Y / 2, X: kernel.X / 2},
		Weights: weights(t, 2, in*out*kernel.Len()), Bias: weights(t, 3, out),
	}
}

func eachVoxel(shape volume.Shape, visit func(at [3]int)) {
	for i := range shape.Len() {
		visit([3]int{i / shape.X / shape.Y, i / shape.X % shape.Y, i % shape.X})
	}
}

// direct is the definition of both convolutions, in float64. They pair the same voxels
// of a coarse and a fine grid. It returns nil if no output is left.
func direct(src *volume.Volume[float32], inputs int, c nn.Conv, transposed bool) *volume.Volume[float32] {
	in := engine.Axes(src.Shape)
	in[engine.Z] /= inputs
	size, stride, dilation, padding := engine.Axes(c.Size), engine.Axes(c.Stride), engine.Axes(c.Dilation), engine.Axes(c.Padding)
	var out [3]int
	for a, n := range in {
		lost := (size[a]-1)*dilation[a] - 2*padding[a]
		if out[a] = int(math.Floor(float64(n-lost-1)/float64(stride[a]))) + 1; transposed {
			out[a] = (n-1)*stride[a] + lost + 1
		}
		if out[a] < 1 {
			return nil
		}
	}
	coarse, fine := out, in
	if transposed {
		coarse, fine = in, out
	}
	want := optest.Filled[float32](volume.Shape{Z: out[0] * c.Channels, Y: out[1], X: out[2]}, 0)
	sums, perIn, perOut := make([]float64, len(want.Data)), inputs/c.Groups, c.Channels/c.Groups
	eachVoxel(engine.ShapeOf(coarse), func(at [3]int) {
		eachVoxel(c.Size, func(k [3]int) {
			from, to := [3]int{}, at
			for a := range from {
				if from[a] = at[a]*stride[a] + k[a]*dilation[a] - padding[a]; from[a] < 0 || from[a] >= fine[a] {
					return
				}
			}
			if transposed {
				from, to = to, from
			}
			for pair := range c.Channels * perIn {
				o, kernel := pair/perIn, pair
				i := o/perOut*perIn + pair%perIn
				if transposed {
					kernel = i*perOut + o%perOut
				}
				weight := c.Weights[((kernel*size[0]+k[0])*size[1]+k[1])*size[2]+k[2]]
				sums[((to[0]*c.Channels+o)*out[1]+to[1])*out[2]+to[2]] += float64(weight) * float64(src.At(from[0]*inputs+i, from[1], from[2]))
			}
		})
	})
	for i, sum := range sums {
		want.Data[i] = float32(sum + float64(c.Bias[i/out[1]/out[2]%c.Channels]))
	}
	return want
}

func drawShape(t *rapid.T, label string, least int, most volume.Shape) volume.Shape {
	sizes := engine.Axes(most)
	for a, n := range sizes {
		sizes[a] = rapid.IntRange(least, n).Draw(t, label)
	}
	return engine.ShapeOf(sizes)
}

func TestConvolutionsMatchTheirDefinition(t *testing.T) {
	eachInFull(t, func(t *testing.T, device *compute.Device) {
		property.Check(t, func(t *rapid.T) {
			groups := rapid.IntRange(1, 2).Draw(t, "groups")
			inputs, outputs := groups*rapid.IntRange(1, 3).Draw(t, "inputs"), groups*rapid.SampledFrom([]int{1, 2, 3, 9, 17}).Draw(t, "outputs")
			c := nn.Conv{
				Channels: outputs, Groups: groups, Size: drawShape(t, "kernel", 1, volume.Shape{Z: 3, Y: 4, X: 4}),
				Stride: drawShape(t, "stride", 1, volume.Shape{Z: 2, Y: 2, X: 3}), Dilation: drawShape(t, "dilation", 1, volume.Cube(3)),
				Padding: drawShape(t, "padding", 0, volume.Cube(3)), Bias: weights(t, 3, outputs),
			}
			c.Weights = weights(t, 2, outputs*inputs/groups*c.Size.Len())
			shape := drawShape(t, "shape", 1, volume.Shape{Z: 4, Y: 9, X: 40})
			shape.Z *= inputs
			var layer nn.Layer = c
			transposed := rapid.Bool().Draw(t, "transposed")
			if transposed {
				layer = nn.ConvTranspose{
					Channels: outputs, Size: c.Size, Weights: c.Weights, Bias: c.Bias,
					Stride: c.Stride, Dilation: c.Dilation, Padding: c.Padding, Groups: groups,
				}
			}
			src := optest.Random[float32](t, 1, shape)
			want := direct(src, inputs, c, transposed)
			if want == nil {
				t.Skip("no output")
			}
			network := must(t)(nn.New(inputs, layer))
			got := optest.Run[float32](t, device, src, network)
			optest.Equal(t, "whole", got, want, tolerance.Oracle)

			// Any box is what it is in the whole.
			lo := drawShape(t, "corner", 0, volume.Shape{Z: want.Shape.Z - 1, Y: want.Shape.Y - 1, X: want.Shape.X - 1})
			box := drawShape(t, "box", 1, volume.Box{Min: volume.Point(lo), Max: volume.Point(want.Shape)}.Shape()).Box().Add(volume.Point(lo))
			copy(want.Data, got.Data)
			if err := got.WriteBox(t.Context(), box, make([]byte, 4*box.Shape().Len())); err != nil {
				t.Fatal(err)
			}
			if err := device.RunTo(t.Context(), got, src, network, &compute.RunOptions{Box: box}); err != nil {
				t.Fatal(err)
			}
			optest.Equal(t, "box", got, want, 0)
		})
	})
}

// The GPU's kernel takes the weights of 32 or 288 input channels at a time.
func TestManyChannels(t *testing.T) {
	eachInFull(t, func(t *testing.T, device *compute.Device) {
		for inputs, kernel := range map[int]volume.Shape{70: volume.Cube(3), 300: {Z: 1, Y: 1, X: 2}} {
			c := conv(t, inputs, 19, kernel)
			c.Stride, c.Dilation, c.Groups = volume.Cube(1), volume.Cube(1), 1
			src := optest.Random[float32](t, 1, volume.Shape{Z: 2 * inputs, Y: 5, X: 18})
			got := optest.Run[float32](t, device, src, must(t)(nn.New(inputs, c)))
			optest.Equal(t, kernel.String(), got, direct(src, inputs, c, false), tolerance.Oracle)
		}
	})
}

func TestLayersMatchONNXRuntime(t *testing.T) {
	window, stride, padding := volume.Shape{Z: 1, Y: 3, X: 3}, volume.Shape{Y: 2, X: 2}, volume.Shape{Y: 1, X: 1}
	factor := volume.Shape{Z: 2, Y: 3, X: 2}
	layers := map[string]nn.Layer{
		"Relu": nn.ReLU(), "LeakyRelu": nn.LeakyReLU(0.25), "Elu": nn.ELU(0.25), "Sigmoid": nn.Sigmoid(), "Tanh": nn.Tanh(),
		"identity": nn.Activation{}, "softmax": nn.Softmax(),
		"Add": nn.Add(nn.Sequence(), nn.Sigmoid()), "Mul": nn.Multiply(nn.Sequence(), nn.Sigmoid()), "Concat": nn.Concat(nn.Sequence(), nn.Sigmoid()),
		"max pool":                nn.MaxPool{Size: volume.Cube(2)},
		"max pool padded":         &nn.MaxPool{Size: window, Stride: stride, Padding: padding},
		"average pool padded":     nn.AveragePool{Size: window, Stride: stride, Padding: padding, ExcludePadding: true},
		"average pool with zeros": nn.AveragePool{Size: window, Stride: stride, Padding: padding},
		"nearest":                 nn.Upsample{Factor: factor},
		"linear":                  nn.Upsample{Factor: factor, Linear: true},
		"batch norm": nn.BatchNorm{
			Scale: []float32{1, 2, -1}, Bias: []float32{0, 1, 2}, Mean: []float32{0.5, -1, 0}, Variance: []float32{1, 4, 0.25}, Epsilon: 0.125,
		},
	}
	for _, c := range optest.Load[fixture](t, "nn_layers") {
		if layer, ok := layers[c.Name]; ok {
			delete(layers, c.Name)
			inputs, _ := must(t)(nn.Parse(c.Model)).Channels()
			got := optest.Run[float32](t, optest.Device(t, optest.Go), c.Image.Image, must(t)(nn.New(inputs, layer)))
			optest.Equal(t, c.Name, got, c.Want.Image, tolerance.Oracle)
		}
	}
	if len(layers) > 0 {
		t.Errorf("no fixture for %v", layers)
	}
}

func TestOutputPaddingExtendsTheFarEnd(t *testing.T) {
	layer := nn.ConvTranspose{
		Channels: 1, Size: volume.Shape{Z: 1, Y: 1, X: 3}, Weights: []float32{1, 2, 3},
		Stride: volume.Shape{X: 2}, Padding: volume.Shape{X: 1}, OutputPadding: volume.Shape{X: 1},
	}
	got := optest.Run[float32](t, optest.Device(t, optest.Go), optest.Line[uint8](1, 10), must(t)(nn.New(1, layer)))
	optest.Equal(t, "result", got, optest.Line[float32](2, 13, 20, 30), 0)
}

func TestNaNStaysVisibleAndLocal(t *testing.T) {
	nan, three := float32(math.NaN()), volume.Shape{Z: 1, Y: 1, X: 3}
	sum := nn.Conv{Channels: 1, Size: three, Padding: volume.Shape{X: 1}, Weights: []float32{1, 1, 1}}
	largest := nn.MaxPool{Size: three, Stride: volume.Cube(1), Padding: volume.Shape{X: 1}}
	src := optest.Line(1, 1, 1, nan, 1, 1, 1, -9)
	eachInFull(t, func(t *testing.T, device *compute.Device) {
		got := optest.Run[float32](t, device, src, must(t)(nn.New(1, sum, nn.ReLU())))
		optest.Equal(t, "convolution", got, optest.Line(2, 3, nan, nan, nan, 3, 0, 0), 0)
		got = optest.Run[float32](t, device, src, must(t)(nn.New(1, nn.ReLU(), largest)))
		optest.Equal(t, "pooling", got, optest.Line(1, 1, nan, nan, nan, 1, 1, 1), 0)
	})
}

func TestBadLayersAreRefused(t *testing.T) {
	one, two := volume.Cube(1), volume.Cube(2)
	nan := float32(math.NaN())
	for cause, layer := range map[string]nn.Layer{
		"layer 0 is nil":            nil,
		"branch 1 is nil":           nn.Add(nn.ReLU(), (*nn.Conv)(nil)),
		"no branches":               nn.Concat(),
		"kernel size":               nn.Conv{Channels: 1},
		"0 output channels":         nn.Conv{Size: one},
		"3 weights":                 nn.Conv{Channels: 1, Size: one, Weights: make([]float32, 3)},
		"2 biases":                  nn.Conv{Channels: 1, Size: one, Weights: make([]float32, 2), Bias: make([]float32, 2)},
		"3 groups":                  nn.Conv{Channels: 3, Size: one, Groups: 3},
		"stride":                    nn.Conv{Channels: 1, Size: one, Stride: volume.Cube(-1)},
		"weights include NaN":       nn.Conv{Channels: 1, Size: one, Weights: []float32{1, nan}},
		"enlarges":                  nn.ConvTranspose{Channels: 1, Size: one, Weights: make([]float32, 2), Stride: volume.Cube(9)},
		"less than the window":      nn.MaxPool{Size: two, Padding: two},
		"factor":                    nn.Upsample{Factor: volume.Cube(-2)},
		"1 means, 0 variances":      nn.BatchNorm{Mean: []float32{0}},
		"channel 0 is not finite":   nn.BatchNorm{Mean: []float32{0}, Variance: []float32{0}},
		"parameters for 1 channels": nn.BatchNorm{Mean: []float32{0}, Variance: []float32{1}},
		"parameter is NaN":          nn.ELU(math.NaN()),
		"2 and 3 channels":          nn.Add(nn.Sequence(), conv(t, 2, 3, one)),
		"voxels meet along z":       nn.Concat(nn.Sequence(), nn.MaxPool{Size: two}),
	} {
		_, err := nn.New(2, layer)
		expectError(t, err, volume.ErrInvalid, cause)
	}
}
