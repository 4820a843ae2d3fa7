package pipeline

import (
	"context"
	"slices"

	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/volume"
)

// joinParts merges the parts of channels that the last step computes together, where
// the same boxes of them all are wanted.
func joinParts(parts []*part, joint *step.Joint) (joined []*part) {
	if joint == nil {
		return parts
	}
	for n := joint.Channels; len(parts) > 0; {
		first, count := parts[0], 1
		for count < min(n, len(parts)) && parts[count].frame == first.frame &&
			parts[count].channel == first.channel+count && slices.Equal(parts[count].boxes, first.boxes) {
			count++
		}
		if first.channel%n != 0 || count < n {
			joined, parts = append(joined, first), parts[1:]
			continue
		}
		all := &part{frame: first.frame, channel: first.channel, joint: n, sharers: first.sharers}
		for _, box := range first.boxes {
			box.Min.Z, box.Max.Z = box.Min.Z*n, box.Max.Z*n
			all.boxes = append(all.boxes, box)
		}
		joined, parts = append(joined, all), parts[n:]
	}
	return joined
}

// destination returns where a part is written.
func (w *work) destination(p *part) (_ volume.Writer, err error) {
	if p.joint == 0 {
		return w.out.Volume(p.frame, p.channel)
	}
	channels := make(interleaved, p.joint)
	for c := 0; c < len(channels) && err == nil; c++ {
		channels[c], err = w.out.Volume(p.frame, p.channel+c)
	}
	return channels, err
}

// interleaved is a Writer that deals its planes out to channels.
type interleaved []volume.Writer

func (channels interleaved) Info() volume.Info {
	info := channels[0].Info()
	info.Shape.Z *= len(channels)
	return info
}

func (channels interleaved) WriteBox(ctx context.Context, box volume.Box, src []byte) error {
	z := box.Min.Z
	for samples := range slices.Chunk(src, len(src)/box.Shape().Z) {
		plane := box
		plane.Min.Z, plane.Max.Z = z/len(channels), z/len(channels)+1
		if err := channels[z%len(channels)].WriteBox(ctx, plane, samples); err != nil {
			return err
		}
		z++
	}
	return nil
}
