package chunk

import (
	"fmt"
	"math"
	"slices"

	"github.com/voxcl/voxcl/volume"
)

// Normalize checks the metadata given to a writer, and returns a copy that has
// at least one frame and channel.
func Normalize(meta volume.Metadata) (volume.Metadata, error) {
	if err := meta.Validate(); err != nil {
		return meta, err
	}
	if meta.Frames < 0 || meta.Channels < 0 {
		return meta, fmt.Errorf("%w: %d frames and %d channels", volume.ErrInvalid, meta.Frames, meta.Channels)
	}
	meta.Frames, meta.Channels = max(meta.Frames, 1), max(meta.Channels, 1)
	meta.ChannelNames = slices.Clone(meta.ChannelNames)
	switch {
	case float64(meta.Frames)*float64(meta.Channels)*float64(meta.Bytes()) > 1<<60:
		return meta, fmt.Errorf("%w: %d frames and %d channels of %v are too large", volume.ErrInvalid, meta.Frames, meta.Channels, meta.Shape)
	case !(meta.FrameInterval >= 0) || math.IsInf(meta.FrameInterval, 0):
		return meta, fmt.Errorf("%w: frame interval %v is negative or not finite", volume.ErrInvalid, meta.FrameInterval)
	case len(meta.ChannelNames) != 0 && len(meta.ChannelNames) != meta.Channels:
		return meta, fmt.Errorf("%w: %d names for %d channels", volume.ErrInvalid, len(meta.ChannelNames), meta.Channels)
	}
	meta.ChannelNames = Names(meta.ChannelNames, meta.Channels)
	return meta, nil
}

// Names returns names if there is one for each channel and not all are empty.
func Names(names []string, channels int) []string {
	if len(names) != channels || !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		return nil
	}
	return names
}

// CheckVolume returns an error unless the hyperstack has that frame and channel.
func CheckVolume(meta volume.Metadata, frame, channel int) error {
	if frame < 0 || frame >= meta.Frames || channel < 0 || channel >= meta.Channels {
		return fmt.Errorf("%w: no frame %d, channel %d in %d frames of %d channels, counted from 0",
			volume.ErrInvalid, frame, channel, meta.Frames, meta.Channels)
	}
	return nil
}
