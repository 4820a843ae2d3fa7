package spectral

import (
	"sync"

	"github.com/voxcl/voxcl/internal/engine"
)

// plan says how one pass transforms lines of one length.
type plan struct {
	// padded is n, or the length of Bluestein's convolution.
	n, padded int
	// radices multiply to padded.
	radices []int
	layout  // on a GPU
}

func (p *plan) bluestein() bool { return p.padded != p.n }

type planKey struct {
	traits     engine.Traits
	n          int
	contiguous bool
}

const mostPlans = 1024

var plans struct {
	sync.Mutex
	known map[planKey]*plan
}

// planFor returns nil if the lines are too long for one pass.
func planFor(traits engine.Traits, n int, contiguous bool) *plan {
	if n > longestLine {
		return nil
	}
	key := planKey{traits, n, contiguous}
	plans.Lock()
	defer plans.Unlock()
	if p, ok := plans.known[key]; ok {
		return p
	}
	if plans.known == nil || len(plans.known) >= mostPlans {
		plans.known = map[planKey]*plan{}
	}
	if traits.GPU {
		plans.known[key] = planGPU(traits, n, contiguous)
	} else {
		plans.known[key] = planCPU(n)
	}
	return plans.known[key]
}

func planCPU(n int) *plan {
	p := &plan{n: n, padded: n}
	if !isSmooth(n) {
		p.padded = FastSize(leastPadding(n))
	}
	if p.padded > longestLine {
		return nil
	}
	p.radices, _ = factors(p.padded)
	return p
}
