// Package butterfly writes short Fourier transforms as straight-line code, in the
// syntax that OpenCL C and Go share.
package butterfly

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Value names the two parts of a complex number. Either may start with a minus
// sign, so that turning by a right angle costs nothing.
type Value struct{ Re, Im string }

// Code collects statements.
type Code struct {
	strings.Builder
	// Assignment is the format of a statement, given a new name and an expression.
	Assignment string
	// Suffix follows each number.
	Suffix string
	names  int
}

// Let gives an expression a name.
func (c *Code) Let(expression string) string {
	c.names++
	name := "t" + strconv.Itoa(c.names)
	fmt.Fprintf(c, c.Assignment, name, expression)
	return name
}

// DFT returns the forward transform of in.
func (c *Code) DFT(in []Value) []Value {
	n := len(in)
	switch factor := firstFactor(n); {
	case n == 1:
		return in
	case n == 2:
		return []Value{c.add(in[0], in[1]), c.add(in[0], in[1].negated())}
	case factor == n:
		return c.oddPrime(in)
	default:
		return c.composite(in, factor, n/factor)
	}
}

// firstFactor returns all the powers of n's least prime if n has another prime,
// and otherwise 4 or that prime.
func firstFactor(n int) int {
	prime := 2
	for prime < n && n%prime != 0 {
		prime++
	}
	power := prime
	for n%(power*prime) == 0 {
		power *= prime
	}
	switch {
	case power < n:
		return power
	case prime == 2 && n > 4:
		return 4
	}
	return prime
}

// composite transforms a table of rows×columns down and then across. If the two
// have no common factor, Good's numbering of the table needs no twiddles.
func (c *Code) composite(in []Value, rows, columns int) []Value {
	n := len(in)
	coprime := true
	for d := 2; d <= rows; d++ {
		coprime = coprime && (rows%d != 0 || columns%d != 0)
	}
	table := make([][]Value, rows)
	for column := range columns {
		down := make([]Value, rows)
		for row := range down {
			if coprime {
				down[row] = in[(row*columns+column*rows)%n]
			} else {
				down[row] = in[row*columns+column]
			}
		}
		for row, v := range c.DFT(down) {
			if !coprime {
				v = c.turn(v, row*column, n)
			}
			table[row] = append(table[row], v)
		}
	}
	out := make([]Value, n)
	for row := range table {
		across := c.DFT(table[row])
		for k := row; k < n; k += rows {
			if coprime {
				out[k] = across[k%columns]
			} else {
				out[k] = across[k/rows]
			}
		}
	}
	return out
}

// oddPrime pairs inputs j and n-j, whose weights are conjugate.
func (c *Code) oddPrime(in []Value) []Value {
	n := len(in)
	out := slices.Repeat(in[:1], n)
	var sums, differences []Value
	for j := 1; j <= n/2; j++ {
		sums = append(sums, c.add(in[j], in[n-j]))
		differences = append(differences, c.add(in[j], in[n-j].negated()))
		out[0] = c.add(out[0], sums[j-1])
	}
	for k := 1; k <= n/2; k++ {
		evenRe, evenIm := []string{in[0].Re}, []string{in[0].Im}
		var oddRe, oddIm []string
		for j := range sums {
			sin, cos := math.Sincos(2 * math.Pi * float64((j+1)*k%n) / float64(n))
			evenRe, evenIm = append(evenRe, c.times(sums[j].Re, cos)), append(evenIm, c.times(sums[j].Im, cos))
			oddRe, oddIm = append(oddRe, c.times(differences[j].Im, sin)), append(oddIm, c.times(differences[j].Re, -sin))
		}
		even, odd := Value{c.sum(evenRe...), c.sum(evenIm...)}, Value{c.sum(oddRe...), c.sum(oddIm...)}
		out[k], out[n-k] = c.add(even, odd), c.add(even, odd.negated())
	}
	return out
}

// turn multiplies v by exp(-2πi·k/n).
func (c *Code) turn(v Value, k, n int) Value {
	if 4*k%n == 0 {
		for range 4 * k / n {
			v = Value{v.Im, negate(v.Re)}
		}
		return v
	}
	sin, cos := math.Sincos(2 * math.Pi * float64(k) / float64(n))
	if 8*k%n == 0 && sin*cos > 0 {
		return Value{c.Let(c.times(c.sum(v.Re, v.Im), cos)), c.Let(c.times(c.sum(v.Im, negate(v.Re)), cos))}
	}
	return Value{c.sum(c.times(v.Re, cos), c.times(v.Im, sin)), c.sum(c.times(v.Im, cos), c.times(v.Re, -sin))}
}

func (c *Code) add(a, b Value) Value { return Value{c.sum(a.Re, b.Re), c.sum(a.Im, b.Im)} }

func (c *Code) sum(terms ...string) string {
	if first := slices.IndexFunc(terms, func(term string) bool { return term[0] != '-' }); first > 0 {
		terms[0], terms[first] = terms[first], terms[0]
	}
	return c.Let(strings.ReplaceAll(strings.Join(terms, " + "), "+ -", "- "))
}

func (c *Code) times(term string, weight float64) string {
	if weight < 0 {
		term, weight = negate(term), -weight
	}
	return term + "*" + strconv.FormatFloat(weight, 'f', -1, 32) + c.Suffix
}

func (v Value) negated() Value { return Value{negate(v.Re), negate(v.Im)} }

func negate(term string) string {
	if positive, wasNegative := strings.CutPrefix(term, "-"); wasNegative {
		return positive
	}
	return "-" + term
}
