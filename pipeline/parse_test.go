package pipeline

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/voxcl/voxcl/volume"
)

const plainRecipe = `steps:
  - median: {size: [1, 3, 3], edge: mirror}
  - gaussian:
      sigma: 0.2µm
`

func canonicalText(r *Recipe) string { return record{Steps: r.canonical()}.String() }

func TestSpellingsOfOneRecipe(t *testing.T) {
	wide, _ := binary.Append([]byte{0xff, 0xfe}, binary.LittleEndian, utf16.Encode([]rune(plainRecipe)))
	replaced := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plainRecipe) }
	var want Recipe
	if err := errors.Join(want.Add("median", map[string][]string{"size": {"1,3,3"}, "edge": {"mirror"}}),
		want.Add("gaussian", map[string][]string{"sigma": {"0.2um"}})); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		plainRecipe, "\ufeff" + replaced("\n", "\r\n"), replaced("\n", "\r"), string(wide), replaced("µ", "\xb5"),
		strings.ToUpper(plainRecipe), replaced("µ", "μ"), replaced("0.2µm", "200 nm"), replaced("  ", "\t"), replaced(" ", "\u00a0"),
		replaced("mirror", "“mirror”"), replaced("[1, 3, 3]", `"1,3,3"`), replaced("[1, 3, 3]", "{x: 3, Y: 3.0, z: 1}"),
		"```yaml\n" + plainRecipe + "```", replaced("steps:\n", ""), "---\n# Mine\n" + plainRecipe + "---\n", replaced("0.2µm", "{default: 0.2um}"),
		`{"steps": [{"median": {"edge": "mirror", "size": [1, 3, 3]}}, {"gaussian": {"sigma": "0.2um"}}]}`,
	} {
		if got, err := ParseRecipe("r.yaml", []byte(text)); err != nil || canonicalText(got) != canonicalText(&want) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func TestValuesPerChannel(t *testing.T) {
	for text, want := range map[string]string{
		"[[1, 2, 2], 3]":             "sigma: {0: '1,2,2', 1: 3}",
		"{GFP: 1, default: 2}":       "sigma: {gfp: 1, default: 2}",
		"&s [1, 2, 2], order: *s":    "sigma: '1,2,2', order: '1,2,2'",
		"1, edge: [wrap, 'nearest']": "edge: {0: wrap, 1: nearest}",
	} {
		recipe, err := ParseRecipe("r.yaml", []byte("- gaussian: {sigma: "+text+"}"))
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := canonicalText(recipe); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

var mistakes = map[string]string{
	"":                                    "empty",
	"steps: []":                           "line 1: ",
	"step:\n- max: {size: 3}":             `line 1: there is no key "step"`,
	"steps:\n- max: {size: 3}\nsteps: []": "line 3: steps is given twice",
	"- max: {size: 3}\n---\n- min: {}":    "line 3: a second recipe",
	"- max: {size: 3":                     "not a recipe in YAML",
	"\n- max":                             "line 2: max: --size is required",
	"- max:\n\tsize: 3\n      fill: 1":    "line 2 is indented with a tab",
	"- max: 3":                            "need names",
	"- max:\n  size: 3":                   "line 2: \"size\" stands beside",
	"- max: {size: 1,3,3}":                "in brackets",
	"- max: {size:3}":                     "space after the colon",
	"- max: {size: 3, SIZE: 5}":           "size is given twice",
	"- max: {size: {0: 3, 0: 5}}":         "given twice",
	"- max:\n    size:":                   "line 2: max size needs a value",
	"- max: {size: []}":                   "1 to 1000 values",
	"- max: {size: 3,\n  edge: wrapp}":    `line 2: max edge: "wrapp" is not one of reflect, mirror, nearest, wrap, constant; the nearest is "wrap"`,
	"- max:\n    size: 3\n    fill: 0,5":  `line 3: max fill: "0,5" is not a finite number`,
	"- max: &a {size: *a}":                "needs a value",
	"- ":                                  "a step is needed",
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range mistakes {
		if _, err := ParseRecipe("r.yaml", []byte(text)); !errors.Is(err, volume.ErrInvalid) || !strings.HasPrefix(err.Error(), "r.yaml: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func FuzzParseRecipe(f *testing.F) {
	f.Add(plainRecipe)
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		recipe, err := ParseRecipe("r.yaml", []byte(text))
		if err != nil {
			if !errors.Is(err, volume.ErrInvalid) {
				t.Fatalf("not a usage error: %v", err)
			}
			return
		}
		want := record{Version: "v", Steps: recipe.canonical()}
		if stored, ok := parseRecord(want.String()); !ok || stored.difference(want) != "" {
			t.Fatalf("a second run would not recognise its output:\n%s", want)
		}
	})
}
