package engine

import (
	"sync"

	"github.com/voxcl/voxcl/volume"
)

// Progress is a report on a running pass.
type Progress struct {
	// Fraction never falls, and is 1 only when all is stored.
	Fraction float64
	// Stage is set when an iterative stage has done Iteration of Iterations on a tile.
	Stage                 string
	Iteration, Iterations int
}

// tracker sums the progress of tiles, and reports it one call at a time. A nil
// tracker does nothing.
type tracker struct {
	report func(Progress)

	mu          sync.Mutex
	total, done int
	partial     map[volume.Box]float64 // voxels' worth, for tiles under way
	reported    float64
}

func newTracker(report func(Progress), region volume.Box) *tracker {
	if report == nil {
		return nil
	}
	return &tracker{report: report, total: region.Shape().Len(), partial: map[volume.Box]float64{}}
}

func (t *tracker) iterations(box volume.Box) func(stage string, done, total int) {
	if t == nil {
		return nil
	}
	return func(stage string, done, total int) {
		t.mu.Lock()
		defer t.mu.Unlock()
		// Storing the tile counts as one more iteration.
		t.partial[box] = float64(box.Shape().Len()) * float64(done) / float64(total+1)
		t.send(Progress{Stage: stage, Iteration: done, Iterations: total})
	}
}

func (t *tracker) finished(box volume.Box) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.partial, box)
	t.done += box.Shape().Len()
	t.send(Progress{})
}

func (t *tracker) abandoned(box volume.Box) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.partial, box)
}

func (t *tracker) send(p Progress) {
	voxels := float64(t.done)
	for _, part := range t.partial {
		voxels += part
	}
	t.reported = max(t.reported, voxels/float64(t.total))
	p.Fraction = t.reported
	t.report(p)
}
