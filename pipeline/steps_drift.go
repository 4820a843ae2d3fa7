package pipeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/transforms"
	"github.com/voxcl/voxcl/volume"
)

const driftHelp = `The drift is measured in one channel, by phase correlation, and taken out of all.
Frames that are matched must be less than half their size apart. One that
matches no better than noise does is an error.
` + orderHelp

func driftStep(p *step.Params) step.BuildStack {
	channelName := p.Text("channel", "0", "the channel to measure, by its name or its index from 0")
	reference := p.Int("reference", "0", "the frame that stays in place, from 0")
	sequential := p.Bool("sequential", "match each frame with its neighbour, for a sample that changes")
	minScore := p.Float("min-score", "", "refuse a match that scores less, up to 1 (default: just above noise)")
	r := declareResampling(p, volume.Constant)
	return func(in *step.Input, stack step.Stack) (step.Stack, error) {
		channel, err := step.FindChannel(stack.Metadata, *channelName)
		switch {
		case err != nil:
			return stack, err
		case stack.Frames < 2:
			return stack, step.Invalidf("it needs a time series, and the image has one frame; if its planes are time points, pass --axes T")
		case *reference < 0 || *reference >= stack.Frames:
			return stack, step.Invalidf("--reference is %d, and the frames are 0 to %d", *reference, stack.Frames-1)
		case *minScore > 1:
			return stack, step.Invalidf("--min-score is %g, and no score is above 1", *minScore)
		}
		options := transforms.DriftOptions{Reference: *reference, Sequential: *sequential}
		if p.Given("min-score") {
			options.MinScore = cmp.Or(*minScore, -1)
		}
		drifts := make([]transforms.Drift, stack.Frames)
		if !in.Planning {
			if drifts, err = measureDrift(in, stack, channel, options); err != nil {
				return stack, err
			}
		}
		aligned, how, edge, fill := stack, r.interpolation(), *r.edge, *r.fill
		aligned.Volume = func(frame, channel int) (volume.Reader, error) {
			src, err := stack.Volume(frame, channel)
			if err != nil {
				return nil, err
			}
			shift := drifts[frame].Correction()
			shift.Interpolation, shift.Edge, shift.Fill = how, edge, fill
			return in.Apply(src, shift)
		}
		return aligned, nil
	}
}

func measureDrift(in *step.Input, stack step.Stack, channel int, options transforms.DriftOptions) (_ []transforms.Drift, err error) {
	frames := make([]volume.Reader, stack.Frames)
	for frame := range frames {
		if frames[frame], err = stack.Volume(frame, channel); err != nil {
			return nil, err
		}
	}
	drifts, err := transforms.MeasureDrift(in.Context, in.Device, frames, &options)
	if err != nil {
		return nil, err
	}
	var furthest [3]float64
	for _, drift := range drifts {
		for axis, offset := range engine.VecAxes(drift.Offset) {
			furthest[axis] = max(furthest[axis], math.Abs(offset))
		}
	}
	worst := slices.MinFunc(drifts, func(a, b transforms.Drift) int { return cmp.Compare(a.Score, b.Score) })
	in.Notef("the drift reaches %.2f,%.2f,%.2f voxels along z,y,x; the lowest score of a match is %.2g",
		furthest[engine.Z], furthest[engine.Y], furthest[engine.X], worst.Score)
	if box := drifts[options.Reference].Box; box != stack.Shape.Box() {
		in.Notef("whole frames do not fit in memory, so the drift was measured in %v", box)
	}
	return drifts, nil
}
