package zarr

import (
	"context"
	"errors"
	"strings"

	"github.com/voxcl/voxcl/internal/chunk"
	"github.com/voxcl/voxcl/volume"
)

// roles names the five dimensions of a hyperstack, in the order of a place.
const roles = "tczyx"

// A place has a number for each role.
type place [len(roles)]int

func (p place) volume() volume.Shape { return volume.Shape{Z: p[2], Y: p[3], X: p[4]} }

// A level is an array seen as a hyperstack.
type level struct {
	*array
	// dimensions has the role of each of the array's dimensions.
	dimensions string
	// sizes and chunkSizes are 1 for roles that the array lacks.
	sizes, chunkSizes place
	strides           place // in samples, within a decoded chunk
	cache             chunk.Cache[place]
	indexes           chunk.Cache[string]
}

func newLevel(a *array, dimensions string) *level {
	ones := place{1, 1, 1, 1, 1}
	l := &level{array: a, dimensions: dimensions, sizes: ones, chunkSizes: ones}
	stride := int(product(a.chunks))
	for _, i := range a.order {
		role := strings.IndexByte(roles, dimensions[i])
		stride /= a.chunks[i]
		l.sizes[role], l.chunkSizes[role], l.strides[role] = a.shape[i], a.chunks[i], stride
	}
	return l
}

func (l *level) grid() chunk.Grid { return chunk.Grid(l.chunkSizes.volume()) }

func (l *level) chunkBytes() int { return int(product(l.chunks)) * l.sample.read.Size() }

// position returns a chunk's index in the array's own dimensions.
func (l *level) position(cell place) []int {
	position := make([]int, len(l.dimensions))
	for i := range position {
		position[i] = cell[strings.IndexByte(roles, l.dimensions[i])]
	}
	return position
}

var errAbsent = errors.New("the chunk is absent")

// decode reads a chunk into the memory that room gives.
func (l *level) decode(cell place, room func(size int) []byte) ([]byte, error) {
	stored, err := l.locate(l.position(cell), &l.indexes)
	if err != nil {
		return nil, err
	}
	if stored.object == nil {
		return nil, errAbsent
	}
	defer stored.Close()
	storedBytes := int(product(l.chunks)) * l.sample.size
	if err := l.check(stored, storedBytes); err != nil {
		return nil, err
	}
	samples := room(l.chunkBytes())
	if err := l.encoding.read(samples[:storedBytes], stored); err != nil {
		return nil, err
	}
	l.sample.restore(samples, l.bigEndian)
	return samples, nil
}

// read fills dst from one frame and channel.
func (l *level) read(ctx context.Context, frame, channel int, dst chunk.View) error {
	frames, channels := l.chunkSizes[0], l.chunkSizes[1]
	origin := (frame%frames*l.strides[0] + channel%channels*l.strides[1]) * dst.Size
	return l.grid().Each(ctx, dst.Box, func(at volume.Point) error {
		box, cell := l.grid().Box(at), place{frame / frames, channel / channels, at.Z, at.Y, at.X}
		var samples []byte
		var err error
		if frames*channels == 1 && box.Intersect(l.sizes.volume().Box()).In(dst.Box) {
			buffer := chunk.NewBuffer()
			defer buffer.Release()
			samples, err = l.decode(cell, buffer.Bytes)
		} else { // other boxes will want the rest
			samples, err = l.cache.Get(cell, l.chunkBytes(), func() ([]byte, error) {
				return l.decode(cell, func(size int) []byte { return make([]byte, size) })
			})
		}
		switch {
		case errors.Is(err, errAbsent):
			l.fillIn(dst, box)
		case err != nil:
			return err
		default:
			l.copyOut(dst, box, samples[origin:])
		}
		return nil
	})
}

func (l *level) fillIn(dst chunk.View, box volume.Box) {
	chunk.Runs(dst, chunk.View{Box: box, Size: dst.Size}, func(at, _, length int) {
		run := dst.Data[at : at+length]
		for done := copy(run, l.fill); done < length; {
			done += copy(run[done:], run[:done])
		}
	})
}

// copyOut copies from a chunk, which covers box and may have its axes in any order.
func (l *level) copyOut(dst chunk.View, box volume.Box, samples []byte) {
	part, size := box.Intersect(dst.Box), dst.Size
	stepZ, stepY, stepX := l.strides[2]*size, l.strides[3]*size, l.strides[4]*size
	for p := part.Min; p.Z < part.Max.Z; p.Z++ {
		for p.Y = part.Min.Y; p.Y < part.Max.Y; p.Y++ {
			within := p.Sub(box.Min)
			row, from := dst.Data[dst.Offset(p):][:part.Shape().X*size], samples[within.Z*stepZ+within.Y*stepY+within.X*stepX:]
			if stepX == size {
				copy(row, from)
			} else {
				chunk.Gather(row, from, l.strides[4], size)
			}
		}
	}
}
