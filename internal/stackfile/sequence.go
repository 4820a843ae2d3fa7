package stackfile

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var digits = regexp.MustCompile(`[0-9]{1,18}`)

// sequenceNotes tells what in the names of a sequence's files suggests that one is
// missing, or does not belong. Names cannot prove either, so these are not errors.
// arranged says that the user gave axes, which may account for several families.
func sequenceNotes(paths []string, arranged bool) (notes []string) {
	families := map[string][]string{} // names that differ only in their numbers
	for _, path := range paths {
		name := filepath.Base(path)
		if extension(name) == ".ome" { // a companion file, which holds no planes
			continue
		}
		pattern := digits.ReplaceAllString(strings.ToLower(name), "/")
		families[pattern] = append(families[pattern], name)
	}
	if len(families) == 0 {
		return nil
	}
	sorted := slices.SortedFunc(maps.Values(families), func(a, b []string) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return strings.Compare(a[0], b[0])
	})
	most, fewest := sorted[0], sorted[len(sorted)-1]
	if len(most) > len(fewest) || len(most) > 1 && len(sorted) > 1 && !arranged {
		notes = append(notes, fmt.Sprintf("the sequence mixes names: %d like %s, and %d like %s", len(most), most[0], len(fewest), fewest[0]))
	}
	for _, names := range sorted {
		if note := numberingNote(names); note != "" {
			return append(notes, note)
		}
	}
	return notes
}

// numberingNote describes the first flaw in the numbers of one family, if it has any.
func numberingNote(names []string) string {
	fields := make([]map[int64][]string, len(digits.FindAllString(names[0], -1)))
	for i := range fields {
		fields[i] = map[int64][]string{}
	}
	for _, name := range names {
		for i, text := range digits.FindAllString(name, -1) {
			number, _ := strconv.ParseInt(text, 10, 64) // 18 digits fit
			fields[i][number] = append(fields[i][number], name)
		}
	}
	for _, named := range fields {
		numbers := slices.Sorted(maps.Keys(named))
		stride := strideOf(numbers)
		for i := 1; i < len(numbers) && stride > 0; i++ {
			before, after := named[numbers[i-1]], named[numbers[i]]
			if numbers[i]-numbers[i-1] > stride {
				return fmt.Sprintf("the numbering has a gap between %s and %s, and the stack closes up over it", before[len(before)-1], after[0])
			}
			if len(before) != len(after) {
				return fmt.Sprintf("files may be missing: %d have the number %d, as %s does, and %d have %d",
					len(before), numbers[i-1], before[0], len(after), numbers[i])
			}
		}
	}
	return ""
}

// strideOf returns the step by which rising numbers count, or 0 if they do not
// count, as wavelengths and time stamps do not.
func strideOf(numbers []int64) int64 {
	var steps []int64
	for i := 1; i < len(numbers); i++ {
		steps = append(steps, numbers[i]-numbers[i-1])
	}
	if steps == nil {
		return 0
	}
	slices.Sort(steps)
	usual := steps[(len(steps)-1)/2]
	if slices.ContainsFunc(steps, func(step int64) bool { return step%usual != 0 }) {
		return 0
	}
	return usual
}
