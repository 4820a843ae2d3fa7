package nn

import (
	"fmt"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// program is a graph made ready for one kind of device. It never changes, so the
// tiles of several runs can share it.
type program struct {
	// steps starts with the network's input, and ends with its output.
	steps   []step
	slots   int
	weights []float32
	key     string // of the weights on the device
}

type step struct {
	*tensor
	from []int // the steps of its inputs
	slot int   // the scratch buffer that holds it, unless it is the first or last
}

// compile takes over the graph from in to out.
func compile(in, out *tensor, traits engine.Traits) (*program, error) {
	if out == in {
		out = &tensor{in.channels, in.shape, &pointwise{}, []*tensor{in}}
	}
	fuse(ordered(out))
	p, index, parameters := &program{}, map[*tensor]int{}, 0
	for i, t := range ordered(out) {
		s := step{tensor: t}
		for _, input := range t.inputs {
			s.from = append(s.from, index[input])
		}
		if op, ok := t.op.(weighted); ok {
			parameters += op.parameters()
		}
		p.steps, index[t] = append(p.steps, s), i
	}
	if parameters > mostWeights {
		return nil, engine.Invalidf("the network has %d weights, and the limit is %d", parameters, mostWeights)
	}
	p.weights = make([]float32, 1, 1+parameters+parameters/16) // a buffer cannot be empty
	for _, s := range p.steps {
		if op, ok := s.op.(weighted); ok {
			p.weights = op.pack(p.weights, traits)
		}
	}
	if err := checkFinite("the weights", p.weights); err != nil {
		return nil, err
	}
	p.key = "network " + engine.Digest(p.weights)
	p.assignSlots()
	return p, nil
}

// ordered lists out and all that it depends on, inputs first.
func ordered(out *tensor) (tensors []*tensor) {
	seen := map[*tensor]bool{}
	var visit func(*tensor)
	visit = func(t *tensor) {
		if !seen[t] {
			seen[t] = true
			for _, in := range t.inputs {
				visit(in)
			}
			tensors = append(tensors, t)
		}
	}
	visit(out)
	return tensors
}

// fuse lets a scaling or an activation take the place of its input, where nothing
// else reads that and its operation can do both jobs.
func fuse(tensors []*tensor) {
	readers := map[*tensor]int{}
	for _, t := range tensors {
		for _, in := range t.inputs {
			readers[in]++
		}
	}
	for _, t := range tensors {
		if p, ok := t.op.(*pointwise); ok && len(t.inputs) == 1 && t.channels == t.inputs[0].channels && readers[t.inputs[0]] == 1 && absorb(t.inputs[0].op, p) {
			*t = *t.inputs[0]
		}
	}
}

func absorb(op operation, p *pointwise) bool {
	var own *Activation
	switch op := op.(type) {
	case *convolution:
		if op.activation.kind != actNone || slices.ContainsFunc(p.factors, func(f factors) bool { return f.slope != 1 }) {
			return false
		}
		if p.factors != nil {
			op.folded = append(op.folded, p.factors)
		}
		op.activation = p.activation
		return true
	case *combine:
		own = &op.activation
	case *pointwise:
		own = &op.activation
	}
	if own == nil || own.kind != actNone || p.factors != nil {
		return false
	}
	*own = p.activation
	return true
}

// assignSlots gives each intermediate tensor the buffer of one that is no longer
// needed, if there is any: the one closest in size.
func (p *program) assignSlots() {
	lastUse := make([]int, len(p.steps))
	for i, s := range p.steps {
		for _, input := range s.from {
			lastUse[input] = i
		}
	}
	type slot struct {
		size    float64
		lastUse int
	}
	var slots []slot
	for i := 1; i < len(p.steps)-1; i++ {
		s := &p.steps[i]
		size := float64(s.channels) * float64(s.shape[0]) * float64(s.shape[1]) * float64(s.shape[2])
		gap := func(k int) float64 { return max(slots[k].size/size, size/slots[k].size) }
		s.slot = len(slots)
		for k := range slots {
			if slots[k].lastUse < i && (s.slot == len(slots) || gap(k) < gap(s.slot)) {
				s.slot = k
			}
		}
		if s.slot == len(slots) {
			slots = append(slots, slot{})
		}
		slots[s.slot] = slot{max(slots[s.slot].size, size), lastUse[i]}
	}
	p.slots = len(slots)
}

// boxes works backwards from a box of the output to the box of each step that it
// depends on. The first is the tile with its halo.
func (p *program) boxes(out volume.Box) []volume.Box {
	boxes := make([]volume.Box, len(p.steps))
	boxes[len(boxes)-1] = out
	for i, s := range slices.Backward(p.steps) {
		for _, input := range s.from {
			lo, hi := engine.Axes(boxes[i].Min), engine.Axes(boxes[i].Max)
			for axis, n := range p.steps[input].shape {
				first, end := s.op.need(axis, lo[axis], hi[axis])
				lo[axis] = min(max(first, 0), n-1)
				hi[axis] = min(max(end, lo[axis]+1), n)
				if known := boxes[input]; !known.Empty() {
					lo[axis], hi[axis] = min(lo[axis], engine.Axes(known.Min)[axis]), max(hi[axis], engine.Axes(known.Max)[axis])
				}
			}
			boxes[input] = engine.BoxOf(lo, hi)
		}
	}
	return boxes
}

// slotSizes returns the bytes in each scratch buffer.
func (p *program) slotSizes(boxes []volume.Box) []int64 {
	const beyondAnyMemory = 1 << 48
	sizes := make([]int64, p.slots)
	for i := 1; i < len(p.steps)-1; i++ {
		s, shape := p.steps[i], boxes[i].Shape()
		voxels := float64(shape.Z) * float64(shape.Y) * float64(shape.X)
		sizes[s.slot] = max(sizes[s.slot], int64(min(4*voxels*float64(s.channels), beyondAnyMemory)))
	}
	return sizes
}

// scratch lists all that run allocates for a box of the output.
func (p *program) scratch(out volume.Box) []int64 {
	boxes := p.boxes(out)
	sizes := append(p.slotSizes(boxes), 4*int64(len(p.weights)))
	for i, s := range p.steps {
		if op, ok := s.op.(tabulated); ok {
			shape := boxes[i].Shape()
			sizes = append(sizes, op.tableBytes()*int64(shape.Z+shape.Y+shape.X))
		}
	}
	return sizes
}

// run computes a box of the output, from the first of its boxes.
func (p *program) run(x *engine.Exec, in, out *engine.Buffer, box volume.Box) error {
	weights, err := x.Constant(p.key, 4*int64(len(p.weights)), func(b *engine.Buffer) error { return x.Write(b, engine.AsBytes(p.weights)) })
	if err != nil {
		return err
	}
	boxes, slots := p.boxes(box), make([]*engine.Buffer, p.slots)
	for i, size := range p.slotSizes(boxes) {
		if slots[i], err = x.Alloc(size); err != nil {
			return err
		}
	}
	views := make([]view, len(p.steps))
	views[0] = viewOf(in, boxes[0], p.steps[0].channels)
	for i := 1; i < len(p.steps); i++ {
		s, buffer := p.steps[i], out
		if i < len(p.steps)-1 {
			buffer = slots[s.slot]
		}
		if boxes[i].Shape().Len() > engine.MaxTileSamples {
			return fmt.Errorf("%w: a layer has more than %d voxels in one tile", engine.ErrOutOfMemory, engine.MaxTileSamples)
		}
		inputs := make([]view, len(s.from))
		for k, input := range s.from {
			inputs[k] = views[input]
		}
		views[i] = viewOf(buffer, boxes[i], s.channels)
		if err := s.op.run(executor{x, weights}, inputs, views[i]); err != nil {
			return err
		}
		// On a CPU a layer can take seconds, and queued ones cannot be cancelled.
		if !x.GPU {
			if err := x.Sync(); err != nil {
				return err
			}
		}
	}
	return nil
}
