package formula

import (
	"strings"
	"unicode/utf8"
)

// firstToken returns the name, number, operator or single character that text starts with.
func firstToken(text string) string {
	if n := max(nameLength(text), numberLength(text)); n > 0 {
		return text[:n]
	}
	switch pair := text[:min(2, len(text))]; pair {
	case "**", "&&", "||", "//", "<=", ">=", "==", "!=":
		return pair
	}
	_, n := utf8.DecodeRuneInString(text)
	return text[:n]
}

func isName(text string) bool { return text != "" && nameLength(text) == len(text) }

func nameLength(text string) int {
	for i := range len(text) {
		if c := text[i]; c != '_' && (c|0x20 < 'a' || c|0x20 > 'z') && (i == 0 || !isDigit(c)) {
			return i
		}
	}
	return len(text)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// numberLength measures a decimal number such as 7, 7., .5 or 1.5e-3.
func numberLength(text string) int {
	digitsFrom := func(i int) int {
		for i < len(text) && isDigit(text[i]) {
			i++
		}
		return i
	}
	oneOf := func(i int, set string) bool { return i < len(text) && strings.IndexByte(set, text[i]) >= 0 }
	end := digitsFrom(0)
	if oneOf(end, ".") {
		end = digitsFrom(end + 1)
	}
	if end == 0 || text[:end] == "." {
		return 0
	}
	exponent := end + 1
	if oneOf(exponent, "+-") {
		exponent++
	}
	if oneOf(end, "eE") && digitsFrom(exponent) > exponent {
		return digitsFrom(exponent)
	}
	return end
}
