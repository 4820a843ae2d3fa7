package transforms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/fft"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// DriftOptions are settings for [MeasureDrift]. Nil means the defaults.
type DriftOptions struct {
	// Reference is the index of the frame that stays in place.
	Reference int
	// Sequential matches each frame with its neighbour towards the reference, and adds
	// up the offsets. That follows a sample which changes, but errors add up too.
	Sequential bool
	// Box, if set, is the part of each frame that is matched.
	Box volume.Box
	// MinScore is the score, up to 1, below which a match is an error. Zero means a
	// little above what noise scores: 15/√N for N voxels, but at most 0.5. A negative
	// value accepts every match.
	MinScore float64
	_        [0]func()
}

// Drift is how far one frame of a time series has moved.
type Drift struct {
	// Offset is how far the frame's contents are from the reference's, in voxels.
	Offset volume.Vec
	// Score says how well the frame matched, as [fft.Match] does.
	Score float64
	// Box is the part of the frame that was matched.
	Box volume.Box
	_   [0]func()
}

// Correction returns the shift that undoes the drift, for any channel of the frame.
func (d Drift) Correction() Shift { return Shift{By: negated(d.Offset)} }

// MeasureDrift finds the translation of each frame, to a fraction of a voxel, with
// [fft.PhaseCorrelate]. The frames are one channel of a time series, and have one
// shape. Two that are matched must be less than half their size apart.
//
// If the device's budget is too small for whole frames and no box is set, it matches
// as much of their middle as fits.
func MeasureDrift(ctx context.Context, device *compute.Device, frames []volume.Reader, options *DriftOptions) ([]Drift, error) {
	m := driftMeter{ctx: ctx, device: device, frames: frames, DriftOptions: *cmp.Or(options, &DriftOptions{})}
	return m.measure()
}

type driftMeter struct {
	DriftOptions
	ctx    context.Context
	device *compute.Device
	frames []volume.Reader
	region volume.Box
}

func (m *driftMeter) check() error {
	if m.Reference < 0 || m.Reference >= len(m.frames) {
		return engine.Invalidf("the reference is frame %d, and there are %d frames, counted from 0", m.Reference, len(m.frames))
	}
	if !(m.MinScore <= 1) {
		return engine.Invalidf("the least score, %g, is not a number up to 1", m.MinScore)
	}
	var shape volume.Shape
	for i, frame := range m.frames {
		info, err := engine.Describe(frame)
		if err != nil {
			return fmt.Errorf("frame %d: %w", i, err)
		}
		if shape = cmp.Or(shape, info.Shape); info.Shape != shape {
			return engine.Invalidf("frame %d has shape %v, and frame 0 has %v", i, info.Shape, shape)
		}
	}
	if m.region = cmp.Or(m.Box, shape.Box()); m.region.Empty() || !m.region.In(shape.Box()) {
		return engine.Invalidf("box %v is empty or not inside the frames, which are %v", m.region, shape)
	}
	return nil
}

func (m *driftMeter) measure() ([]Drift, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	drifts := make([]Drift, len(m.frames))
	for _, step := range []int{1, -1} {
		for i := m.Reference + step; i >= 0 && i < len(drifts); i += step {
			against := m.Reference
			if m.Sequential {
				against = i - step
			}
			match, err := m.match(against, i)
			if err != nil {
				return nil, fmt.Errorf("frame %d against frame %d: %w", i, against, err)
			}
			drifts[i] = Drift{Offset: Translation(drifts[against].Offset).Apply(match.Offset), Score: match.Score, Box: m.region}
		}
	}
	drifts[m.Reference] = Drift{Score: 1, Box: m.region}
	return drifts, nil
}

func (m *driftMeter) match(reference, moving int) (fft.Match, error) {
	for {
		match, err := m.matchRegion(reference, moving)
		if errors.Is(err, compute.ErrOutOfMemory) && m.Box == (volume.Box{}) && m.shrinkRegion() {
			continue
		}
		aboveNoise := min(15/math.Sqrt(float64(m.region.Shape().Len())), 0.5)
		if least := cmp.Or(m.MinScore, aboveNoise); err == nil && !(match.Score >= least) {
			err = fmt.Errorf("they do not match: the score is %.2g, and the least allowed is %.2g", match.Score, least)
		}
		return match, err
	}
}

func (m *driftMeter) matchRegion(reference, moving int) (_ fft.Match, err error) {
	pair := [2]volume.Reader{m.frames[reference], m.frames[moving]}
	for i, frame := range pair {
		if m.region == frame.Info().Shape.Box() {
			break
		}
		if pair[i], err = engine.Lazy((*engine.Device)(m.device), frame, Crop{Box: m.region}); err != nil {
			return fft.Match{}, err
		}
	}
	return fft.PhaseCorrelate(m.ctx, m.device, pair[0], pair[1], nil)
}

// shrinkRegion takes a quarter off the longest axis, unless too little would be left.
func (m *driftMeter) shrinkRegion() bool {
	const leastLength = 64
	lo, hi, longest := engine.Axes(m.region.Min), engine.Axes(m.region.Max), engine.X
	for axis := range lo {
		if hi[axis]-lo[axis] > hi[longest]-lo[longest] {
			longest = axis
		}
	}
	length := hi[longest] - lo[longest]
	if length <= leastLength {
		return false
	}
	lo[longest], hi[longest] = lo[longest]+length/8, hi[longest]-length/8
	m.region = engine.BoxOf(lo, hi)
	return true
}
