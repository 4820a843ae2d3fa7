package nn

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voxcl/voxcl/internal/onnx"
	"github.com/voxcl/voxcl/volume"
)

// Load reads a network from an ONNX file, and from the files beside it in which
// it keeps its weights, if any.
//
// The model must be fully convolutional, with float32 inputs and outputs laid out
// as batch, channel and one to three axes. The size that it was exported for does
// not matter. A 2-D model runs plane by plane. Several inputs take their channels
// from the image in order, and several outputs give theirs in order.
//
// A damaged model, or one with an operator or attribute that is not supported, gives
// an error that names the cause and wraps [volume.ErrBadFile].
func Load(path string) (*Network, error) {
	data, err := onnx.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", volume.ErrBadFile, err)
	}
	n, err := parse(data, os.DirFS(filepath.Dir(path)))
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", volume.ErrBadFile, path, err)
	}
	return n, nil
}

// Parse is [Load] for a model that is in memory with all its weights. It does not
// keep data.
func Parse(data []byte) (*Network, error) {
	n, err := parse(data, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", volume.ErrBadFile, err)
	}
	return n, nil
}

func parse(data []byte, folder fs.FS) (*Network, error) {
	decoded, err := onnx.Decode(data, folder)
	if err != nil {
		return nil, fmt.Errorf("not a readable ONNX model: %w", err)
	}
	m := &model{Model: decoded}
	if err := cmp.Or(m.checkOperators(), m.checkInputs(), m.checkConstants()); err != nil {
		return nil, err
	}
	var n *Network
	if err = m.learnFixedSize(); err == nil {
		n, err = newNetwork(m.channels, m)
	}
	if err != nil {
		// What would be a bad argument to New is here the fault of the file.
		return nil, errors.New(strings.ReplaceAll(err.Error(), volume.ErrInvalid.Error()+": ", ""))
	}
	return n, nil
}

// model is an ONNX graph as a part of a network.
type model struct {
	*onnx.Model
	rank, channels int // of the inputs
	// exported holds the shape of each node's first input at the only size of image
	// that the model was exported for. It is nil if there is no such size.
	exported map[int][3]int
}

func (m *model) checkOperators() error {
	const oldestOpset, mostNamed = 7, 10
	if m.Opset < oldestOpset {
		return fmt.Errorf("opset %d is older than %d", m.Opset, oldestOpset)
	}
	missing := map[string]bool{}
	for _, node := range m.Nodes {
		op, known := operators[node.Operator]
		if !known {
			missing[fmt.Sprintf("operator %.80q", node.Operator)] = true
			continue
		}
		for name := range node.Attributes {
			if !slices.Contains(strings.Fields(op.attributes), name) {
				missing[fmt.Sprintf("attribute %.80q of %s", name, node.Operator)] = true
			}
		}
	}
	if names := slices.Sorted(maps.Keys(missing)); len(names) > 0 {
		return fmt.Errorf("not supported: %s", strings.Join(names[:min(len(names), mostNamed)], ", "))
	}
	return nil
}

func (m *model) checkInputs() error {
	if len(m.Inputs) == 0 {
		return errors.New("the model has no input")
	}
	m.rank = len(m.Inputs[0].Dims)
	for _, port := range m.Inputs {
		switch dims := port.Dims; {
		case port.Type != onnx.Float:
			return fmt.Errorf("input %.80q is %v, and only float32 is supported", port.Name, port.Type)
		case len(dims) < 3 || len(dims) > 5 || len(dims) != m.rank:
			return fmt.Errorf("input %.80q has %d axes; all need batch, channel and the same 1 to 3 more", port.Name, len(dims))
		case dims[1] < 1 || dims[1] > int64(mostChannels-m.channels):
			return fmt.Errorf("axis 1 of input %.80q must be a fixed number of channels, up to %d", port.Name, mostChannels)
		}
		m.channels += int(port.Dims[1])
	}
	return nil
}

func (m *model) checkConstants() error {
	for _, name := range slices.Sorted(maps.Keys(m.Constants)) {
		if t := m.Constants[name]; !t.Type.Decoded() {
			return fmt.Errorf("tensor %.80q is %v, which is not supported", name, t.Type)
		} else if len(t.Dims) > 0 && slices.ContainsFunc(t.Floats, func(v float32) bool { return !finite(v) }) {
			return fmt.Errorf("tensor %.80q has values that are not finite", name)
		}
	}
	return nil
}

// learnFixedSize runs the graph at the size that it was exported for. Sizes that the
// exporter then wrote down as numbers can be read relative to that.
func (m *model) learnFixedSize() error {
	shape := [3]int{1, 1, 1}
	for i, n := range m.Inputs[0].Dims[2:] {
		if n == 0 {
			return nil
		}
		shape[m.axisOf(i+2)] = int(min(n, mostLength+1))
	}
	in, err := newTensor(nil, m.channels, shape)
	if err != nil {
		return err
	}
	exported := map[int][3]int{}
	_, err = m.translate(in, exported)
	m.exported = exported
	return err
}

// axisOf turns the index of a spatial axis in the model into Z, Y or X.
func (m *model) axisOf(index int) int { return index + 3 - m.rank }

func (m *model) apply(in *tensor) (*tensor, error) { return m.translate(in, nil) }

// value is what a name in the graph stands for: an image or a constant.
type value struct {
	image    *tensor
	constant *onnx.Tensor
	// measured says that the constant was worked out from the size of an image.
	measured bool
}

// translate builds the graph for one size. Arithmetic on sizes is done on the way.
// If shapes is not nil, it receives what [model.exported] describes.
func (m *model) translate(in *tensor, shapes map[int][3]int) (*tensor, error) {
	values, first := map[string]value{}, 0
	for name, constant := range m.Constants {
		values[name] = value{constant: constant}
	}
	for _, port := range m.Inputs {
		image, err := selectChannels(in, first, int(port.Dims[1]))
		if err != nil {
			return nil, err
		}
		values[port.Name], first = value{image: image}, first+image.channels
	}
	allowance := mostDerived
	for i, node := range m.Nodes {
		c := &call{Node: node, model: m, allowance: &allowance}
		err := c.bind(values)
		if err == nil {
			if len(c.args) > 0 && c.args[0].image != nil {
				if shapes != nil {
					shapes[i] = c.args[0].image.shape
				}
				c.exported = cmp.Or(shapes[i], m.exported[i])
			}
			values[node.Outputs[0]], err = c.evaluate()
		}
		if err != nil {
			return nil, fmt.Errorf("%s node %.80q: %w", node.Operator, cmp.Or(node.Name, fmt.Sprint(i)), err)
		}
	}
	var outputs []*tensor
	for _, port := range m.Outputs {
		if values[port.Name].image == nil {
			return nil, fmt.Errorf("output %.80q is not an image made by a supported operator", port.Name)
		}
		outputs = append(outputs, values[port.Name].image)
	}
	return concatenate(outputs)
}
