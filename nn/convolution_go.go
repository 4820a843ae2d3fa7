package nn

import "github.com/voxcl/voxcl/internal/engine"

// stretch is how much of a row the Go twin makes at once, so that the sums of all
// channels stay in the cache.
const stretch = 128

// runGo is the Go twin of the kernel. For a stretch of a row, it copies out the
// samples under four taps at a time, and adds them to every channel of the group.
func (c *convolution) runGo(x executor, p pass, at placement, in, out view) error {
	taps := c.inputs * engine.ShapeOf(at.size).Len()
	height, width := at.count[engine.Y], at.count[engine.X]
	stretches, blocks := engine.CeilDiv(width, stretch), engine.CeilDiv(c.outputs, c.block)
	weights := engine.Samples[float32](x.weights)[p.weights:]
	return x.Parallel(c.groups*at.count[engine.Z]*height*stretches, func(first, end int) {
		var samples [4][stretch]float32
		sums := make([][stretch]float32, c.outputs)
		starts := make([]int, c.outputs) // of each channel's bias and weights
		for i := first; i < end; i++ {
			x0, y, plane := i%stretches*stretch, i/stretches%height, i/stretches/height
			z, group, n := plane%at.count[engine.Z], plane/at.count[engine.Z], min(stretch, width-x0)
			for o := range sums {
				starts[o] = (group*blocks+o/c.block)*c.block*(1+taps) + o%c.block
				fill(sums[o][:n], weights[starts[o]])
			}
			for tap := 0; tap < taps; tap += len(samples) {
				count := min(len(samples), taps-tap)
				for k := range samples {
					if k < count {
						at.gather(samples[k][:n], in, group*c.inputs+(tap+k)%c.inputs, (tap+k)/c.inputs, [3]int{z, y, x0})
					} else {
						clear(samples[k][:n])
					}
				}
				for o := range sums {
					var w [4]float32
					for k := range count {
						w[k] = weights[starts[o]+(1+tap+k)*c.block]
					}
					addFour(&sums[o], &samples, w[0], w[1], w[2], w[3], n)
				}
			}
			for o := range sums {
				c.activation.inPlace(sums[o][:n])
				row := out.row(at.to[engine.Z]+z*at.step[engine.Z], group*c.outputs+o, at.to[engine.Y]+y*at.step[engine.Y])
				for j, v := range sums[o][:n] {
					row[at.to[engine.X]+(x0+j)*at.step[engine.X]] = v
				}
			}
		}
	})
}

func addFour(sums *[stretch]float32, samples *[4][stretch]float32, a, b, c, d float32, n int) {
	for i := range sums[:n] {
		sums[i] += (a*samples[0][i] + b*samples[1][i]) + (c*samples[2][i] + d*samples[3][i])
	}
}

// gather fills dst with what one tap reads for a row of outputs from first on.
func (at *placement) gather(dst []float32, in view, channel, tap int, first [3]int) {
	var from [3]int
	for axis := engine.X; axis >= engine.Z; axis-- {
		from[axis] = at.from[axis] + first[axis]*at.stride[axis] + tap%at.size[axis]*at.dilation[axis]
		tap /= at.size[axis]
	}
	clear(dst)
	z, y, x := from[engine.Z], from[engine.Y], from[engine.X]
	if z < 0 || z >= in.size[engine.Z] || y < 0 || y >= in.size[engine.Y] {
		return
	}
	row, stride := in.row(z, channel, y), at.stride[engine.X]
	if stride == 1 && x > -len(dst) && x < len(row) {
		copy(dst[max(-x, 0):], row[max(x, 0):])
		return
	}
	for i := range dst {
		if j := x + i*stride; j >= 0 && j < len(row) {
			dst[i] = row[j]
		}
	}
}

func fill(row []float32, value float32) {
	for i := range row {
		row[i] = value
	}
}
