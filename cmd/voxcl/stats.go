package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"text/tabwriter"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/denoise"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/measure"
	"github.com/voxcl/voxcl/volume"
)

// figure is a measured number. JSON has no NaN or infinity, so those are null.
type figure float64

func (f figure) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

func (f figure) String() string {
	if math.IsNaN(float64(f)) {
		return "-"
	}
	return fmt.Sprintf("%.7g", float64(f))
}

// volumeStats describes the finite samples of one frame of one channel.
type volumeStats struct {
	Frame     int    `json:"frame"`
	Channel   int    `json:"channel"`
	Min       figure `json:"min"`
	Max       figure `json:"max"`
	Mean      figure `json:"mean"`
	Deviation figure `json:"std"`
	Low       figure `json:"percentile_1"`
	Median    figure `json:"median"`
	High      figure `json:"percentile_99"`
	Noise     figure `json:"noise"`
	NonFinite int64  `json:"non_finite"`
}

func (a *app) measureStack(ctx context.Context, in *stackfile.Input) ([]volumeStats, error) {
	device, err := a.openDevice(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]volumeStats, in.Frames*in.Channels)
	for i := range all {
		s := &all[i]
		s.Frame, s.Channel = i/in.Channels, i%in.Channels
		err := withVolume(ctx, device, in, s.Frame, s.Channel, func(src volume.Reader) error { return s.measure(ctx, device, src) })
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *volumeStats) measure(ctx context.Context, device *compute.Device, src volume.Reader) error {
	summary, err := measure.Summarize(ctx, device, src)
	if err != nil {
		return err
	}
	variance, err := measure.Variance(ctx, device, src)
	if err != nil {
		return err
	}
	percentiles, err := measure.Percentiles(ctx, device, src, 1, 50, 99)
	if err != nil {
		return err
	}
	noise := math.NaN()
	if shape := src.Info().Shape; max(shape.Z, shape.Y, shape.X) >= 3 && summary.Count > 0 {
		noise, err = denoise.EstimateNoise(ctx, device, src)
	}
	s.Min, s.Max, s.Mean, s.NonFinite = figure(summary.Min), figure(summary.Max), figure(summary.Mean), summary.NonFinite
	s.Low, s.Median, s.High = figure(percentiles[0]), figure(percentiles[1]), figure(percentiles[2])
	s.Deviation, s.Noise = figure(math.Sqrt(variance)), figure(noise)
	return err
}

// withVolume calls work with one volume of a stack, which it will read several times. A small one
// is read into the device first.
func withVolume(ctx context.Context, device *compute.Device, in *stackfile.Input, frame, channel int, work func(volume.Reader) error) error {
	src, err := in.Volume(frame, channel)
	if err != nil {
		return err
	}
	inner := (*engine.Device)(device)
	if src.Info().Bytes() > inner.Usage().Budget/8 {
		return work(src)
	}
	array, err := inner.NewArray(ctx, src.Info())
	if err != nil {
		return err
	}
	defer array.Close()
	if err := device.RunTo(ctx, array, src, compute.Chain(), nil); err != nil {
		return err
	}
	return work(array)
}

func (a *app) printStats(all []volumeStats) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nframe\tchannel\tmin\t1%\tmedian\t99%\tmax\tmean\tstd\tnoise\tnot finite")
	for _, s := range all {
		fmt.Fprintf(table, "%d\t%d\t%v\t%v\t%v\t%v\t%v\t%v\t%v\t%v\t%d\n",
			s.Frame, s.Channel, s.Min, s.Low, s.Median, s.High, s.Max, s.Mean, s.Deviation, s.Noise, s.NonFinite)
	}
	return table.Flush()
}
