package nn

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
)

// Layer is a part of a network. Only this package implements it.
type Layer interface {
	// frozen checks the layer and copies its parameters.
	frozen() (part, error)
}

// part is a layer that no longer changes. It adds its tensors to a graph, which is
// done anew for each size of image.
type part interface {
	apply(in *tensor) (*tensor, error)
}

// Sequence returns the layer that applies layers in order. An empty one passes its
// input on, which makes a skip connection.
func Sequence(layers ...Layer) Layer { return group{layers: slices.Clone(layers)} }

// Add returns the layer that gives its input to every branch, and adds their
// results. A result of one channel is added to all channels of the others.
func Add(branches ...Layer) Layer { return group{slices.Clone(branches), add.reduce} }

// Multiply is like [Add], with a product.
func Multiply(branches ...Layer) Layer { return group{slices.Clone(branches), multiply.reduce} }

// Concat returns the layer that gives its input to every branch, and has the
// channels of all their results, in order.
func Concat(branches ...Layer) Layer { return group{slices.Clone(branches), concatenate} }

// group is layers in a row, or with merge set, side by side.
type group struct {
	layers []Layer
	merge  func([]*tensor) (*tensor, error)
}

func (g group) frozen() (part, error) {
	if g.merge != nil && len(g.layers) == 0 {
		return nil, engine.Invalidf("there are no branches to merge")
	}
	parts := make([]part, len(g.layers))
	for i, layer := range g.layers {
		if value := reflect.ValueOf(layer); layer == nil || value.Kind() == reflect.Pointer && value.IsNil() {
			return nil, engine.Invalidf("%s is nil", g.label(i))
		}
		var err error
		if parts[i], err = layer.frozen(); err != nil {
			return nil, fmt.Errorf("%s: %w", g.label(i), err)
		}
	}
	return frozenGroup{parts, group{merge: g.merge}}, nil
}

func (g group) label(i int) string {
	if g.merge != nil {
		return fmt.Sprintf("branch %d", i)
	}
	return fmt.Sprintf("layer %d", i)
}

type frozenGroup struct {
	parts []part
	group
}

func (g frozenGroup) apply(in *tensor) (*tensor, error) {
	var results []*tensor
	for i, p := range g.parts {
		out, err := p.apply(in)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", g.label(i), err)
		}
		if results = append(results, out); g.merge == nil {
			in = out
		}
	}
	if g.merge == nil {
		return in, nil
	}
	return g.merge(results)
}
