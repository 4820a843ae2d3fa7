package window

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/voxcl/voxcl/internal/property"
)

func TestNetworksSelectWhatSortingDoes(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 7)
		spec := networkSpec{slices: size.Draw(t, "slices"), rows: size.Draw(t, "rows"), columns: size.Draw(t, "columns"), outputs: size.Draw(t, "outputs")}
		area := spec.rows * spec.columns
		spec.place = rapid.IntRange(0, spec.slices*area-1).Draw(t, "place")
		count := (spec.slices + spec.outputs - 1) * area
		keys := rapid.SliceOfN(rapid.IntRange(0, 300), count, count).Draw(t, "keys")

		n := buildNetwork(spec, true)
		values := make([]int, len(n.nodes))
		for i, node := range n.nodes {
			switch node.function {
			case loadKey:
				values[i] = keys[node.a*area+node.b*spec.columns+node.c]
			case lesser:
				values[i] = min(values[node.a], values[node.b])
			case greater:
				values[i] = max(values[node.a], values[node.b])
			}
		}
		for output := range spec.outputs {
			sorted := slices.Sorted(slices.Values(keys[output*area:][:spec.slices*area]))
			if picked, largest := values[n.picked[output]], values[n.largest[output]]; picked != sorted[spec.place] || largest != sorted[len(sorted)-1] {
				t.Fatalf("output %d picked %d and %d from %v", output, picked, largest, sorted)
			}
		}
	})
}
