package window

import (
	"fmt"
	"strings"
)

// networkSpec describes the windows of some neighbouring outputs. Each is a stack of
// slices of rows × columns keys, and the next output's starts one slice further.
type networkSpec struct{ slices, rows, columns, outputs, place int }

// network is straight-line code that selects one key from each window.
type network struct {
	networkSpec
	nodes []node
	// picked and largest are each output's nodes.
	picked, largest []int
	sorted          map[[2]int][]int // by range of slices
}

// node is the key at (a, b, c) = (slice, row, column), or the lesser or greater of
// nodes a and b.
type node struct {
	function string
	a, b, c  int
}

const (
	loadKey = "KEY"
	lesser  = "lesser"
	greater = "greater"
)

// buildNetwork also finds each window's largest key if asked, which shows a NaN.
func buildNetwork(spec networkSpec, withLargest bool) *network {
	n := &network{networkSpec: spec, sorted: map[[2]int][]int{}}
	n.narrow(0, spec.outputs, candidates{total: spec.slices * spec.rows * spec.columns, place: spec.place})
	for output, largest := range n.picked {
		for slice := output; withLargest && slice < output+spec.slices; slice++ {
			keys := n.sortedSlices(slice, slice+1)
			largest = n.add(greater, largest, keys[len(keys)-1], 0)
		}
		n.largest = append(n.largest, largest)
	}
	return n
}

func (n *network) add(function string, a, b, c int) int {
	n.nodes = append(n.nodes, node{function, a, b, c})
	return len(n.nodes) - 1
}

// candidates are the sorted keys, from slices first to end, that can still be the
// one at place among the total that are left.
type candidates struct {
	keys                     []int
	first, end, total, place int
}

// narrow merges in the slices that outputs first to end have in common, drops the
// keys that are then too small or too large, and goes on with each half.
func (n *network) narrow(first, end int, c candidates) {
	if from, to := end-1, first+n.slices; from < to {
		if c.keys == nil {
			c.first, c.end = from, from
		}
		c.keys = n.merge(c.keys, n.merge(n.sortedSlices(from, c.first), n.sortedSlices(c.end, to)))
		c.first, c.end = from, to
		low, high := max(c.place-(c.total-len(c.keys)), 0), min(c.place+1, len(c.keys))
		c.total -= len(c.keys) - (high - low)
		c.keys, c.place = c.keys[low:high], c.place-low
	}
	if end-first == 1 {
		n.picked = append(n.picked, c.keys[0])
		return
	}
	n.narrow(first, (first+end)/2, c)
	n.narrow((first+end)/2, end, c)
}

func (n *network) sortedSlices(first, end int) []int {
	keys, done := n.sorted[[2]int{first, end}]
	switch {
	case done || first == end:
		return keys
	case end-first == 1:
		keys = n.sortKeys(first, 0, n.rows*n.columns)
	default:
		keys = n.merge(n.sortedSlices(first, (first+end)/2), n.sortedSlices((first+end)/2, end))
	}
	n.sorted[[2]int{first, end}] = keys
	return keys
}

func (n *network) sortKeys(slice, first, end int) []int {
	if end-first == 1 {
		return []int{n.add(loadKey, slice, first/n.columns, first%n.columns)}
	}
	return n.merge(n.sortKeys(slice, first, (first+end)/2), n.sortKeys(slice, (first+end)/2, end))
}

// merge is Batcher's odd-even merge, for lists of any length.
func (n *network) merge(a, b []int) []int {
	switch {
	case len(a) == 0:
		return b
	case len(b) == 0:
		return a
	case len(a) == 1 && len(b) == 1:
		return []int{n.add(lesser, a[0], b[0], 0), n.add(greater, a[0], b[0], 0)}
	}
	evens, odds := n.merge(everyOther(a, 0), everyOther(b, 0)), n.merge(everyOther(a, 1), everyOther(b, 1))
	merged := []int{evens[0]}
	for evens = evens[1:]; len(evens) > 0 && len(odds) > 0; evens, odds = evens[1:], odds[1:] {
		merged = append(merged, n.merge(odds[:1], evens[:1])...)
	}
	return append(append(merged, odds...), evens...)
}

func everyOther(keys []int, first int) (chosen []int) {
	for i := first; i < len(keys); i += 2 {
		chosen = append(chosen, keys[i])
	}
	return chosen
}

// macro writes the nodes that the outputs depend on as rank.cl's NETWORK.
func (n *network) macro() string {
	used := make([]bool, len(n.nodes))
	for output := range n.picked {
		used[n.picked[output]], used[n.largest[output]] = true, true
	}
	for i := len(n.nodes) - 1; i >= 0; i-- {
		if node := n.nodes[i]; used[i] && node.function != loadKey {
			used[node.a], used[node.b] = true, true
		}
	}
	var text strings.Builder
	text.WriteString("#define NETWORK")
	for i, node := range n.nodes {
		switch {
		case !used[i]:
		case node.function == loadKey:
			fmt.Fprintf(&text, " \\\n    key_t k%d = KEY(%d, %d, %d);", i, node.a, node.b, node.c)
		default:
			fmt.Fprintf(&text, " \\\n    key_t k%d = %s(k%d, k%d);", i, node.function, node.a, node.b)
		}
	}
	for output := range n.picked {
		fmt.Fprintf(&text, " \\\n    RESULT(%d, k%d, k%d)", output, n.picked[output], n.largest[output])
	}
	return text.String()
}
