package spectral

import (
	"testing"

	"github.com/voxcl/voxcl/internal/engine"
)

func TestGPUPlansKeepToTheDevice(t *testing.T) {
	for _, traits := range []engine.Traits{
		{GPU: true, LocalMemory: 48 << 10, MaxGroup: 1024}, {GPU: true, LocalMemory: 32 << 10, MaxGroup: 256},
	} {
		for _, n := range []int{1, 13, 17, 72, 1009, 1024, 2160, 2197, 4096} {
			for _, contiguous := range []bool{false, true} {
				p := planFor(traits, n, contiguous)
				if p == nil {
					t.Fatalf("length %d takes several passes on %+v", n, traits)
				}
				product := 1
				for _, radix := range p.radices {
					product *= radix
				}
				if product != p.padded || p.group() > traits.MaxGroup || 4*p.cells()*p.lines > traits.LocalMemory ||
					p.registers*p.group() > 64<<10 {
					t.Errorf("bad plan %+v for %+v", *p, traits)
				}
			}
		}
	}
}

func TestPlansAreCachedWithABound(t *testing.T) {
	traits := engine.Traits{Go: true}
	for n := 1; n <= 2*mostPlans; n++ {
		if first := planFor(traits, n, true); planFor(traits, n, true) != first {
			t.Fatalf("length %d was planned twice", n)
		}
	}
	if len(plans.known) > mostPlans {
		t.Errorf("%d plans are kept", len(plans.known))
	}
}

func TestRadicesFitTheCPUKernelsArgument(t *testing.T) {
	for n := 1; n <= longestLine; n++ {
		if list, ok := factors(n); ok && len(list) > 8 {
			t.Errorf("%d has the radices %v", n, list)
		}
	}
}
