// Package onnx decodes the parts of an ONNX file that inference needs. It knows no
// operator. The numbers in its switches are the field numbers of onnx.proto.
//
// Nothing is allocated on the word of a size in the file, and lists are bounded, so
// memory stays within a small multiple of the files' sizes.
package onnx

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
)

const (
	// mostEntries bounds the nodes, attributes, tensors and references of a model
	// together.
	mostEntries = 1 << 18
	mostNodes   = 1 << 14
	mostInts    = 1 << 20
	mostRank    = 8
)

// Model is a graph. Its nodes are in the file's order, which puts inputs first.
type Model struct {
	// Opset is the version of the standard operators.
	Opset     int64
	Nodes     []Node
	Constants map[string]*Tensor
	// Inputs leaves out those that are constants.
	Inputs, Outputs []Port
	// Files names those in the model's folder from which weights were read.
	Files []string
}

// Node applies an operator. An input or output that is left out has an empty name.
type Node struct {
	// Operator starts with its domain, unless it is a standard one.
	Name, Operator  string
	Inputs, Outputs []string
	Attributes      map[string]Attribute
}

// Attribute is text or numbers. It has neither if it is of a kind that is not decoded,
// such as a graph.
type Attribute struct {
	Text    *string
	Numbers *Tensor
}

// Port is an input or output of the graph.
type Port struct {
	Name string
	Type Type
	// Dims has 0 for a size that may vary.
	Dims []int64
}

type decoder struct {
	Model
	entries int
	folder  fs.FS
	read    map[string]int64 // bytes taken from each file in the folder
}

// Decode reads a model. Weights that are stored in other files are looked for in
// folder, which may be nil.
func Decode(data []byte, folder fs.FS) (*Model, error) {
	d := &decoder{Model: Model{Constants: map[string]*Tensor{}}, folder: folder, read: map[string]int64{}}
	err := eachField(data, func(f field) error {
		switch f.number {
		case 7:
			return f.each(d.graphField)
		case 8:
			return d.opset(f)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(d.Outputs) == 0:
		return nil, errors.New("there is no graph with an output")
	case d.Opset == 0:
		return nil, errors.New("the version of the operators is missing")
	}
	var inputs []Port
	for _, port := range d.Inputs {
		if d.Constants[port.Name] == nil {
			inputs = append(inputs, port)
		}
	}
	d.Inputs, d.Files = inputs, slices.Sorted(maps.Keys(d.read))
	return &d.Model, nil
}

func (d *decoder) count() error {
	if d.entries++; d.entries > mostEntries {
		return fmt.Errorf("the graph has more than %d entries", mostEntries)
	}
	return nil
}

func isStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

func (d *decoder) opset(f field) error {
	var domain string
	var version int64
	err := f.each(func(f field) (err error) {
		switch f.number {
		case 1:
			domain, err = f.text()
		case 2:
			version, err = f.integer()
		}
		return err
	})
	if isStandard(domain) {
		d.Opset = version
	}
	return err
}

func (d *decoder) graphField(f field) error {
	if err := d.count(); err != nil {
		return err
	}
	switch f.number {
	case 1:
		if len(d.Nodes) == mostNodes {
			return fmt.Errorf("the graph has more than %d nodes", mostNodes)
		}
		node, err := d.node(f)
		d.Nodes = append(d.Nodes, node)
		return err
	case 5:
		name, tensor, err := d.tensor(f)
		if err == nil && d.Constants[name] != nil {
			err = fmt.Errorf("two tensors are named %.80q", name)
		}
		d.Constants[name] = tensor
		return err
	case 11:
		port, err := decodePort(f)
		d.Inputs = append(d.Inputs, port)
		return err
	case 12:
		port, err := decodePort(f)
		d.Outputs = append(d.Outputs, port)
		return err
	}
	return nil
}

func (d *decoder) node(f field) (Node, error) {
	node := Node{Attributes: map[string]Attribute{}}
	var domain string
	err := f.each(func(f field) (err error) {
		var name string
		if err = d.count(); err != nil {
			return err
		}
		switch f.number {
		case 1:
			name, err = f.text()
			node.Inputs = append(node.Inputs, name)
		case 2:
			name, err = f.text()
			node.Outputs = append(node.Outputs, name)
		case 3:
			node.Name, err = f.text()
		case 4:
			node.Operator, err = f.text()
		case 5:
			var attribute Attribute
			name, attribute, err = d.attribute(f)
			node.Attributes[name] = attribute
		case 7:
			domain, err = f.text()
		}
		return err
	})
	if !isStandard(domain) {
		node.Operator = domain + "." + node.Operator
	}
	return node, err
}

func (d *decoder) attribute(f field) (name string, a Attribute, err error) {
	var kind int64
	var text string
	var floats []float32
	var ints []int64
	var tensor *Tensor
	err = f.each(func(f field) (err error) {
		switch f.number {
		case 1:
			name, err = f.text()
		case 2, 7:
			floats, err = f.appendFloats(floats)
		case 3, 8:
			ints, err = f.appendInts(ints)
		case 4:
			text, err = f.text()
		case 5:
			_, tensor, err = d.tensor(f)
		case 20:
			kind, err = f.integer()
		}
		return err
	})
	// A writer may leave out a single value that is zero.
	switch kind {
	case 1:
		a.Numbers = &Tensor{Type: Float, Floats: append(floats, 0)[:1]}
	case 2:
		a.Numbers = &Tensor{Type: Int64, Ints: append(ints, 0)[:1]}
	case 3:
		a.Text = &text
	case 4:
		a.Numbers = tensor
	case 6:
		a.Numbers = &Tensor{Type: Float, Dims: []int{len(floats)}, Floats: floats}
	case 7:
		a.Numbers = &Tensor{Type: Int64, Dims: []int{len(ints)}, Ints: ints}
	}
	return name, a, err
}

// only visits the fields with one number.
func (f field) only(number int, visit func(field) error) error {
	return f.each(func(f field) error {
		if int(f.number) != number {
			return nil
		}
		return visit(f)
	})
}

func decodePort(f field) (port Port, err error) {
	dimension := func(f field) error {
		if port.Dims = append(port.Dims, 0); len(port.Dims) > mostRank {
			return fmt.Errorf("an input or output has more than %d axes", mostRank)
		}
		return f.only(1, func(f field) error {
			size, err := f.integer()
			port.Dims[len(port.Dims)-1] = max(size, 0)
			return err
		})
	}
	tensorType := func(f field) error {
		switch f.number {
		case 1:
			t, err := f.integer()
			port.Type = Type(t)
			return err
		case 2:
			return f.only(1, dimension)
		}
		return nil
	}
	err = f.each(func(f field) (err error) {
		switch f.number {
		case 1:
			port.Name, err = f.text()
		case 2:
			err = f.only(1, func(f field) error { return f.each(tensorType) })
		}
		return err
	})
	return port, err
}
