package step

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// place is the volume for which values are worked out.
type place struct {
	env            Env
	stack          volume.Metadata
	frame, channel int
	// identity grows to tell apart all that a [Build] can see.
	identity strings.Builder
}

// Fill sets the parameters of a command that is not a step, for images like info.
// They cannot differ between channels.
func (p *Params) Fill(env Env, info volume.Info, settings []Setting) error {
	if err := refusePerChannel(settings); err != nil {
		return err
	}
	return p.fill(&place{env: env, stack: volume.Metadata{Info: info, Frames: 1, Channels: 1}}, settings)
}

func refusePerChannel(settings []Setting) error {
	for _, s := range settings {
		if s.Channel != "" {
			return Invalidf("%s: it takes one value, not one for each channel", s.Where)
		}
	}
	return nil
}

func (p *Params) fill(at *place, settings []Setting) error {
	for _, param := range p.List {
		s, given, err := at.choose(param.Name, settings)
		switch {
		case err != nil:
			return err
		case given:
			p.given = append(p.given, param.Name)
		case param.Default == "":
			continue
		default:
			s = Setting{Text: param.Default, Where: "the default of " + param.Name}
		}
		fmt.Fprintf(&at.identity, "%s=%q ", param.Name, s.Text)
		store, err := param.parse(s.Text)
		if err == nil {
			err = store(at)
		}
		if errors.Is(err, volume.ErrBadFile) {
			return fmt.Errorf("%s: %w", s.Where, err)
		} else if err != nil {
			return Invalidf("%s: %w", s.Where, err)
		}
	}
	return nil
}

// choose returns a parameter's setting for the channel at hand.
func (at *place) choose(name string, settings []Setting) (chosen Setting, given bool, err error) {
	where := ""
	for _, s := range settings {
		if s.Name != name {
			continue
		}
		where = s.Where
		if s.Channel == "" {
			if !given {
				chosen, given = s, true
			}
			continue
		}
		channel, err := FindChannel(at.stack, s.Channel)
		if err != nil {
			return s, false, Invalidf("%s: %w", s.Where, err)
		}
		if channel != at.channel {
			continue
		}
		if chosen.Channel != "" {
			return s, false, Invalidf("%s: channel %d has two values", s.Where, channel)
		}
		chosen, given = s, true
	}
	if where != "" && !given {
		return chosen, false, Invalidf("%s: the image has %d channels, and there is no value for channel %d, counted from 0", where, at.stack.Channels, at.channel)
	}
	return chosen, given, nil
}

// FindChannel returns the channel with the given index from 0, or else name.
func FindChannel(meta volume.Metadata, text string) (int, error) {
	if index, err := strconv.Atoi(text); err == nil && index >= 0 && index < meta.Channels {
		return index, nil
	}
	index := Find(text, meta.ChannelNames)
	if index >= 0 && Find(text, meta.ChannelNames[index+1:]) >= 0 {
		return 0, Invalidf("several channels are named %q: give an index from 0", text)
	} else if index >= 0 {
		return index, nil
	}
	names := ""
	if meta.ChannelNames != nil {
		names = fmt.Sprintf(" and named %q", meta.ChannelNames)
	}
	return 0, Invalidf("there is no channel %q: the image has %d, counted from 0%s", text, meta.Channels, names)
}

// image returns the volume of another file that goes with the one at hand.
func (at *place) image(path string) (volume.Reader, error) {
	other, err := at.env.Open(path)
	if err != nil {
		return nil, err
	}
	if other.Frames != 1 && other.Frames != at.stack.Frames || other.Channels != 1 && other.Channels != at.stack.Channels {
		return nil, engine.Invalidf("%s has %d frames of %d channels, and the image %d of %d: each count must be the same, or 1",
			path, other.Frames, other.Channels, at.stack.Frames, at.stack.Channels)
	}
	frame, channel := at.frame%other.Frames, at.channel%other.Channels
	if named := at.channelByName(other.ChannelNames); named >= 0 && named != channel {
		channel = named
		at.env.Note(fmt.Sprintf("%s has its channels in another order, so they were matched by name", path))
	}
	fmt.Fprintf(&at.identity, "[%d,%d] ", frame, channel)
	return other.Volume(frame, channel)
}

// channelByName finds the channel at hand among names, if those are the image's own
// in any order, and all differ. Otherwise it gives -1.
func (at *place) channelByName(names []string) int {
	own := at.stack.ChannelNames
	if len(names) == 0 || len(names) != len(own) {
		return -1
	}
	for channel, name := range own {
		if Find(name, names) < 0 || Find(name, own) != channel {
			return -1
		}
	}
	return Find(own[at.channel], names)
}
