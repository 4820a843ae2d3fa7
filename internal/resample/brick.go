package resample

import (
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// brick is the box of taps that a group of affine_brick holds in local memory.
type brick struct {
	group [3]int
	run   volume.Shape
	size  volume.Shape
	pitch int
	// low is the least position of a group's voxels, relative to the first.
	low [3]int64
}

// brickBlocks are a group's items along x, y and z, and each item's voxels along z.
var brickBlocks = [][4]int{{16, 16, 1, 8}, {16, 8, 2, 4}, {8, 8, 4, 2}}

// bytes counts the taps, and an int for each row.
func (b brick) bytes() int { return 4 * b.size.Z * b.size.Y * (b.pitch + 1) }

func (b brick) sizeValue() engine.Value {
	return engine.Values(int32(b.size.X), int32(b.size.Y), int32(b.size.Z), int32(b.pitch))
}

// brick returns the largest brick that the device has room for.
func (a *affine) brick(device engine.Traits) (brick, bool) {
	if !device.GPU || device.MaxGroup < groupSize || a.Order < 3 || a.onGrid[engine.Z] {
		return brick{}, false
	}
	for _, block := range brickBlocks {
		b := brick{group: [3]int(block[:3]), run: volume.Shape{Z: block[3], Y: 1, X: 1}}
		voxels := volume.Shape{Z: block[2] * block[3], Y: block[1], X: block[0]}
		reach := a.matrix.bounds(voxels.Box())
		var size [3]int
		for axis := range size {
			size[axis] = int(min(reach.most[axis]-reach.least[axis]+slack, 256)) + 1 + a.taps()
			for column, n := range engine.Axes(voxels) {
				b.low[axis] += min(a.fixed.columns[column][axis], 0) * int64(n-1)
			}
		}
		b.size, b.pitch = engine.ShapeOf(size), size[engine.X]
		if max(size[0], size[1], size[2]) < 256 && b.bytes() <= localRoom(device) {
			return b.padded(a.matrix, localRoom(device)), true
		}
	}
	return brick{}, false
}

// padded returns the brick with the row pitch at which neighbouring items meet
// least often in a memory bank.
func (b brick) padded(m Matrix, room int) brick {
	best, least := b, math.MaxInt
	for ; b.pitch < b.size.X+4 && b.bytes() <= room; b.pitch++ {
		if turns := b.bankTurns(m); turns < least {
			best, least = b, turns
		}
	}
	return best
}

// bankTurns counts the turns that 32 banks take to serve some sets of 32 items.
func (b brick) bankTurns(m Matrix) (turns int) {
	const banks, sets = 32, 8
	for set := range sets {
		var addresses [banks]int
		var served [banks]int
		for item := range addresses {
			address := 0
			for axis, pitch := range [3]int{b.size.Y * b.pitch, b.pitch, 1} {
				row, phase := m[axis], float64(set*(2*axis+1)%sets)/sets
				address += pitch * int(math.Floor(row[engine.X]*float64(item%b.group[0])+row[engine.Y]*float64(item/b.group[0])+phase))
			}
			if addresses[item] = address; !slices.Contains(addresses[:item], address) {
				served[address&(banks-1)]++
			}
		}
		turns += slices.Max(served[:])
	}
	return turns
}
