package filter

import (
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/window"
	"github.com/voxcl/voxcl/volume"
)

// Opening removes bright details smaller than a box: it is a [Min] and then a [Max], as
// scipy.ndimage.grey_opening. It keeps the sample type.
type Opening struct {
	Size volume.Shape
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (o Opening) Definition() engine.Definition {
	return engine.Define("opening", func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		return o.stage(d, "opening", in, window.Min, window.Max)
	})
}

// Closing removes dark details smaller than a box: it is a [Max] and then a [Min], as
// scipy.ndimage.grey_closing. It keeps the sample type.
type Closing struct {
	Size volume.Shape
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (c Closing) Definition() engine.Definition {
	return engine.Define("closing", func(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
		return Opening(c).stage(d, "closing", in, window.Max, window.Min)
	})
}

func (o Opening) stage(d *engine.Device, name string, stage *engine.Stage, modes ...window.Mode) (*engine.Stage, error) {
	erosion, err := sizedWindow(o.Size, volume.Shape{}, o.Edge, o.Fill)
	for i := 0; i < len(modes) && err == nil; i++ {
		w := erosion
		if modes[i] == window.Max {
			w = w.Flipped() // or an even box would shift the image
		}
		stage, err = window.Box(d, name, stage, w, modes[i])
	}
	return stage, err
}

// TopHat subtracts the background: it is the image minus its [Opening], as
// scipy.ndimage.white_tophat. Size should be larger than the objects to keep. The result has
// the input's type, and is exact unless it saturates.
type TopHat struct {
	Size volume.Shape
	// Dark is for dark objects on a bright background: the [Closing] minus the image, as
	// scipy.ndimage.black_tophat.
	Dark bool
	Edge volume.Edge
	Fill float64
	_    [0]func()
}

// Definition implements compute.Op.
func (t TopHat) Definition() engine.Definition { return engine.Define("tophat", t.build) }

func (t TopHat) build(d *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	first, second := window.Min, window.Max
	if t.Dark {
		first, second = second, first
	}
	background, err := Opening{Size: t.Size, Edge: t.Edge, Fill: t.Fill}.stage(d, "tophat", in, first, second)
	if err != nil {
		return nil, err
	}
	return exactDifference("tophat", in, background, t.Dark)
}
