package tiff

import (
	"slices"
	"strings"
	"testing"
)

func TestNamingFlaws(t *testing.T) {
	for _, c := range []struct {
		names string
		axes  string
		want  string
	}{
		{names: "only"},
		{names: "bottom middle top"},
		{names: "p10 p11 p8 p9"},
		{names: "z000 z005 z010"},
		{names: "z1.tif z2.tiff z3.tf8"},
		{names: "p1_235959 p2_000000 p3_000002"},
		{names: "s0_0ms s1_1003ms s2_1999ms s3_3001ms"},
		{names: "w405_z1 w405_z2 w488_z1 w488_z2 w561_z1 w561_z2", axes: "CZ2"},
		{names: "dapi1 dapi2 gfp1 gfp2", axes: "C2Z"},
		{names: "z0_c0 z0_c1 z1_c0 z1_c1", want: "more than one axis"},
		{names: "z0_c0 z0_c1 z1_c0 z1_c1 z2_c0 z2_c1", axes: "ZC2"},
		{names: "z0_c0 z0_c1 z1_c0 z1_c1 z2_c0 z2_c1", axes: "C2Z", want: "has 3 values"},
		{names: "p1 p3 p5 p6", want: "gap between p1 and p3"},
		{names: "p1 p2 p4", want: "gap between p2 and p4"},
		{names: "z000 z005 z015 z020", want: "gap between z005 and z015"},
		{names: "s0_0ms s1_1003ms s3_3001ms", want: "gap between s1_1003ms and s3_3001ms"},
		{names: "t1_c0 t1_c1 t2_c1 t3_c0", axes: "TC2", want: "2 have the number 1, as t1_c0 does, and 1 have 2"},
		{names: "max p1 p2", axes: "C3Z", want: "2 like p1, and 1 like max"},
		{names: "dapi1 dapi2 gfp1 gfp2", want: "2 like dapi1, and 2 like gfp1"},
	} {
		names := strings.Fields(c.names)
		given, err := parseAxes(c.axes)
		must(t, err)
		order, err := given.fit(len(names), 'Z', "")
		must(t, err)
		got := namingFlaw(names, order)
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c.names, got, c.want)
		}
	}
}

func TestNaturalOrder(t *testing.T) {
	if names := strings.Fields("s s_1 S_02 s_10 s_10a s_100000000000000000000 t"); !slices.IsSortedFunc(names, compareNaturally) {
		t.Errorf("got %q", slices.SortedFunc(slices.Values(names), compareNaturally))
	}
}
