package resample

import (
	"testing"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

func TestFoldIsTheRangeOfTheEdgeRule(t *testing.T) {
	for _, edge := range []volume.Edge{volume.Reflect, volume.Mirror, volume.Nearest, volume.Constant} {
		for n := 1; n < 6; n++ {
			for first := -15; first < 15; first++ {
				least, most := n, -1
				for last := first; last < first+14; last++ {
					if i := engine.EdgeIndex(last, n, edge); i >= 0 {
						least, most = min(least, i), max(most, i)
					}
					if lo, hi := fold(first, last, n, edge); (lo != least || hi != most+1) && (most >= 0 || lo < hi) {
						t.Fatalf("%v, length %d: %d to %d folds to [%d, %d), not [%d, %d]", edge, n, first, last, lo, hi, least, most)
					}
				}
			}
		}
	}
}
