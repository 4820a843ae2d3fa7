package spectral

import "slices"

// radices are the butterflies of the CPU kernels and the Go twin.
var radices = []int{8, 4, 2, 3, 5, 7, 11, 13}

// longestLine bounds the length, after padding, that one pass transforms.
const longestLine = 8192

// factors splits n into radices. It fails if n has a prime factor above 13.
func factors(n int) (list []int, ok bool) {
	for _, radix := range radices {
		// 4×4 is faster than 8×2.
		for n%radix == 0 && (radix != 8 || n%32 != 16) {
			list, n = append(list, radix), n/radix
		}
	}
	return list, n == 1
}

func isSmooth(n int) bool {
	_, ok := factors(n)
	return ok
}

// FastSize returns the least length from n on with no prime factor above 7. n is
// at least 1.
func FastSize(n int) int {
	best := 1
	for best < n {
		best *= 2
	}
	for sevens := 1; sevens < best; sevens *= 7 {
		for fives := sevens; fives < best; fives *= 5 {
			for threes := fives; threes < best; threes *= 3 {
				size := threes
				for size < n {
					size *= 2
				}
				best = min(best, size)
			}
		}
	}
	return best
}

// leastPadding is the shortest cyclic convolution that Bluestein's algorithm can
// use. The chirp is symmetric, so its two ends may overlap by one.
func leastPadding(n int) int { return 2*n - 2 }

// halves splits a smooth n into two factors of about the same size.
func halves(n int) (first, second int) {
	list, _ := factors(n)
	slices.Sort(list)
	first, second = 1, 1
	for _, factor := range slices.Backward(list) {
		if first <= second {
			first *= factor
		} else {
			second *= factor
		}
	}
	return first, second
}
