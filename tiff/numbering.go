package tiff

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var numberInName = regexp.MustCompile(`[0-9]{1,18}`)

// namingFlaw tells what in the names of a sequence's files suggests that one is
// missing, does not belong, or lies along another axis. It gives "" if nothing does.
// Several axes in order may account for several families of names, or for several
// counters in each.
func namingFlaw(names []string, order axes) string {
	families := map[string][]string{} // names that differ only in their numbers
	for _, name := range names {
		pattern := numberInName.ReplaceAllString(strings.ToLower(stem(name)), "/")
		families[pattern] = append(families[pattern], name)
	}
	sorted := slices.SortedFunc(maps.Values(families), func(a, b []string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a[0], b[0]))
	})
	most, fewest := sorted[0], sorted[len(sorted)-1]
	if len(most) > len(fewest) || len(most) > 1 && len(sorted) > 1 && len(order) == 1 {
		return fmt.Sprintf("it mixes names: %d like %s, and %d like %s", len(most), most[0], len(fewest), fewest[0])
	}
	for _, family := range sorted {
		if flaw := numberingFlaw(family, order); flaw != "" {
			return flaw
		}
	}
	return ""
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

// A counter is one of the numbers in a family of names: the names that have each value.
type counter map[int64][]string

func numberingFlaw(names []string, order axes) string {
	counters := make([]counter, len(numberInName.FindAllString(stem(names[0]), -1)))
	for i := range counters {
		counters[i] = counter{}
	}
	for _, name := range names {
		for i, text := range numberInName.FindAllString(stem(name), -1) {
			number, _ := strconv.ParseInt(text, 10, 64) // 18 digits fit
			counters[i][number] = append(counters[i][number], name)
		}
	}
	flaw := ""
	for _, c := range counters {
		numbers := slices.Sorted(maps.Keys(c))
		if len(c) == len(names) && numbers[len(c)-1]-numbers[0] == int64(len(c)-1) {
			return "" // it counts every file, so the other numbers are dates or the like
		}
		flaw = cmp.Or(flaw, c.flaw(numbers))
	}
	if flaw != "" {
		return flaw
	}
	counters = slices.DeleteFunc(counters, func(c counter) bool { return len(c) == 1 })
	repeats := func(c counter) bool { return len(c) < len(names) }
	switch {
	case len(order) == 1 && slices.ContainsFunc(counters, repeats):
		return fmt.Sprintf("names like %s count along more than one axis (ZC2 would be two channels that alternate)", names[0])
	case len(counters) > 1 && repeats(counters[0]) && order.count() == float64(len(names)) && !order.startsWith(len(counters[0])):
		return fmt.Sprintf("the slowest counter in names like %s has %d values, which the axes %v do not have", names[0], len(counters[0]), order)
	}
	return ""
}

// startsWith reports whether some of the slowest axes have n positions together.
func (a axes) startsWith(n int) bool {
	for i := range a {
		if a[:i+1].count() == float64(n) {
			return true
		}
	}
	return false
}

func (c counter) flaw(numbers []int64) string {
	stride := strideOf(numbers)
	for i := 1; i < len(numbers) && stride > 0; i++ {
		before, after := c[numbers[i-1]], c[numbers[i]]
		if numbers[i]-numbers[i-1] > stride {
			return fmt.Sprintf("the numbering has a gap between %s and %s", before[len(before)-1], after[0])
		}
		if len(before) != len(after) {
			return fmt.Sprintf("files seem to be missing: %d have the number %d, as %s does, and %d have %d",
				len(before), numbers[i-1], before[0], len(after), numbers[i])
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
	least := slices.Min(steps)
	if slices.ContainsFunc(steps, func(step int64) bool { return step%least != 0 }) {
		return 0
	}
	return least
}
