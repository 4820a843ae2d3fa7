// Package preview draws volumes as their three maximum projections.
package preview

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

// plane is a projection, in rows of width samples.
type plane struct {
	width, height int
	samples       []float32
}

func newPlane(width, height int) plane {
	p := plane{width, height, make([]float32, width*height)}
	for i := range p.samples {
		p.samples[i] = float32(math.Inf(-1))
	}
	return p
}

func (p plane) raise(x, y int, v float32) {
	if at := &p.samples[y*p.width+x]; v > *at {
		*at = v
	}
}

// Projections are the maxima of a volume along each axis.
type Projections struct {
	label string
	info  volume.Info
	// Seen along Z, X runs across and Y down. Along Y, Z runs down; along X, across.
	alongZ, alongY, alongX plane
}

// Selection picks the volumes of a stack to draw.
type Selection struct {
	Frame int
	// Channel is an index or a name, or empty for all.
	Channel string
}

// Project returns the projections of each selected channel of the stack called name.
func (s Selection) Project(ctx context.Context, name string, stack step.Stack) (column []*Projections, err error) {
	if s.Frame < 0 || s.Frame >= stack.Frames {
		return nil, engine.Invalidf("%s has no frame %d: its last is %d", name, s.Frame, stack.Frames-1)
	}
	first, end := 0, stack.Channels
	if s.Channel != "" {
		if first, err = step.FindChannel(stack.Metadata, s.Channel); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		end = first + 1
	}
	// Reading is all the work, so no other device would help.
	host, err := engine.Open(engine.Config{})
	if err != nil {
		return nil, err
	}
	defer host.Close()
	for channel := first; channel < end; channel++ {
		src, err := stack.Volume(s.Frame, channel)
		if err != nil {
			return nil, err
		}
		p, err := project(ctx, host, src)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if p.label = name; stack.ChannelNames != nil && stack.ChannelNames[channel] != "" {
			p.label += ", " + stack.ChannelNames[channel]
		} else if stack.Channels > 1 {
			p.label += fmt.Sprint(", channel ", channel)
		}
		column = append(column, p)
	}
	return column, nil
}

// project reads a volume once, in parts. It passes over samples that are not finite.
func project(ctx context.Context, device *engine.Device, src volume.Reader) (*Projections, error) {
	stage, err := engine.Source(src)
	if err != nil {
		return nil, err
	}
	if stage, err = engine.Convert(stage, volume.Float32); err != nil {
		return nil, err
	}
	shape := stage.Info.Shape
	const mostPixels = 1 << 30
	if max(shape.Y*shape.X, shape.Z*shape.X, shape.Z*shape.Y) > mostPixels {
		return nil, engine.Invalidf("a projection of shape %v has more than %d pixels", shape, mostPixels)
	}
	p := &Projections{info: stage.Info, alongZ: newPlane(shape.X, shape.Y), alongY: newPlane(shape.X, shape.Z), alongX: newPlane(shape.Z, shape.Y)}
	return p, device.Do(ctx, func(job *engine.Job) error {
		_, err := job.Write(&projector{p: p}, stage, volume.Box{}, nil)
		return err
	})
}

// projector is the Writer that fills projections.
type projector struct {
	mu sync.Mutex
	p  *Projections
}

func (w *projector) Info() volume.Info { return w.p.info }

func (w *projector) WriteBox(_ context.Context, box volume.Box, src []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	samples, width := engine.FromBytes[float32](src), box.Shape().X
	for z := box.Min.Z; z < box.Max.Z; z++ {
		for y := box.Min.Y; y < box.Max.Y; y++ {
			for i, v := range samples[:width] {
				if v <= math.MaxFloat32 {
					w.p.alongZ.raise(box.Min.X+i, y, v)
					w.p.alongY.raise(box.Min.X+i, z, v)
					w.p.alongX.raise(z, y, v)
				}
			}
			samples = samples[width:]
		}
	}
	return nil
}
