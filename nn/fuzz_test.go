package nn_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/internal/property"
	"github.com/voxcl/voxcl/nn"
	"github.com/voxcl/voxcl/volume"
)

// refusedOrRuns checks that a model that loads also runs, and gives the same in tiles.
func refusedOrRuns(t optest.T, data []byte) {
	network, err := nn.Parse(data)
	if err != nil {
		if !errors.Is(err, volume.ErrBadFile) {
			t.Fatalf("%v", err)
		}
		return
	}
	inside, err := engine.Open(engine.Config{Budget: 128 << 10, Testing: engine.Testing{Strict: true}})
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer inside.Close()
	device := (*compute.Device)(inside)
	channels, _ := network.Channels()
	src := optest.Random[float32](t, 1, volume.Shape{Z: channels, Y: 6, X: 7})
	plan, err := device.Plan(t.Context(), src, network)
	if errors.Is(err, volume.ErrInvalid) || errors.Is(err, compute.ErrOutOfMemory) || plan.Tiles > 1 {
		return
	}
	optest.Check(t, device, src, network, optest.Run[float32](t, device, src, network), optest.Tolerance{})
}

func FuzzParse(f *testing.F) {
	for _, c := range optest.Load[fixture](f, "nn_layers") {
		f.Add(c.Model)
	}
	for _, model := range refusedModels() {
		f.Add(model[:min(len(model), 1000)])
	}
	for _, name := range []string{"gated", "unet2d"} {
		data, err := os.ReadFile(optest.Testdata(f, "onnx/"+name+"-script-any.onnx"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { refusedOrRuns(t, data) })
}

// signatures gives the usual inputs of each operator (an image, any constant, integers
// or floats), and its attributes.
var signatures = []string{
	"Conv xff dilations kernel_shape pads strides group", "ConvTranspose xff dilations pads strides group output_padding",
	"MaxPool x kernel_shape dilations pads strides ceil_mode", "AveragePool x kernel_shape dilations pads strides ceil_mode count_include_pad",
	"BatchNormalization xffff epsilon", "Resize x-fi axes", "Pad xifi", "Slice xiiii", "Concat xxx axis", "Softmax x axis",
	"PRelu xf", "Clip xff", "Elu x alpha", "Add xx", "Sub cx", "Div xc", "Dropout xfi", "Identity c", "Shape x start end",
	"Constant  value_ints value", "ConstantOfShape i value", "Gather ci axis", "Reshape ci allowzero", "Squeeze ci axes", "Unsqueeze ci axes",
	"Transpose c perm", "Slice ciiii", "Concat ccc axis", "Cast c to", "Floor c", "Mul cc", "Div cc",
}

// randomGraph draws a model that is well-formed as a file, with odd values everywhere.
func randomGraph(t *rapid.T) []byte {
	integer := rapid.OneOf(rapid.IntRange(0, 3), rapid.IntRange(-4, 8), rapid.SampledFrom([]int{1, 2, math.MaxInt, math.MinInt, 1 << 30}))
	integers := rapid.Custom(func(t *rapid.T) []int {
		n := rapid.SampledFrom([]int{1, 2, 4, 8, 0, 3}).Draw(t, "length")
		return rapid.SliceOfN(integer, n, n).Draw(t, "values")
	})
	var fields [][]byte
	images, constants := []string{"x"}, []string{"-"}
	argument := func(kind rune) string {
		name := fmt.Sprint("c", len(fields))
		switch kind {
		case 'x':
			return images[len(images)-1-rapid.IntRange(0, len(images)-1).Draw(t, "image")]
		case 'i':
			fields = append(fields, intList(name, integers.Draw(t, "integers")...))
		case 'f':
			dims := rapid.SampledFrom([][]int{{2, 2, 1, 3}, {2}, {}, {4}, {0}, {2, 1, 1}, {2, 1, 2, 2}, {0, 3}, {4, 2}}).Draw(t, "dims")
			count := 1
			for _, n := range dims {
				count *= n
			}
			values := rapid.SliceOfN(rapid.SampledFrom([]float32{1, 2, 0.5, 0, -1, 1e30}), count, count)
			fields = append(fields, floatTensor(name, dims, values.Draw(t, "floats")...))
		default:
			return constants[len(constants)-1-rapid.IntRange(0, len(constants)-1).Draw(t, "constant")]
		}
		constants = append(constants, name)
		return name
	}
	argument('f')
	argument('i')
	for range rapid.IntRange(1, 3).Draw(t, "nodes") {
		words := strings.Split(rapid.SampledFrom(signatures).Draw(t, "operator"), " ")
		var names []string
		for _, kind := range words[1][:len(words[1])-rapid.IntRange(0, len(words[1])/2).Draw(t, "left out")] {
			if rapid.IntRange(0, 9).Draw(t, "other kind") == 9 {
				kind = rapid.RuneFrom([]rune("xcif")).Draw(t, "kind")
			}
			names = append(names, argument(kind))
		}
		var attributes [][]byte
		for _, name := range words[2:] {
			if rapid.IntRange(0, 2).Draw(t, "given") == 2 {
				attributes = append(attributes, intsAttribute(name, integers.Draw(t, name)...))
			}
		}
		output := fmt.Sprint("t", len(fields))
		fields = append(fields, node(words[0], strings.Join(append(names, output), " "), attributes...))
		if strings.Contains(words[1], "x") && words[0] != "Shape" {
			images = append(images, output)
		} else {
			constants = append(constants, output)
		}
	}
	size := rapid.SampledFrom([]int{0, 6}).Draw(t, "exported size")
	return graph(19, append(fields, input(1, 1, 2, size, size), node("Relu", images[len(images)-1]+" y"))...)
}

func TestRandomGraphsAreRefusedOrRun(t *testing.T) {
	property.Check(t, func(t *rapid.T) { refusedOrRuns(t, randomGraph(t)) })
}
