package stats

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/formula"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

// Component is one Gaussian of a mixture, and the share of the voxels that it has.
type Component struct {
	Weight, Mean, Sigma float64
	_                   [0]func()
}

func (c Component) logDensity(x float64) float64 {
	z := (x - c.Mean) / c.Sigma
	return math.Log(c.Weight/c.Sigma) - z*z/2 - logRootTwoPi
}

// Mixture is a sum of Gaussians that was fitted to intensities.
type Mixture struct {
	// Components are in order of their means.
	Components []Component
	// Thresholds has, between each two neighbouring means, the intensity from which the
	// brighter component is the likelier one.
	Thresholds []float64
	// LogLikelihood is the mean log density of the voxels.
	LogLikelihood float64
	_             [0]func()
}

// String lists the components and thresholds on one line.
func (m Mixture) String() string {
	var parts []string
	for i, c := range m.Components {
		if i > 0 && i <= len(m.Thresholds) {
			parts = append(parts, fmt.Sprintf("threshold %.6g", m.Thresholds[i-1]))
		}
		parts = append(parts, fmt.Sprintf("%.3g%% at %.5g ± %.3g", 100*c.Weight, c.Mean, c.Sigma))
	}
	return strings.Join(parts, "; ")
}

const mostComponents = 16

func checkComponents(count, least int) error {
	if count < least || count > mostComponents {
		return engine.Invalidf("there can be %d to %d classes, not %d", least, mostComponents, count)
	}
	return nil
}

// FitMixture finds the 1 to 16 Gaussians that best explain the finite samples of src,
// by expectation-maximisation from two fixed starts. It reads src twice, for a
// histogram of 65536 bins between the least and greatest sample, so the fit takes no
// longer for a large volume; no Sigma comes out below that of one bin.
func FitMixture(ctx context.Context, device *compute.Device, src volume.Reader, components int) (mixture Mixture, err error) {
	if err := checkComponents(components, 1); err != nil {
		return mixture, err
	}
	err = (*engine.Device)(device).Do(ctx, func(job *engine.Job) error {
		in, err := engine.Source(src)
		if err == nil {
			mixture, err = fitStage(job, in, components)
		}
		return err
	})
	return mixture, err
}

func fitStage(job *engine.Job, in *engine.Stage, components int) (Mixture, error) {
	if err := cmp.Or(engine.RequireReal(in), job.Hold(in)); err != nil {
		return Mixture{}, err
	}
	summary, err := reduce.Summarize(job, in)
	if err != nil {
		return Mixture{}, err
	}
	if !(summary.Min < summary.Max && summary.Max-summary.Min < 1e150) {
		return Mixture{}, engine.Invalidf("a mixture cannot be fitted to samples from %v to %v", summary.Min, summary.Max)
	}
	low, high, bins := summary.Min, summary.Max, 1<<16
	if in.Info.Type.IsInteger() && high-low < float64(bins) {
		low, high, bins = low-0.5, high+0.5, int(high-low)+1
	}
	counts, err := reduce.Histogram(job, in, reduce.Edges(low, high, bins))
	if err != nil {
		return Mixture{}, err
	}
	return newIntensities(counts, low, (high-low)/float64(bins)).fit(job.Context(), components)
}

// Segment labels each voxel with its class in a Gaussian mixture of the whole
// volume's intensities (see [FitMixture]): a uint8 from 0 for the darkest class, which
// also takes NaN. The labels change at the mixture's thresholds, so a brighter voxel
// never has a lower one.
type Segment struct {
	// Classes is 2 to 16. The default is 2.
	Classes int
	_       [0]func()
}

// Definition implements compute.Op.
func (s Segment) Definition() engine.Definition { return engine.Define("segment", s.build) }

func (s Segment) build(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	classes := cmp.Or(s.Classes, 2)
	if err := cmp.Or(checkComponents(classes, 2), engine.RequireReal(in)); err != nil {
		return nil, err
	}
	var labels *engine.Stage // once the thresholds are known
	// Labelling compares in float32, so wider samples are first brought near 0.
	compared, scaling := in, reduce.Scaling{Scale: 1}
	if !reduce.FitsFloat32(in.Info.Type) {
		compared = scaling.Stage("segment", in)
	}
	stage := &engine.Stage{Name: "segment", Info: in.Info, Inputs: []*engine.Stage{compared}}
	stage.Info.Type = volume.Uint8
	stage.Prepare = func(job *engine.Job) error {
		mixture, err := fitStage(job, in, classes)
		if err != nil {
			return err
		}
		job.Note("segment: " + mixture.String())
		if compared != in {
			scaling = reduce.Scaling{Centre: mixture.Thresholds[0], Scale: 1 / mixture.Components[0].Sigma}
		}
		labels, err = labelStage(compared, mixture.Thresholds, scaling)
		return err
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error { return labels.Run(x, in, out) }
	return stage, nil
}

// labelStage counts the thresholds that each sample reaches. The samples have been scaled.
func labelStage(in *engine.Stage, thresholds []float64, scaling reduce.Scaling) (*engine.Stage, error) {
	scope := formula.Scope{Shape: in.Info.Shape, Volumes: map[string]*engine.Stage{"a": in}, Scalars: map[string]float64{}}
	var terms []string
	for i, threshold := range thresholds {
		name := fmt.Sprint("threshold", i)
		scope.Scalars[name], terms = roundedUp((threshold-scaling.Centre)*scaling.Scale), append(terms, "(a >= "+name+")")
	}
	bound, err := scope.Bind(strings.Join(terms, " + "))
	if err != nil {
		return nil, err
	}
	return bound.Map("segment", in.Info.Spacing), nil
}

// roundedUp returns the least float32 that is at least v.
func roundedUp(v float64) float64 {
	nearest := float32(v)
	if float64(nearest) < v {
		nearest = math.Nextafter32(nearest, float32(math.Inf(1)))
	}
	return float64(nearest)
}
