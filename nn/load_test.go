package nn_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/optest"
	"github.com/voxcl/voxcl/nn"
	"github.com/voxcl/voxcl/volume"
)

// These write the fields of onnx.proto.

func message(number protowire.Number, fields ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(fields...))
}

func text(number protowire.Number, s string) []byte { return message(number, []byte(s)) }

func numbers(number protowire.Number, values ...int) (fields []byte) {
	for _, v := range values {
		fields = protowire.AppendVarint(protowire.AppendTag(fields, number, protowire.VarintType), uint64(v))
	}
	return fields
}

// node takes its inputs and then its output from names, where - leaves one out.
func node(operator, names string, fields ...[]byte) []byte {
	list := strings.Fields(names)
	for _, input := range list[:len(list)-1] {
		fields = append(fields, text(1, strings.Trim(input, "-")))
	}
	return message(1, append(fields, text(2, list[len(list)-1]), text(4, operator))...)
}

func intsAttribute(name string, values ...int) []byte {
	return message(5, text(1, name), numbers(20, 7), numbers(8, values...))
}

func textAttribute(name, value string) []byte {
	return message(5, text(1, name), numbers(20, 3), text(4, value))
}

func floatTensor(name string, dims []int, values ...float32) []byte {
	return message(5, text(8, name), numbers(2, 1), numbers(1, dims...), message(4, engine.AsBytes(values)))
}

func intList(name string, values ...int) []byte {
	return message(5, text(8, name), numbers(2, 7), numbers(1, len(values)), numbers(7, values...))
}

func externalWeight(name, file, offset string) []byte {
	entry := func(key, value string) []byte { return message(13, text(1, key), text(2, value)) }
	return message(5, text(8, name), numbers(2, 1), numbers(1, 1, 1, 1, 1), numbers(14, 1), entry("location", file), entry("offset", offset))
}

func input(elements int, dims ...int) []byte {
	var shape []byte
	for _, n := range dims {
		shape = append(shape, message(1, numbers(1, n))...)
	}
	return message(11, text(1, "x"), message(2, message(1, numbers(1, elements), message(2, shape))))
}

// graph makes a model whose output is y.
func graph(opset int, fields ...[]byte) []byte {
	return slices.Concat(message(7, append(fields, message(12, text(1, "y")))...), message(8, numbers(2, opset)))
}

// flat makes a 2-D model whose input, x, has one channel.
func flat(fields ...[]byte) []byte { return graph(19, append(fields, input(1, 1, 1, 0, 0))...) }

func refusedModels() map[string][]byte {
	weight, scales := floatTensor("w", []int{1, 1, 1, 1}, 1), floatTensor("s", []int{4}, 1, 1, 2, 2)
	relu := node("Relu", "x y")
	return map[string][]byte{
		`not supported: operator "GlobalAveragePool", operator "InstanceNormalization"`: flat(node("InstanceNormalization", "x a"), node("GlobalAveragePool", "a y")),

		`operator "com.example.Relu"`:                  flat(node("Relu", "x y", text(7, "com.example"))),
		`attribute "output_shape" of ConvTranspose`:    flat(weight, node("ConvTranspose", "x w y", intsAttribute("output_shape", 4, 4))),
		`Resize node "up": attribute "mode" = "cubic"`: flat(scales, node("Resize", "x - s y", text(3, "up"), textAttribute("mode", "cubic"))),
		`"antialias" = 1`:                              flat(scales, node("Resize", "x - s y", intsAttribute("antialias", 1))),
		`"strides" must be numbers`:                    flat(weight, node("Conv", "x w y", textAttribute("strides", "2"))),
		`Softmax node "0": only "axis" = 1`:            flat(node("Softmax", "x y")),
		`Concat node "0": only "axis" = 1`:             flat(node("Concat", "x x y", intsAttribute("axis", 2))),
		"Transpose node \"0\": it is supported for":    flat(node("Transpose", "x y")),
		"from opset 13 on":                             graph(11, input(1, 1, 1, 0, 0), node("Softmax", "x y", intsAttribute("axis", 1))),
		"opset 6":                                      graph(6, input(1, 1, 1, 0, 0), relu),
		"training mode":                                flat(intList("on", 1), node("Dropout", "x - on y")),
		"to the same size":                             flat(intList("n", 1, 1, 8, 8), node("Resize", "x - - n y")),
		"does not follow":                              flat(intList("a", 0), intList("b", 5), intList("c", 3), node("Slice", "x a b c y")),
		"a step of 2":                                  flat(intList("a", 0), intList("b", -1), intList("c", 2), node("Slice", "x a b c c y")),
		"one for each channel":                         flat(scales, node("Add", "x s y")),
		"dividing a constant":                          flat(weight, node("Div", "w x y")),
		"input 1 must be a constant":                   flat(node("PRelu", "x x y")),
		"is float16, and only float32":                 graph(19, input(10, 1, 1, 0, 0), relu),
		`tensor "h" is float16`:                        flat(message(5, text(8, "h"), numbers(2, 10)), relu),
		"has 2 axes":                                   graph(19, input(1, 1, 10), relu),
		"fixed number of channels":                     graph(19, input(1, 1, 0, 0, 0), relu),
		"no input":                                     graph(19, relu),
		"no graph":                                     {},
		"not a readable ONNX model":                    []byte("version https://git-lfs.github.com/spec/v1\n"),
		`its input "b" is neither`:                     flat(node("Relu", "b a"), node("Relu", "a b"), relu),
		`cannot be named "y"`:                          flat(relu, relu),
		`output "y" is not an image`:                   flat(node("Shape", "x y")),
		"not finite":                                   flat(floatTensor("w", []int{1, 1, 1, 1}, float32(math.NaN())), node("Conv", "x w y")),
		"in another file":                              flat(externalWeight("w", "weights", "0"), relu),
		"does not fit its shape":                       flat(floatTensor("w", []int{1 << 15, 1 << 15}, 1), relu),
		"its shape is":                                 flat(floatTensor("w", []int{1 << 40, 1 << 40}, 1), relu),
		"works out more than":                          flat(intList("n", 1<<30), node("ConstantOfShape", "n c"), relu),
		"voxels long":                                  flat(floatTensor("s", []int{4}, 1, 1, 1e30, 1), node("Resize", "x - s y")),
		"16384 nodes":                                  flat(bytes.Repeat(message(1), 1<<19)),
		"entries":                                      flat(message(1, bytes.Repeat(text(1, ""), 1<<19))),
	}
}

func TestBadModelsAreRefusedInBoundedMemory(t *testing.T) {
	for cause, model := range refusedModels() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := nn.Parse(model)
		runtime.ReadMemStats(&after)
		expectError(t, err, volume.ErrBadFile, cause)
		if errors.Is(err, volume.ErrInvalid) {
			t.Errorf("%v is blamed on the caller", err)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 64<<20 {
			t.Errorf("%s: a model of %d bytes took %d", cause, len(model), used)
		}
	}
}

func TestEveryTruncatedModelIsRefused(t *testing.T) {
	data, err := os.ReadFile(optest.Testdata(t, "onnx/unet3d-script-any.onnx"))
	if err != nil {
		t.Fatal(err)
	}
	for n := range data {
		if testing.Short() && n%16 != 0 {
			continue
		}
		if _, err := nn.Parse(data[:n]); !errors.Is(err, volume.ErrBadFile) {
			t.Fatalf("%d of %d bytes give error %v", n, len(data), err)
		}
	}
}

func TestWeightsInAnotherFile(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "model")
	write := func(name string, data []byte) string {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	load := func(weights ...[]byte) (*nn.Network, error) {
		return nn.Load(write("model.onnx", flat(append(weights, node("Conv", "x w y"))...)))
	}
	write("weights", engine.AsBytes([]float32{2, 3}))
	write("../outside", engine.AsBytes([]float32{2}))

	got := optest.Run[float32](t, optest.Device(t, optest.Go), optest.Line[uint8](5), must(t)(load(externalWeight("w", "./weights", "4"))))
	optest.Equal(t, "result", got, optest.Line[float32](15), 0)
	for cause, weights := range map[string][][]byte{
		"lost":                        {externalWeight("w", "lost", "0")},
		"outside the model's folder":  {externalWeight("w", "../outside", "0")},
		"offset":                      {externalWeight("w", "weights", "-4")},
		`"w": "weights" is too short`: {externalWeight("w", "weights", "5")},
		`"c": "weights" is too short`: {externalWeight("w", "weights", "0"), externalWeight("b", "weights", "0"), externalWeight("c", "weights", "0")},
	} {
		_, err := load(weights...)
		expectError(t, err, volume.ErrBadFile, cause)
	}
	_, err := nn.Load(folder)
	expectError(t, err, volume.ErrBadFile, "not an ONNX model")
	_, err = nn.Load(filepath.Join(folder, "missing.onnx"))
	expectError(t, err, fs.ErrNotExist, "missing.onnx")
}
