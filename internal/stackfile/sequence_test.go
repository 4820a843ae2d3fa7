package stackfile

import (
	"strings"
	"testing"
)

func TestSequenceNotes(t *testing.T) {
	for _, c := range []struct {
		names    string
		arranged bool
		want     string
	}{
		{names: "only"},
		{names: "bottom middle top"},
		{names: "p10 p11 p8 p9"},
		{names: "z000 z005 z010"},
		{names: "set.companion.ome z1.ome.tif z2.ome.tif"},
		{names: "s0_0ms s1_1003ms s2_1999ms s3_3001ms"},
		{names: "w405_z1 w405_z2 w488_z1 w488_z2 w561_z1 w561_z2", arranged: true},
		{names: "dapi1 dapi2 gfp1 gfp2", arranged: true},
		{names: "p1 p2 p4", want: "gap between p2 and p4"},
		{names: "z000 z005 z015 z020", want: "gap between z005 and z015"},
		{names: "s0_0ms s1_1003ms s3_3001ms", want: "gap between s1_1003ms and s3_3001ms"},
		{names: "t1_c0 t1_c1 t2_c1 t3_c0", arranged: true, want: "2 have the number 1, as t1_c0 does, and 1 have 2"},
		{names: "max p1 p2", arranged: true, want: "2 like p1, and 1 like max"},
		{names: "dapi1 dapi2 gfp1 gfp2", want: "2 like dapi1, and 2 like gfp1"},
	} {
		got := strings.Join(sequenceNotes(strings.Fields(c.names), c.arranged), "\n")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c.names, got, c.want)
		}
	}
}
