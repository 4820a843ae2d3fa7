package measure

import (
	"cmp"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/enum"
	"github.com/voxcl/voxcl/volume"
)

// Statistic is what a projection makes of each line.
type Statistic uint8

// The statistics.
const (
	Max Statistic = iota + 1
	Min
	Mean
	Sum
)

// String returns the name in lower case.
func (s Statistic) String() string {
	return enum.Names[Statistic]{"max", "min", "mean", "sum"}.Of(s)
}

// Project reduces each line along an axis to one voxel, as NumPy does with keepdims. The zero
// Project is the maximum intensity projection along Z. A NaN makes NaN of its line.
//
// Max and Min keep the sample type. Mean and Sum give float32, but add in float64, and a
// wider destination receives that accuracy. Integers of up to 32 bits that are summed into
// integers are exact.
type Project struct {
	// Statistic is [Max] by default.
	Statistic Statistic
	// Axis is the direction of the lines, Z by default.
	Axis volume.Axis
	_    [0]func()
}

// Definition implements compute.Op.
func (p Project) Definition() engine.Definition { return engine.Define("project", p.build) }

func (p Project) build(_ *engine.Device, in *engine.Stage) (*engine.Stage, error) {
	if p.Statistic > Sum {
		return nil, engine.Invalidf("unknown statistic %v", p.Statistic)
	}
	axis, err := engine.AxisIndex(cmp.Or(p.Axis, volume.Z))
	if err = cmp.Or(err, engine.RequireReal(in)); err != nil {
		return nil, err
	}
	length := engine.Axes(in.Info.Shape)[axis]
	l := lines{axis: axis, fold: [...]fold{Max: greatest, Min: least, Mean: wideSum, Sum: wideSum}[cmp.Or(p.Statistic, Max)], piece: length, divisor: 1}
	if p.Statistic == Mean {
		l.divisor = float64(length)
	}
	stage := l.stage("project", in, in.Info.Type)
	// The one voxel left stands for the whole line.
	*[...]*float64{&stage.Info.Spacing.Z, &stage.Info.Spacing.Y, &stage.Info.Spacing.X}[axis] *= float64(length)
	if l.fold == wideSum {
		stage.Info.Type, stage.Converts, stage.Run = volume.Float32, true, l.sumAsAnyType
		stage.Scratch = func(_ []volume.Box, out volume.Box) []int64 { return []int64{engine.SizeOf(out, volume.Float64)} }
	}
	return stage, nil
}

// sumAsAnyType goes through the type that loses the least.
func (l lines) sumAsAnyType(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
	through := out.Type
	switch {
	case out.Type.IsInteger() && in[0].Type.IsInteger() && in[0].Type.Size() < 8 && l.divisor == 1:
		l.fold, through = integerSum, exactType(in[0].Type)
	case x.Go || out.Type.IsInteger() && x.Doubles:
		through = volume.Float64
	case out.Type.IsInteger():
		through = volume.Float32
	}
	if through == out.Type {
		return l.run(x, in[0], nil, out)
	}
	sums, err := x.NewTile(out.Box, through)
	if err == nil {
		err = l.run(x, in[0], nil, sums)
	}
	if err != nil {
		return err
	}
	return x.ConvertTile(out, sums)
}
