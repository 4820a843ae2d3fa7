package formula

import (
	"maps"
	"math"
	"slices"
)

// function is the Go twin of the macro op_NAME in formula.cl. It works on rows
// that are at least as long as out, and ignores those beyond its arity.
type function struct {
	arity int
	row   func(out, a, b, c []float32)
}

// Functions names what an expression can call.
func Functions() []string { return slices.Sorted(maps.Keys(functions)) }

func functionNamed(name string) function {
	if f, ok := functions[name]; ok {
		return f
	}
	return operatorFunctions[name]
}

func unary(f func(float64) float64) function {
	return function{1, func(out, a, _, _ []float32) {
		for i, v := range a[:len(out)] {
			out[i] = float32(f(float64(v)))
		}
	}}
}

func binary(f func(a, b float64) float64) function {
	return function{2, func(out, a, b, _ []float32) {
		for i, v := range a[:len(out)] {
			out[i] = float32(f(float64(v), float64(b[i])))
		}
	}}
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

var functions = map[string]function{
	"abs": unary(math.Abs), "cbrt": unary(math.Cbrt), "sqrt": {1, sqrtRow},
	"exp": unary(math.Exp), "expm1": unary(math.Expm1), "pow": binary(math.Pow), "hypot": binary(math.Hypot),
	"log": unary(math.Log), "log2": unary(math.Log2), "log10": unary(math.Log10), "log1p": unary(math.Log1p),
	"sin": unary(math.Sin), "cos": unary(math.Cos), "tan": unary(math.Tan),
	"asin": unary(math.Asin), "acos": unary(math.Acos), "atan": unary(math.Atan), "atan2": binary(math.Atan2),
	"sinh": unary(math.Sinh), "cosh": unary(math.Cosh), "tanh": unary(math.Tanh),
	"erf": unary(math.Erf), "erfc": unary(math.Erfc), "lgamma": unary(logGamma),
	"floor": unary(math.Floor), "ceil": unary(math.Ceil), "trunc": unary(math.Trunc), "round": unary(math.RoundToEven),
	"sign": unary(sign), "min": {2, minRow}, "max": {2, maxRow}, "where": {3, whereRow},
	"clip": {3, func(out, a, least, most []float32) {
		maxRow(out, a, least, nil)
		minRow(out, out, most, nil)
	}},
	"isnan":    unary(func(a float64) float64 { return truth(math.IsNaN(a)) }),
	"isinf":    unary(func(a float64) float64 { return truth(math.IsInf(a, 0)) }),
	"isfinite": unary(func(a float64) float64 { return truth(math.Abs(a) <= math.MaxFloat64) }),
}

var operatorFunctions = map[string]function{
	"add": {2, addRow}, "subtract": {2, subtractRow}, "multiply": {2, multiplyRow}, "divide": {2, divideRow},
	"remainder": binary(remainder),
	"negate":    unary(func(a float64) float64 { return -a }),
	"not":       unary(func(a float64) float64 { return truth(a == 0) }),
	"and":       binary(func(a, b float64) float64 { return truth(a != 0 && b != 0) }),
	"or":        binary(func(a, b float64) float64 { return truth(a != 0 || b != 0) }),
	"less":      binary(func(a, b float64) float64 { return truth(a < b) }),
	"at_most":   binary(func(a, b float64) float64 { return truth(a <= b) }),
	"greater":   binary(func(a, b float64) float64 { return truth(a > b) }),
	"at_least":  binary(func(a, b float64) float64 { return truth(a >= b) }),
	"equal":     binary(func(a, b float64) float64 { return truth(a == b) }),
	"unequal":   binary(func(a, b float64) float64 { return truth(a != b) }),
}

// remainder has the sign of b, as in NumPy.
func remainder(a, b float64) float64 {
	r := math.Mod(a, b)
	if r != 0 && (r < 0) != (b < 0) {
		r += b
	}
	return r
}

func sign(a float64) float64 {
	if a < 0 || a > 0 {
		return math.Copysign(1, a)
	}
	return a
}

func logGamma(a float64) float64 {
	if math.IsInf(a, 0) {
		return math.Inf(1)
	}
	value, _ := math.Lgamma(a)
	return value
}

// The commonest functions have loops of their own, with no call for each sample.

func addRow(out, a, b, _ []float32) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] + b[i]
	}
}

func subtractRow(out, a, b, _ []float32) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] - b[i]
	}
}

func multiplyRow(out, a, b, _ []float32) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] * b[i]
	}
}

func divideRow(out, a, b, _ []float32) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] / b[i]
	}
}

func minRow(out, a, b, _ []float32) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = min(a[i], b[i])
	}
}

func maxRow(out, a, b, _ []float32) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = max(a[i], b[i])
	}
}

func sqrtRow(out, a, _, _ []float32) {
	for i, v := range a[:len(out)] {
		out[i] = float32(math.Sqrt(float64(v)))
	}
}

func whereRow(out, condition, yes, no []float32) {
	for i, holds := range condition[:len(out)] {
		if out[i] = no[i]; holds != 0 {
			out[i] = yes[i]
		}
	}
}
