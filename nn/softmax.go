package nn

import (
	"math"

	"github.com/voxcl/voxcl/internal/engine"
)

// Softmax returns the layer that turns the channels of each voxel into
// probabilities: exp(v), divided by its sum over the channels.
func Softmax() Layer { return softmax{} }

type softmax struct{ sameBox }

func (s softmax) frozen() (part, error) { return s, nil }

func (s softmax) apply(in *tensor) (*tensor, error) { return newTensor(s, in.channels, in.shape, in) }

func (softmax) run(x executor, inputs []view, out view) error {
	in := inputs[0]
	if !x.Go {
		return x.launch("softmax", out, 1, in.Buffer, in.layoutArg(), out.Buffer, out.layoutArg())
	}
	return x.eachRow(out, 1, func(z, _, y int) {
		most, sums := make([]float32, out.size[engine.X]), make([]float32, out.size[engine.X])
		copy(most, in.under(out, z, 0, y))
		for c := range out.channels {
			for i, v := range in.under(out, z, c, y) {
				most[i] = max(most[i], v)
			}
		}
		for c := range out.channels {
			dst := out.row(z, c, y)
			for i, v := range in.under(out, z, c, y) {
				dst[i] = float32(math.Exp(float64(v - most[i])))
				sums[i] += dst[i]
			}
		}
		for c := range out.channels {
			dst := out.row(z, c, y)
			for i, sum := range sums {
				dst[i] /= sum
			}
		}
	})
}
