package step

import (
	"fmt"
	"slices"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/volume"
)

// Call is a step with its settings. It keeps the operations that it has built, so
// it serves one batch. It is safe for concurrent use.
type Call struct {
	step     Step
	settings []Setting
	memo     memo
}

// NewCall checks settings as far as it can without an image.
func NewCall(s Step, where string, settings []Setting) (*Call, error) {
	if err := Check(where, s.Params(), settings); err != nil {
		return nil, err
	}
	if s.Define == nil {
		if err := refusePerChannel(settings); err != nil {
			return nil, err
		}
	}
	return &Call{step: s, settings: slices.Clone(settings)}, nil
}

// Apply returns the step's result on a stack, without computing it. Every channel
// has been checked.
func (c *Call) Apply(env Env, stack Stack) (Stack, error) {
	stack.Joint = nil
	result := stack
	if c.step.Define != nil {
		result.Volume = func(frame, channel int) (volume.Reader, error) { return c.volume(env, stack, frame, channel) }
	} else {
		p := new(Params)
		build := c.step.DefineStack(p)
		err := p.fill(&place{env: env, stack: volume.Metadata{Info: stack.Info, Frames: 1, Channels: 1}}, c.settings)
		if err != nil {
			return Stack{}, err
		}
		c.noteIdleFill(env, p)
		if result, err = build(&Input{Env: env, Info: stack.Info, memo: &c.memo}, stack); err != nil {
			return Stack{}, fmt.Errorf("%s: %w", c.step.Name, err)
		}
	}
	if len(result.ChannelNames) != result.Channels {
		result.ChannelNames = nil
	}
	for channel := range result.Channels {
		first, err := result.Volume(0, channel)
		if err != nil {
			return Stack{}, err
		}
		info := first.Info()
		if channel > 0 && (info.Shape != result.Shape || info.Spacing != result.Spacing) {
			return Stack{}, Invalidf("%s: channel 0 would be %v with voxels of %v µm, and channel %d %v with %v: a file holds one size",
				c.step.Name, result.Shape, result.Spacing, channel, info.Shape, info.Spacing)
		}
		if channel > 0 && info.Type != result.Type {
			return Stack{}, Invalidf("%s: channel 0 would be %v, and channel %d %v: a file holds one type", c.step.Name, result.Type, channel, info.Type)
		}
		result.Info = info
	}
	return result, nil
}

// noteIdleFill tells of a fill that was given to no effect.
func (c *Call) noteIdleFill(env Env, p *Params) {
	if p.edge != nil && *p.edge != volume.Constant && p.Given("fill") {
		env.Note(fmt.Sprintf("%s: --fill has no effect, as the edge is %v; --edge constant uses it", c.step.Name, *p.edge))
	}
}

// built is an operation, and what was noted while it was made.
type built struct {
	op              compute.Op
	notes, warnings []string
}

func (c *Call) volume(env Env, stack Stack, frame, channel int) (volume.Reader, error) {
	src, err := stack.Volume(frame, channel)
	if err != nil {
		return nil, err
	}
	p, at := new(Params), &place{env: env, stack: stack.Metadata, frame: frame, channel: channel}
	build := c.step.Define(p)
	if err := p.fill(at, c.settings); err != nil {
		return nil, err
	}
	in := &Input{Env: env, Info: src.Info(), memo: &c.memo}
	fmt.Fprintf(&at.identity, "%v %v %p", p.given, in.Info, env.Device)
	result, err := remember(&c.memo, at.identity.String(), func() (b built, err error) {
		in.Planning, in.Note = false, func(text string) { b.notes = append(b.notes, text) }
		in.Warn = func(text string) { b.warnings = append(b.warnings, text) }
		c.noteIdleFill(in.Env, p)
		b.op, err = build(in)
		return b, err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.step.Name, err)
	}
	for _, text := range result.notes {
		env.Note(text)
	}
	for _, text := range result.warnings {
		env.Warn(text)
	}
	return in.Apply(src, result.op)
}
