package reduce

import (
	"maps"
	"slices"
	"sync"

	"github.com/voxcl/voxcl/volume"
)

// Parts collects what the tiles of a scan found. It is safe for concurrent use.
type Parts[T any] struct {
	mu    sync.Mutex
	found map[volume.Point]T
}

// Add records the result of the part that holds a voxel.
func (p *Parts[T]) Add(voxel volume.Point, result T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.found == nil {
		p.found = map[volume.Point]T{}
	}
	p.found[voxel] = result
}

// InOrder returns the results in a fixed order, which makes the rounding of their
// sum the same in every run.
func (p *Parts[T]) InOrder() (results []T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, voxel := range slices.SortedFunc(maps.Keys(p.found), comparePoints) {
		results = append(results, p.found[voxel])
	}
	return results
}
