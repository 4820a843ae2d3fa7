package engine

import (
	"fmt"
	"slices"

	"github.com/voxcl/voxcl/volume"
)

const (
	// MaxTileSamples keeps a kernel's indexes, and a little overshoot, within an int.
	MaxTileSamples = 1<<31 - 1<<24
	// tableRoom is reserved on every tile for tables too small to declare.
	tableRoom = 64 << 10
)

// step makes one box of a stage: by reading it, by running the stage on inputs,
// or by copying pieces of earlier steps.
type step struct {
	stage   *Stage
	box     volume.Box
	inputs  []int   // earlier steps
	pieces  []piece // if it copies: one for each input
	lastUse int
}

type piece struct {
	from volume.Box
	to   volume.Point
}

// schedule is the work for one tile. Its last step makes the result.
type schedule struct {
	pass  *pass
	steps []step
	// peak is the most memory in use at once, and largest the largest buffer.
	peak, largest int64
	mostSamples   int
	// hungriest names the computed stage whose output and scratch take the most.
	hungriest string
	// cost counts the voxels processed, halos included.
	cost float64
}

func (p *pass) schedule(box volume.Box) (*schedule, error) {
	s := &schedule{pass: p}
	if _, err := s.add(p.root, box); err != nil {
		return nil, err
	}
	s.measure()
	return s, nil
}

// add returns the step that makes box of stage, adding what it takes.
func (s *schedule) add(stage *Stage, box volume.Box) (int, error) {
	if box.Empty() {
		return 0, fmt.Errorf("internal error: an empty box of %s is needed", stage.Name)
	}
	if i := slices.IndexFunc(s.steps, func(st step) bool { return st.stage == stage && st.box == box }); i >= 0 {
		return i, nil
	}
	next := step{stage: stage, box: box}
	crop := []piece{{box, box.Min}}
	var err error
	if i := slices.IndexFunc(s.steps, func(st step) bool { return st.stage == stage && box.In(st.box) }); i >= 0 {
		next.inputs, next.pieces = []int{i}, crop
	} else if !box.In(stage.Info.Shape.Box()) {
		next.pieces = wrappedPieces(box, stage.Info.Shape)
		next.inputs = make([]int, len(next.pieces))
		for i := 0; i < len(next.pieces) && err == nil; i++ {
			next.inputs[i], err = s.add(stage, next.pieces[i].from)
		}
	} else if s.pass.job.reader(stage) != nil {
		next.inputs = nil
	} else if stage.Expand != nil && stage.Expand(box) != box {
		next.inputs, next.pieces = make([]int, 1), crop
		next.inputs[0], err = s.add(stage, stage.Expand(box))
	} else {
		next.inputs, err = s.addInputs(stage, box)
	}
	for _, input := range next.inputs {
		if err == nil {
			s.steps[input].lastUse = len(s.steps)
		}
	}
	s.steps = append(s.steps, next)
	return len(s.steps) - 1, err
}

// addInputs starts with the last input. Where an op combines its input with
// something made from it, that one reaches furthest, and the first is a crop.
func (s *schedule) addInputs(stage *Stage, box volume.Box) ([]int, error) {
	inputs := make([]int, len(stage.Inputs))
	for i, input := range slices.Backward(stage.Inputs) {
		need := box
		if stage.Need != nil {
			need = stage.Need(box, i)
		}
		var err error
		if inputs[i], err = s.add(input, need); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// wrappedPieces cuts box where it crosses the borders of a periodic volume.
func wrappedPieces(box volume.Box, shape volume.Shape) []piece {
	spans := func(first, end, n int) (cuts [][2]int) {
		for first < end {
			length := min(end-first, n-Mod(first, n))
			cuts = append(cuts, [2]int{first, length})
			first += length
		}
		return cuts
	}
	var pieces []piece
	for _, z := range spans(box.Min.Z, box.Max.Z, shape.Z) {
		for _, y := range spans(box.Min.Y, box.Max.Y, shape.Y) {
			for _, x := range spans(box.Min.X, box.Max.X, shape.X) {
				start := volume.Point{Z: Mod(z[0], shape.Z), Y: Mod(y[0], shape.Y), X: Mod(x[0], shape.X)}
				from := volume.Shape{Z: z[1], Y: y[1], X: x[1]}.Box().Add(start)
				pieces = append(pieces, piece{from, volume.Point{Z: z[0], Y: y[0], X: x[0]}})
			}
		}
	}
	return pieces
}

// borrow returns the memory that a step can use as its output with no copy: the
// source's own, which is already filled, or the destination's.
func (s *schedule) borrow(i int) (buffer *Buffer, filled bool) {
	st, job := s.steps[i], s.pass.job
	if reader := job.reader(st.stage); reader != nil && st.pieces == nil {
		if buffer = job.device.view(reader, st.box); buffer != nil {
			return buffer, true
		}
	}
	if i == len(s.steps)-1 && s.pass.dst != nil {
		return job.device.view(s.pass.dst, st.box), false
	}
	return nil, false
}

// storesInPlace reports whether the last step writes the destination itself.
func (s *schedule) storesInPlace() bool {
	buffer, filled := s.borrow(len(s.steps) - 1)
	return buffer != nil && !filled
}

func (s *schedule) measure() {
	owned := make([]int64, len(s.steps))
	var live, mostOwn int64
	for i, st := range s.steps {
		if buffer, _ := s.borrow(i); buffer == nil {
			owned[i] = SizeOf(st.box, st.stage.Info.Type)
		}
		live += owned[i]
		s.largest = max(s.largest, owned[i])
		voxels := st.box.Shape().Len()
		s.mostSamples = max(s.mostSamples, voxels)
		inUse := live
		if st.pieces == nil && s.pass.job.reader(st.stage) == nil {
			boxes := make([]volume.Box, len(st.inputs))
			for k, input := range st.inputs {
				boxes[k] = s.steps[input].box
				voxels = max(voxels, boxes[k].Shape().Len())
			}
			if st.stage.Scratch != nil {
				for _, bytes := range st.stage.Scratch(boxes, st.box) {
					inUse += bytes
					s.largest = max(s.largest, bytes)
				}
			}
			if own := owned[i] + inUse - live; own > mostOwn {
				mostOwn, s.hungriest = own, st.stage.Name
			}
		}
		s.cost += float64(voxels)
		s.peak = max(s.peak, inUse+tableRoom)
		for _, input := range st.inputs {
			if s.steps[input].lastUse == i {
				live -= owned[input]
				owned[input] = 0
			}
		}
	}
}

// run queues the steps and returns the result. onIteration may be nil.
func (s *schedule) run(x *Exec, onIteration func(stage string, done, total int)) (Tile, error) {
	tiles := make([]Tile, len(s.steps))
	for i, st := range s.steps {
		buffer, filled := s.borrow(i)
		out := Tile{buffer, st.box, st.stage.Info.Type}
		var err error
		if buffer == nil && out.Type != 0 {
			if out, err = x.NewTile(out.Box, out.Type); err != nil {
				return Tile{}, err
			}
		}
		in := make([]Tile, len(st.inputs))
		for k, input := range st.inputs {
			in[k] = tiles[input]
		}
		switch reader := s.pass.job.reader(st.stage); {
		case st.pieces != nil:
			for k := 0; k < len(in) && err == nil; k++ {
				err = x.CopyBox(out, st.pieces[k].to, in[k], st.pieces[k].from)
			}
		case reader == nil:
			if onIteration != nil {
				x.iterated = func(done, total int) { onIteration(st.stage.Name, done, total) }
			}
			if err = x.runStage(st.stage, in, out); err != nil {
				err = fmt.Errorf("%s: %w", st.stage.Name, err)
			}
		case !filled:
			err = x.Upload(out, reader)
		}
		if err != nil {
			return Tile{}, err
		}
		tiles[i] = out
		keep := []*Buffer{out.Buffer}
		for k := range i {
			if s.steps[k].lastUse > i {
				keep = append(keep, tiles[k].Buffer)
			}
		}
		x.freeExcept(keep)
	}
	return tiles[len(tiles)-1], nil
}
