package reduce

import (
	"math"
	"sort"

	"github.com/voxcl/voxcl/internal/engine"
)

// Edges returns the bins+1 edges of equal bins, rounded as numpy.linspace does.
func Edges(low, high float64, bins int) []float64 {
	edges, step := make([]float64, bins+1), (high-low)/float64(bins)
	for i := range edges {
		edges[i] = float64(float64(i)*step) + low // the conversion forbids a fused operation
	}
	edges[bins] = high
	return edges
}

// Histogram counts the samples of a real stage from each of some finite, evenly spaced
// edges up to the next. The last bin also holds its upper edge.
func Histogram(job *engine.Job, in *engine.Stage, edges []float64) ([]int64, error) {
	k, bins := keys{in.Info.Type}, len(edges)-1
	_, most := k.finite()
	above, found := k.atLeast(math.Nextafter(edges[bins], math.Inf(1)))
	if found {
		most = above - 1
	}
	// Bins that start past the type's range stay empty.
	var starts []uint64
	for _, edge := range edges[:bins] {
		if key, found := k.atLeast(edge); found {
			starts = append(starts, key)
		}
	}
	if len(starts) == 0 || found && above <= starts[0] {
		return make([]int64, bins), nil
	}
	counts, err := between(k, starts, most, edges, float64(bins)/(edges[bins]-edges[0])).count(job, in)
	if err != nil {
		return nil, err
	}
	return append(counts, make([]int64, bins-len(counts))...), nil
}

// between returns the counter whose bins begin at starts and end with the key most.
func between(k keys, starts []uint64, most uint64, edges []float64, scale float64) counter {
	table := engine.AsBytes(starts)
	if k.Size() < 8 {
		narrow := make([]uint32, len(starts))
		for i, key := range starts {
			narrow[i] = uint32(key)
		}
		table = engine.AsBytes(narrow)
	}
	c := counter{bins: len(starts), table: table, kernel: "count_between"}
	c.args = func(table *engine.Buffer, first, end int) []engine.Arg {
		last := most
		if end < len(starts) {
			if starts[end] == starts[first] {
				return nil
			}
			last = min(most, starts[end]-1)
		}
		return []engine.Arg{table, engine.Values(last), engine.Float(edges[first]), engine.Float(scale)}
	}
	c.inGo = func(counts []uint32, row []uint64) {
		for _, key := range row {
			if key < starts[0] || key > most {
				continue
			}
			bin := min(max(int((k.value(key)-edges[0])*scale), 0), len(starts)-1)
			if key < starts[bin] || bin+1 < len(starts) && key >= starts[bin+1] {
				bin = sort.Search(len(starts), func(i int) bool { return starts[i] > key }) - 1
			}
			counts[bin]++
		}
	}
	return c
}

// Otsu returns skimage.filters.threshold_otsu of the finite samples of a real stage, or
// NaN if there are none. Integers that span at most 65536 values have a bin each, and
// anything else 256 bins.
func Otsu(job *engine.Job, in *engine.Stage) (float64, error) {
	summary, err := Summarize(job, in)
	switch {
	case err != nil || summary.Count == 0:
		return math.NaN(), err
	case summary.Min == summary.Max:
		return summary.Min, nil
	case math.IsInf(summary.Max-summary.Min, 0):
		return 0, engine.Invalidf("the samples span more than a float64 holds")
	}
	edges := Edges(summary.Min, summary.Max, 256)
	if span := summary.Max - summary.Min; in.Info.Type.IsInteger() && span < 1<<16 {
		edges = Edges(summary.Min-0.5, summary.Max+0.5, int(span)+1)
	}
	counts, err := Histogram(job, in, edges)
	if err != nil {
		return 0, err
	}
	// The best split does not depend on the units, so bins are numbered from 0.
	var count, sum, countBelow, sumBelow, most float64
	for i, n := range counts {
		count, sum = count+float64(n), sum+float64(n)*float64(i)
	}
	best := 0
	for i, n := range counts {
		countBelow, sumBelow = countBelow+float64(n), sumBelow+float64(n)*float64(i)
		gap := sumBelow/countBelow - (sum-sumBelow)/(count-countBelow)
		if variance := countBelow * (count - countBelow) * gap * gap; variance > most {
			best, most = i, variance
		}
	}
	return (edges[best] + edges[best+1]) / 2, nil
}
