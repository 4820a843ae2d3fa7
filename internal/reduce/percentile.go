package reduce

import (
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
)

// digitBits is how much of a sample one pass over the data finds out.
const digitBits = 11

// Percentiles returns what numpy.percentile does for the finite samples of a real
// stage, or NaNs if there are none. Each q is from 0 to 100. The samples that it
// interpolates between are exact: it finds their keys digit by digit, and so reads
// the stage once for 8-bit samples, twice for 16 bits and three times for 32.
func Percentiles(job *engine.Job, in *engine.Stage, qs ...float64) ([]float64, error) {
	if err := engine.RequireReal(in); err != nil {
		return nil, err
	}
	for _, q := range qs {
		if !(q >= 0 && q <= 100) {
			return nil, engine.Invalidf("percentile %v is not between 0 and 100", q)
		}
	}
	// Each percentile lies between two ranks. Rank i is sought among the samples whose
	// keys start with prefixes[i].
	k, ranks, prefixes, fractions := keys{in.Info.Type}, make([]int64, 2*len(qs)), make([]uint64, 2*len(qs)), make([]float64, len(qs))
	for left := k.bits(); left > 0 && len(qs) > 0; left -= digitBits {
		width := min(left, digitBits)
		counts, err := countDigits(job, in, prefixes, left-width, width)
		if err != nil {
			return nil, err
		}
		if left == k.bits() {
			var total int64
			for _, n := range counts[0] {
				total += n
			}
			if total == 0 {
				return slices.Repeat([]float64{math.NaN()}, len(qs)), nil
			}
			for i, q := range qs {
				whole, fraction := math.Modf(float64(total-1) * (q / 100))
				ranks[2*i], ranks[2*i+1], fractions[i] = int64(whole), min(int64(whole)+1, total-1), fraction
			}
		}
		for i, prefix := range prefixes {
			digit := slices.IndexFunc(counts[prefix], func(n int64) bool {
				if ranks[i] < n {
					return true
				}
				ranks[i] -= n
				return false
			})
			if digit < 0 {
				return nil, engine.Invalidf("the input changed while it was being read")
			}
			prefixes[i] = prefix<<width | uint64(digit)
		}
	}
	values := make([]float64, len(qs))
	for i, fraction := range fractions {
		low, high := k.value(prefixes[2*i]), k.value(prefixes[2*i+1])
		if values[i] = low + (high-low)*fraction; math.IsInf(high-low, 0) {
			values[i] = low*(1-fraction) + high*fraction
		}
	}
	return values, nil
}

// countDigits counts, for each prefix, the values of the width bits that follow it in
// the finite samples' keys. shift is the number of bits after those.
func countDigits(job *engine.Job, in *engine.Stage, prefixes []uint64, shift, width int) (map[uint64][]int64, error) {
	size, counts := 1<<width, map[uint64][]int64{}
	least, most := keys{in.Info.Type}.finite()
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(prefixes))), localBins>>digitBits) {
		starts := slices.Repeat([]uint64{some[0] << width}, 4)
		for i, prefix := range some {
			starts[i] = prefix << width
		}
		c := counter{bins: len(some) * size, kernel: "count_digits"}
		c.args = func(*engine.Buffer, int, int) []engine.Arg {
			return []engine.Arg{engine.Int(shift), engine.Int(size), engine.Values(starts...)}
		}
		c.inGo = func(counts []uint32, row []uint64) {
			for i, start := range starts[:len(some)] {
				own := counts[i*size:][:size]
				for _, key := range row {
					if digit := key>>shift - start; digit < uint64(len(own)) && key >= least && key <= most {
						own[digit]++
					}
				}
			}
		}
		all, err := c.count(job, in)
		if err != nil {
			return nil, err
		}
		for i, prefix := range some {
			counts[prefix] = all[i*size:][:size]
		}
	}
	return counts, nil
}
