// Package reduce turns stages and tiles into a few numbers, on the device and with
// the accuracy of float64.
//
// The functions that take a job read a whole stage, tile by tile: they serve
// [engine.Stage.Prepare]. Call [engine.Job.Hold] first if the stage is needed again.
// Those that take an Exec work on one tile, inside [engine.Stage.Run], wait for
// the device, and need no declared scratch.
package reduce

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Summary describes the finite samples of a volume, and counts the others.
type Summary struct {
	// Count is the number of finite samples. Without any, Min is +Inf and Max is -Inf.
	Count         int64
	Sum, Min, Max float64
	// NonFinite counts NaNs and infinities, and First is the earliest in memory order.
	NonFinite int64
	First     volume.Point
}

// Mean is NaN if no sample is finite.
func (s Summary) Mean() float64 { return s.Sum / float64(s.Count) }

// Refusal returns an invalid-argument error unless every sample is finite.
func (s Summary) Refusal() error {
	switch s.NonFinite {
	case 0:
		return nil
	case 1:
		return engine.NotFiniteError(fmt.Sprintf("1 voxel is NaN or infinite, at (z,y,x) = %v", s.First))
	}
	return engine.NotFiniteError(fmt.Sprintf("%d voxels are NaN or infinite, the first at (z,y,x) = %v", s.NonFinite, s.First))
}

// total is the sum of all samples, or NaN if one was not finite.
func (s Summary) total() float64 {
	if s.NonFinite > 0 {
		return math.NaN()
	}
	return s.Sum
}

func merge(parts []Summary) Summary {
	all := Summary{Min: math.Inf(1), Max: math.Inf(-1)}
	for _, part := range parts {
		if part.NonFinite > 0 && (all.NonFinite == 0 || comparePoints(part.First, all.First) < 0) {
			all.First = part.First
		}
		all.Count, all.NonFinite = all.Count+part.Count, all.NonFinite+part.NonFinite
		all.Sum, all.Min, all.Max = all.Sum+part.Sum, min(all.Min, part.Min), max(all.Max, part.Max)
	}
	return all
}

func comparePoints(p, q volume.Point) int {
	a, b := engine.Axes(p), engine.Axes(q)
	return slices.Compare(a[:], b[:])
}

// Summarize reads a stage once. Of complex samples it describes the real parts, and
// counts those with either part not finite.
func Summarize(job *engine.Job, in *engine.Stage) (Summary, error) {
	return terms{}.overStages(job, in)
}

// RequireFinite refuses a stage with NaN or infinite samples, and names their count
// and the first. It does not read a stage of integers. A caller that also wants the
// sum or the range uses [Summarize] and [Summary.Refusal].
func RequireFinite(job *engine.Job, in *engine.Stage) error {
	if in.Info.Type.IsInteger() {
		return nil
	}
	summary, err := Summarize(job, in)
	if err != nil {
		return err
	}
	return summary.Refusal()
}

// Products sums (a-centreA)·(b-centreB) over the voxels where both are finite. The
// stages are real and of one shape, and may be the same. Min and Max are not set.
func Products(job *engine.Job, a, b *engine.Stage, centreA, centreB float64) (Summary, error) {
	return terms{centres: [2]float64{centreA, centreB}}.overStages(job, a, b)
}

// SquaredDifferences is like [Products] for (a-b)², and also sets Max.
func SquaredDifferences(job *engine.Job, a, b *engine.Stage) (Summary, error) {
	return terms{differences: true}.overStages(job, a, b)
}

// SummarizeTile is [Summarize] for one tile.
func SummarizeTile(x *engine.Exec, tile engine.Tile) (Summary, error) {
	return terms{}.overTiles(x, []engine.Tile{tile})
}

// SumTile adds up a real tile. The sum is NaN if a sample is not finite.
func SumTile(x *engine.Exec, tile engine.Tile) (float64, error) {
	summary, err := SummarizeTile(x, tile)
	return summary.total(), err
}

// DotTiles is [SumTile] for the products of two real tiles of one size.
func DotTiles(x *engine.Exec, a, b engine.Tile) (float64, error) {
	summary, err := terms{}.overTiles(x, []engine.Tile{a, b})
	return summary.total(), err
}

func (t terms) overStages(job *engine.Job, inputs ...*engine.Stage) (Summary, error) {
	type part struct {
		at volume.Point
		Summary
	}
	var mu sync.Mutex
	var parts []part
	scan := &engine.Stage{Name: "measure", Info: inputs[0].Info, Inputs: inputs}
	scan.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		summary, err := t.overTiles(x, in)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			parts = append(parts, part{out.Box.Min, summary})
		}
		return err
	}
	if err := job.Scan(scan); err != nil {
		return Summary{}, err
	}
	// A fixed order makes the rounding the same in every run.
	slices.SortFunc(parts, func(p, q part) int { return comparePoints(p.at, q.at) })
	summaries := make([]Summary, len(parts))
	for i, p := range parts {
		summaries[i] = p.Summary
	}
	return merge(summaries), nil
}
