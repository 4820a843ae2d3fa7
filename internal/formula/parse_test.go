package formula

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// valueAt evaluates an expression with every variable set to v, through the machine.
func valueAt(code *Code, v int) float32 {
	bound := &Bound{Code: code}
	for range code.Variables {
		bound.sources = append(bound.sources, source{-1, engine.X})
	}
	m, run := bound.newMachine(), engine.Run{Start: volume.Point{X: v}, Len: 1}
	m.evaluate(nil, run)
	return m.result(0, run)[0]
}

// The values are Python's, with a = 3.
func TestPrecedence(t *testing.T) {
	for text, want := range map[string]float32{
		"1 + 2*a": 7, "(1 + 2)*a": 9, "a - 1 - 1": 1, "36/a/2": 6, "7/2": 3.5, "-7 % a": 2, "2*a % 4": 2,
		"-a**2": -9, "-a^2": -9, "2**a**2": 512, "2**-a": 0.125, "2*a**2": 18, "2**-1*a": 1.5, "a**4": 81, "a**1": 3, "(a+1)**.5": 2,
		"a + 1 > 3": 1, "a < 4 && a > 3 || a == 3": 1, "1 || a && 0": 1, "(a < 4) < 1": 0, "!a + 1": 1, "--a": 3, "+a": 3,
		"010 + 1e1 + 1. + 25E-1": 23.5, "min(5, a, 4)": 3, "\n a\t": 3, "round(pi*100)": 314, "1/(a*-0) + 1/(a*0) != 0": 1,
	} {
		code, err := Compile(nil, text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := valueAt(code, 3); got != want {
			t.Errorf("%s is %v, not %v", text, got, want)
		}
	}
}

func TestCommonWorkIsDoneOnce(t *testing.T) {
	code, err := Compile(map[string]float64{"k": 2}, "exp(a*k) / (1 + exp(a*2))", "exp(a*sqrt(k+2))")
	if err != nil || len(code.instructions) != 4 || len(code.numbers) != 2 {
		t.Errorf("got %+v, %v", code, err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	var distinct []string
	for i := range mostNumbers + 1 {
		distinct = append(distinct, "a*"+strconv.Itoa(i))
	}
	for text, cause := range map[string]string{
		" ": "empty", "a +": "column 4: the expression ends where a value", "(a": `")" is needed`, "a)": `column 2: an operator is needed, not ")"`,
		"2a": `not "a"`, "0x10": `not "x10"`, "1,5": `not ","`, "sqr(a)": `no function "sqr"`, "add(a, a)": "no function",
		"sqrt()": "a value is needed", "sqrt(a, a)": "takes 1 argument, not 2", "min(a)": "takes 2 arguments",
		"0 < a < 1": "do not chain", "a = 1": "write ==", "(a) & (a)": "write &&", "a and a": "write &&", "not a": "write !",
		"a ? 1 : 0": "write where", "a // 2": "floor", "1e39": "too large", "µ + é": `column 1: a value is needed, not "µ"`,
		"a; }": `not ";"`, "a /* */": "a value", "a\x00": "an operator",
		strings.Repeat("(", 99) + "a" + strings.Repeat(")", 99): "nesting",
		strings.Repeat("-", 99) + "a":                           "nesting",
		strings.Repeat("a^", 99) + "a":                          "nesting",
		strings.Repeat("a+", 600) + "a":                         "600 operations",
		strings.Join(distinct, "+"):                             "97 distinct numbers",
		strings.Repeat(" ", 9000) + "a":                         "9001 bytes",
	} {
		if _, err := Compile(nil, text); !errors.Is(err, volume.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.20q: got error %v, want %q", text, err, cause)
		}
	}
}

const registerPattern = `(v\[\d+\]|t\d+|\(floats\)numbers->at\[\d+\])`

var onlyRegisters = regexp.MustCompile(`^(floats t\d+ = op_(\w+)\(` + registerPattern + `(, ` + registerPattern + `){0,2}\); \\\n)*results\[0\] = ` + registerPattern + `; $`)

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{"sqrt(max(a-100, 0))", "-a**2 % 1e-3 >= .5 || !x", "where(a, min(a, 1, 2), nan)", "((a)", "a\"); #include"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		code, err := Compile(nil, text)
		if err != nil {
			if !errors.Is(err, volume.ErrInvalid) {
				t.Fatalf("got error %v", err)
			}
			return
		}
		if !onlyRegisters.MatchString(code.statements()) {
			t.Fatalf("the source is %s", code.statements())
		}
		// Folding constants must give what evaluation gives, but for a power's shortcuts.
		scalars := map[string]float64{}
		for _, name := range code.Variables {
			scalars[name] = 7
		}
		folded, err := Compile(scalars, text)
		if err != nil || len(folded.instructions) > 0 {
			t.Fatalf("with scalars: %+v, %v", folded, err)
		}
		got, want := valueAt(code, 7), valueAt(folded, 0)
		if got != want && !math.IsNaN(float64(want)) && !strings.Contains(code.statements(), "pow") {
			t.Fatalf("evaluated to %v, and folded to %v", got, want)
		}
	})
}
