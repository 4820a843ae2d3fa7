package pipeline

import (
	"fmt"
	"slices"
	"testing"

	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

func TestOnlyWholeRunsOfChannelsAreJoined(t *testing.T) {
	var parts []*part
	for _, p := range [][3]int{{0, 1, 3}, {0, 2, 3}, {0, 3, 3}, {1, 0, 3}, {1, 1, 2}, {1, 2, 3}, {2, 3, 3}} {
		parts = append(parts, &part{frame: p[0], channel: p[1], boxes: []volume.Box{{Min: volume.Point{Z: 1}, Max: volume.Point{Z: p[2], Y: 1, X: 1}}}})
	}
	var got []string
	for _, p := range joinParts(parts, &step.Joint{Channels: 2}) {
		got = append(got, fmt.Sprintf("t%d c%d+%d z%d:%d", p.frame, p.channel, p.joint, p.boxes[0].Min.Z, p.boxes[0].Max.Z))
	}
	want := []string{"t0 c1+0 z1:3", "t0 c2+2 z2:6", "t1 c0+0 z1:3", "t1 c1+0 z1:2", "t1 c2+0 z1:3", "t2 c3+0 z1:3"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
