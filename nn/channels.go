package nn

import (
	"fmt"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Stack is the operation that makes an image with several channels, as float32. Its
// input is channel 0.
type Stack struct {
	// With holds the further channels, each of the input's shape.
	With []volume.Reader
	_    [0]func()
}

// Definition implements compute.Op.
func (s Stack) Definition() engine.Definition { return engine.Define("stack", s.build) }

func (s Stack) build(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	count := 1 + len(s.With)
	channels := make([]*engine.Stage, count)
	for c := range channels {
		channel, err := in, error(nil)
		if c > 0 {
			channel, err = engine.Source(s.With[c-1])
		}
		if err == nil {
			channels[c], err = engine.Convert(channel, volume.Float32)
		}
		if err != nil {
			return nil, fmt.Errorf("channel %d: %w", c, err)
		}
		if channel.Info.Shape != in.Info.Shape {
			return nil, engine.Invalidf("channel %d has shape %v, and channel 0 %v", c, channel.Info.Shape, in.Info.Shape)
		}
	}
	if count == 1 {
		return channels[0], nil
	}
	stage := &engine.Stage{Name: "stack", Info: channels[0].Info, Inputs: channels, Expand: wholePlanes(count)}
	stage.Info.Shape.Z *= count
	stage.Need = func(out volume.Box, _ int) volume.Box { return voxelsOf(out, count) }
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		for c, tile := range in {
			src := byChannel(tile, 1)
			if err := x.CopyBox(byChannel(out, count), volume.Point{Y: c}, src, src.Box); err != nil {
				return err
			}
		}
		return nil
	}
	return stage, nil
}

// Channel is the operation that takes one channel out of an image with several. It
// keeps the sample type.
type Channel struct {
	// Index counts from 0, and Of is the number of channels.
	Index, Of int
	_         [0]func()
}

// Definition implements compute.Op.
func (c Channel) Definition() engine.Definition { return engine.Define("channel", c.build) }

func (c Channel) build(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	switch {
	case c.Index < 0 || c.Index >= c.Of:
		return nil, engine.Invalidf("there is no channel %d of %d", c.Index, c.Of)
	case in.Info.Shape.Z%c.Of != 0:
		return nil, engine.Invalidf("%d planes cannot hold %d channels", in.Info.Shape.Z, c.Of)
	case c.Of == 1:
		return in, nil
	}
	stage := &engine.Stage{Name: "channel", Info: in.Info, Inputs: []*engine.Stage{in}}
	stage.Info.Shape.Z /= c.Of
	stage.Need = func(out volume.Box, _ int) volume.Box { return planesOf(out, c.Of) }
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		dst := byChannel(out, 1)
		return x.CopyBox(dst, volume.Point{}, byChannel(in[0], c.Of), dst.Box.Add(volume.Point{Y: c.Index}))
	}
	return stage, nil
}

// byChannel views a tile as one with a row for each channel of each plane.
func byChannel(t engine.Tile, count int) engine.Tile {
	shape := t.Shape()
	t.Box = volume.Shape{Z: shape.Z / count, Y: count, X: shape.Y * shape.X}.Box()
	return t
}

// planesOf returns the box of a stacked volume that holds a box of every channel.
func planesOf(voxels volume.Box, count int) volume.Box {
	voxels.Min.Z, voxels.Max.Z = voxels.Min.Z*count, voxels.Max.Z*count
	return voxels
}

// voxelsOf returns the box of the channels that a box of a stacked volume touches.
func voxelsOf(planes volume.Box, count int) volume.Box {
	planes.Min.Z, planes.Max.Z = planes.Min.Z/count, engine.CeilDiv(planes.Max.Z, count)
	return planes
}

// wholePlanes returns the Expand of a stage that makes all channels of a plane at once.
func wholePlanes(count int) func(volume.Box) volume.Box {
	return func(out volume.Box) volume.Box { return planesOf(voxelsOf(out, count), count) }
}
