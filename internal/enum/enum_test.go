package enum

import "testing"

type colour uint8

func TestNamesCountFromOne(t *testing.T) {
	names := Names[colour]{"red", "green"}
	for value, want := range []string{"default", "red", "green", "enum.colour(3)"} {
		if got := names.Of(colour(value)); got != want {
			t.Errorf("%d is called %q, want %q", value, got, want)
		}
	}
	for name, want := range map[string]colour{"red": 1, "GREEN": 2, "default": 0, "": 0} {
		if got := names.Find(name); got != want {
			t.Errorf("%q is %d, want %d", name, got, want)
		}
	}
}
