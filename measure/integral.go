package measure

import (
	"context"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// Integral makes the integral image: each voxel becomes the sum of the box from the origin
// up to and including it. Unsigned integers give uint64 and signed ones int64, which are exact
// and wrap on overflow. Floats give float64.
type Integral struct {
	_ [0]func()
}

// Definition implements compute.Op.
func (Integral) Definition() engine.Definition { return engine.Define("integral", buildIntegral) }

func buildIntegral(d *engine.Device, stage *engine.Stage) (*engine.Stage, error) {
	if err := engine.RequireReal(stage); err != nil {
		return nil, err
	}
	sum, partial, final := wideSum, wideType(d.Traits()), volume.Float64
	if t := stage.Info.Type; t.IsInteger() {
		sum, partial, final = integerSum, exactType(t), exactType(t)
	}
	pieces := integralPieces(stage.Info.Shape, min(d.Usage().Budget/64, 1<<27))
	for _, axis := range []int{engine.X, engine.Y, engine.Z} {
		if axis == engine.Z || engine.Axes(stage.Info.Shape)[axis] > 1 {
			stage = runningSums(stage, lines{axis: axis, fold: sum, piece: pieces[axis], divisor: 1}, partial)
		}
	}
	stage.Info.Type = final
	return stage, nil
}

// integralPieces cuts a shape, along z first, into pieces of at most so many voxels. Short
// pieces are avoided, since each one's sum is kept in host memory.
func integralPieces(shape volume.Shape, voxels int64) [3]int {
	const shortest = 16
	pieces := engine.Axes(shape)
	for axis, n := range pieces {
		others := int64(engine.ShapeOf(pieces).Len() / n)
		pieces[axis] = int(min(int64(n), max(voxels/others, shortest)))
	}
	return pieces
}

// runningSums returns the running sums along l's axis, as type t. A tile would depend on all
// that comes before it, so a first pass records the sum up to the end of each piece, and a
// tile starts from the nearest of those.
func runningSums(in *engine.Stage, l lines, t volume.Type) *engine.Stage {
	running := l
	running.running = true
	piece := func(box volume.Box) int { return engine.Axes(box.Min)[l.axis] / l.piece }
	stage := &engine.Stage{Name: "integral", Info: in.Info, Inputs: []*engine.Stage{in}}
	stage.Info.Type = t
	stage.Need = func(out volume.Box, input int) volume.Box {
		if input == 0 {
			return engine.Along(out, l.axis, piece(out)*l.piece, engine.Axes(out.Max)[l.axis])
		}
		before := max(piece(out)-1, 0)
		return engine.Along(out, l.axis, before, before+1)
	}
	stage.Run = func(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
		if piece(out.Box) == 0 {
			return running.run(x, in[0], nil, out)
		}
		return running.run(x, in[0], in[1].Buffer, out)
	}
	if l.piece < engine.Axes(in.Info.Shape)[l.axis] {
		stage.Inputs = append(stage.Inputs, recordCarries(stage, l.stage("integral", in, t), l))
	}
	return stage
}

// recordCarries makes stage prepare the running sums of pieceSums, and returns their source.
func recordCarries(stage, pieceSums *engine.Stage, l lines) *engine.Stage {
	carries := &recorded{info: pieceSums.Info}
	stage.Prepare = func(job *engine.Job) error {
		if err := carries.record(job, pieceSums); err != nil {
			return err
		}
		sums, err := engine.Source(&recorded{carries.info, carries.words})
		if err != nil {
			return err
		}
		l.piece = engine.Axes(sums.Info.Shape)[l.axis]
		return carries.record(job, runningSums(sums, l, sums.Info.Type))
	}
	source, _ := engine.Source(carries) // its Info is that of a valid stage
	return source
}

// recorded is a host volume of any 8-byte type, which is allocated when it is filled.
type recorded struct {
	info  volume.Info
	words *volume.Volume[uint64]
}

func (r *recorded) record(job *engine.Job, stage *engine.Stage) (err error) {
	if r.words, err = engine.NewVolume[uint64](r.info); err == nil {
		_, err = job.Write(r, stage, volume.Box{}, nil)
	}
	return err
}

func (r *recorded) Info() volume.Info { return r.info }

func (r *recorded) ReadBox(ctx context.Context, box volume.Box, dst []byte) error {
	return r.words.ReadBox(ctx, box, dst)
}

func (r *recorded) WriteBox(ctx context.Context, box volume.Box, src []byte) error {
	return r.words.WriteBox(ctx, box, src)
}
