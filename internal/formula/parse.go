package formula

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/voxcl/voxcl/internal/engine"
)

const (
	mostBytes   = 8192
	mostNesting = 64
)

// parser climbs precedences, and hands each operation to the builder as it
// completes. Go's own parser would read a**2 and a^2 as something else than powers.
type parser struct {
	*builder
	text string
	// token starts at offset at, and is empty at the end.
	token   string
	at      int
	nesting int
}

// The precedences, loosest first.
const (
	orLevel = iota + 1
	andLevel
	comparisonLevel
	sumLevel
	productLevel
	signLevel
	powerLevel
)

var operators = map[string]struct {
	level    int
	function string
}{
	"||": {orLevel, "or"}, "&&": {andLevel, "and"},
	"<": {comparisonLevel, "less"}, "<=": {comparisonLevel, "at_most"}, "==": {comparisonLevel, "equal"},
	">": {comparisonLevel, "greater"}, ">=": {comparisonLevel, "at_least"}, "!=": {comparisonLevel, "unequal"},
	"+": {sumLevel, "add"}, "-": {sumLevel, "subtract"},
	"*": {productLevel, "multiply"}, "/": {productLevel, "divide"}, "%": {productLevel, "remainder"},
	"**": {powerLevel, "pow"}, "^": {powerLevel, "pow"},
}

// hints are for what other languages would take.
var hints = map[string]string{
	"=": "==", "&": "&&", "and": "&&", "|": "||", "or": "||", "~": "!", "not": "!",
	"?": "where(condition, yes, no)", "if": "where(condition, yes, no)", "//": "floor(a/b)",
}

func (b *builder) parse(text string) (operand, error) {
	if len(text) > mostBytes {
		return operand{}, engine.Invalidf("the expression has %d bytes, and the limit is %d", len(text), mostBytes)
	}
	p := &parser{builder: b, text: text}
	if p.advance(); p.token == "" {
		return operand{}, engine.Invalidf("the expression is empty")
	}
	result, err := p.expression(orLevel)
	if err == nil && p.token != "" {
		err = p.unexpected("an operator")
	}
	return result, err
}

func (p *parser) advance() {
	rest := strings.TrimLeft(p.text[p.at+len(p.token):], " \t\r\n")
	p.at, p.token = len(p.text)-len(rest), firstToken(rest)
}

func (p *parser) errorAt(offset int, problem string) error {
	return engine.Invalidf("in %.80q at column %d: %s", p.text, utf8.RuneCountInString(p.text[:offset])+1, problem)
}

func (p *parser) unexpected(wanted string) error {
	if p.token == "" {
		return p.errorAt(p.at, "the expression ends where "+wanted+" is needed")
	}
	if hint, ok := hints[p.token]; ok {
		return p.errorAt(p.at, fmt.Sprintf("write %s instead of %q", hint, p.token))
	}
	return p.errorAt(p.at, fmt.Sprintf("%s is needed, not %q", wanted, p.token))
}

// expression reads operands joined by operators of the given level or tighter.
func (p *parser) expression(level int) (operand, error) {
	if p.nesting++; p.nesting > mostNesting {
		return operand{}, p.errorAt(p.at, fmt.Sprintf("the nesting is deeper than %d", mostNesting))
	}
	defer func() { p.nesting-- }()
	left, err := p.operand()
	for previous := 0; err == nil && operators[p.token].level >= level; {
		operator, next := operators[p.token], operators[p.token].level+1
		switch {
		case operator.level == comparisonLevel && previous == comparisonLevel:
			return left, p.errorAt(p.at, "comparisons do not chain; write 0 < a && a < 1")
		case operator.level == powerLevel:
			next = powerLevel // a**b**c is a**(b**c)
		}
		p.advance()
		var right operand
		if right, err = p.expression(next); err == nil {
			left, previous = p.apply(operator.function, left, right), operator.level
		}
	}
	return left, err
}

func (p *parser) operand() (operand, error) {
	token, at := p.token, p.at
	switch {
	case token == "-" || token == "+" || token == "!":
		p.advance()
		value, err := p.expression(signLevel)
		if err != nil || token == "+" {
			return value, err
		}
		return p.apply(map[string]string{"-": "negate", "!": "not"}[token], value), nil
	case token == "(":
		p.advance()
		value, err := p.expression(orLevel)
		if err != nil {
			return value, err
		}
		return value, p.close(`an operator or ")"`)
	case numberLength(token) > 0:
		value, err := strconv.ParseFloat(token, 32)
		if err != nil {
			return operand{}, p.errorAt(at, "the number is too large for float32")
		}
		p.advance()
		return constant(float32(value)), nil
	case !isName(token) || hints[token] != "":
		return operand{}, p.unexpected("a value")
	}
	if p.advance(); p.token == "(" {
		return p.call(token, at)
	}
	return p.named(token), nil
}

func (p *parser) close(wanted string) error {
	if p.token != ")" {
		return p.unexpected(wanted)
	}
	p.advance()
	return nil
}

func (p *parser) call(name string, at int) (operand, error) {
	f, ok := functions[name]
	if !ok {
		return operand{}, p.errorAt(at, fmt.Sprintf("there is no function %q, only %s", name, strings.Join(Functions(), ", ")))
	}
	var args []operand
	for len(args) == 0 || p.token == "," {
		p.advance()
		arg, err := p.expression(orLevel)
		if err != nil {
			return arg, err
		}
		args = append(args, arg)
	}
	if err := p.close(`an operator, "," or ")"`); err != nil {
		return operand{}, err
	}
	for (name == "min" || name == "max") && len(args) > 2 {
		args[1] = p.apply(name, args[0], args[1])
		args = args[1:]
	}
	if len(args) != f.arity {
		return operand{}, p.errorAt(at, fmt.Sprintf("%s takes %s, not %d", name, [...]string{1: "1 argument", "2 arguments", "3 arguments"}[f.arity], len(args)))
	}
	return p.apply(name, args...), nil
}
