package engine

import (
	"slices"
	"testing"

	"github.com/voxcl/voxcl/volume"
)

func TestEdgeRules(t *testing.T) {
	for edge, want := range map[volume.Edge][]int{
		volume.Reflect:  {3, 3, 2, 1, 0, 0, 1, 2, 3, 3, 2, 1, 0, 0},
		volume.Mirror:   {1, 2, 3, 2, 1, 0, 1, 2, 3, 2, 1, 0, 1, 2},
		volume.Nearest:  {0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 3, 3, 3, 3},
		volume.Wrap:     {3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0},
		volume.Constant: {-1, -1, -1, -1, -1, 0, 1, 2, 3, -1, -1, -1, -1, -1},
	} {
		var got []int
		for i := -5; i < 9; i++ {
			got = append(got, EdgeIndex(i, 4, edge))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v gives %v, want %v", edge, got, want)
		}
	}
}

func TestTheEdgeRuleOnAReachedBoxIsThatOnTheVolume(t *testing.T) {
	for edge := volume.Reflect; edge <= volume.Constant; edge++ {
		for n := 1; n <= 6; n++ {
			for first := -3 * n; first < 3*n; first++ {
				for end := first + 1; end <= 4*n; end++ {
					box := Reach(BoxOf([3]int{X: first}, [3]int{1, 1, end}), volume.Shape{Z: 1, Y: 1, X: n}, edge)
					for i := first; i < end; i++ {
						got := EdgeIndex(i-box.Min.X, box.Shape().X, edge)
						if got >= 0 {
							got = Mod(box.Min.X+got, n)
						}
						if want := EdgeIndex(i, n, edge); got != want {
							t.Fatalf("%v, length %d, [%d, %d) reaches %v: index %d gives %d, want %d", edge, n, first, end, box, i, got, want)
						}
					}
				}
			}
		}
	}
}
