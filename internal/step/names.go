package step

import (
	"fmt"
	"slices"
	"strings"
)

// Fold returns the form in which names are compared: lower case, with hyphens for
// underscores.
func Fold(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
}

// Find returns the index of name among names, compared by [Fold], or -1.
func Find(name string, names []string) int {
	return slices.IndexFunc(names, func(known string) bool { return Fold(known) == Fold(name) })
}

// Suggest returns a clause for the end of an error that offers the nearest of
// names, or nothing if none has anything in common with name.
func Suggest(name string, names []string) string {
	const longest = 64 // bounds the work
	typed := []rune(Fold(name))
	typed = typed[:min(len(typed), longest)]
	nearest, least := "", 1.0
	for _, known := range names {
		runes := []rune(Fold(known))
		if share := float64(editDistance(typed, runes)) / float64(max(len(typed), len(runes))); share < least {
			nearest, least = known, share
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; the nearest is %q", nearest)
}

// editDistance is Levenshtein's.
func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
