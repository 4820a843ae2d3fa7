package deconv

import (
	"errors"

	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/internal/reduce"
	"github.com/voxcl/voxcl/volume"
)

func (s *solver) accelerated() bool { return s.op.Method == HeavyBall || s.op.Method == BiggsAndrews }

// keepsLast reports whether the estimate before the current one is needed.
func (s *solver) keepsLast() bool { return s.accelerated() || s.op.Tolerance > 0 }

func (s *solver) weighted() bool { return s.op.Border == Bertero && s.op.Method != WienerButterworth }

func (s *solver) neutralOutside() bool {
	return s.op.Border == Bertero && s.op.Method == WienerButterworth
}

// volumes counts the real volumes on the grid: see [tileSolver].
func (s *solver) volumes() int {
	count := 1
	if s.keepsLast() {
		count++
	}
	if s.op.Method == BiggsAndrews {
		return count + 2
	}
	if s.op.TV > 0 {
		count++
	}
	return count
}

func (s *solver) scratch(in []volume.Box, out volume.Box) []int64 {
	l := s.optics.layout(in[0])
	sizes := s.optics.scratch(s.traits, in[0], s.weighted())
	count := s.volumes()
	if l.grid == out.Shape() {
		count-- // the output is one of them
	}
	for range count {
		sizes = append(sizes, l.bytes())
	}
	if s.op.Tolerance > 0 {
		lines := lineSumsOf(s.traits, l.grid, out).bytes()
		sizes = append(sizes, lines, lines)
	}
	return sizes
}

// tileSolver is the state of the iteration on one tile.
type tileSolver struct {
	*solver
	layout
	x       *engine.Exec
	blur    blur
	data    *engine.Buffer
	weights weightTable
	// now and before are the last two estimates; they are one buffer unless
	// keepsLast. spare takes the total-variation factor, and then BiggsAndrews's
	// change, which is compared with lastChange.
	now, before, spare, lastChange *engine.Buffer
	lastChangeSquared              float64
	done                           int
	momentum                       float32
	// result is where the tile's output lies on the grid.
	result volume.Box
}

// newTile starts the iteration. out may have no buffer.
func (s *solver) newTile(x *engine.Exec, in, out engine.Tile) (_ *tileSolver, err error) {
	t := &tileSolver{solver: s, layout: s.optics.layout(in.Box), x: x, data: in.Buffer}
	t.result = out.Box.Add(t.placed.Min.Sub(in.Box.Min))
	if t.blur, err = s.optics.on(x, in.Box); err != nil {
		return nil, err
	}
	if s.weighted() {
		if t.weights, err = t.blur.weights(); err != nil {
			return nil, err
		}
	}
	var volumes [4]*engine.Buffer
	for i := range s.volumes() {
		if i == 0 && t.grid == out.Shape() && out.Buffer != nil {
			volumes[i] = out.Buffer
		} else if volumes[i], err = x.Alloc(t.bytes()); err != nil {
			return nil, err
		}
	}
	t.now, t.before, t.spare, t.lastChange = volumes[0], volumes[1], volumes[2], volumes[3]
	if !s.keepsLast() {
		t.before, t.spare = volumes[0], volumes[1]
	}
	return t, t.blur.begin(t.startStep())
}

func (s *solver) run(x *engine.Exec, in []engine.Tile, out engine.Tile) error {
	t, err := s.newTile(x, in[0], out)
	if err != nil {
		return err
	}
	noteTiling(x, in[0].Box, out.Box)
	for settled := false; t.done < s.count && !settled; {
		if err := t.iterate(t.done == s.count-1); err != nil {
			return err
		}
		if s.whole {
			moved, err := t.movement()
			if err != nil {
				return err
			}
			if settled = moved.below(s.op.Tolerance); settled || t.done == s.count {
				x.Note(moved.verdict(t.done, s.op.Tolerance))
			}
		}
		if err := x.Iterated(t.done, s.count); err != nil {
			return err
		}
	}
	if t.now != out.Buffer {
		if err := x.CopyBox(out, out.Box.Min, t.tile(t.now), t.result); err != nil {
			return err
		}
	}
	return s.checkResult(x, in[0], out)
}

func noteTiling(x *engine.Exec, in, out volume.Box) {
	if in != out {
		x.Note("deconvolved in overlapping tiles, which changes the result, most at seams and borders; more memory would avoid it")
	}
}

func (t *tileSolver) tile(buffer *engine.Buffer) engine.Tile {
	return engine.Tile{Buffer: buffer, Box: t.grid.Box(), Type: volume.Float32}
}

// iterate takes one step. The blur holds the point to take it at, and unless this
// is the last step it is left holding the next.
func (t *tileSolver) iterate(last bool) error {
	u := update{next: t.before, now: t.now, before: t.before, momentum: t.momentum}
	if t.done == 0 {
		u.before = t.now
	}
	if t.op.TV > 0 {
		u.smoothing = t.spare
		if err := t.smooth(u); err != nil {
			return err
		}
	}
	t.done++
	switch t.op.Method {
	case HeavyBall:
		u.nextMomentum = float32(t.done-1) / float32(t.done+2)
	case BiggsAndrews:
		u.change = t.spare
	}
	t.now, t.before, t.momentum = t.before, t.now, u.nextMomentum
	if err := t.blur.project(t.ratioStep(), t.updateStep(u), !last && u.change == nil); err != nil || last || u.change == nil {
		return err
	}
	if err := t.measureMomentum(); err != nil {
		return err
	}
	return t.blur.begin(t.extrapolateStep(t.momentum))
}

// measureMomentum is Biggs and Andrews's rule: how much of the step before last the
// last one repeated.
func (t *tileSolver) measureMomentum() (err error) {
	change := t.tile(t.spare)
	if t.lastChangeSquared > 0 {
		overlap, err := reduce.DotTiles(t.x, change, t.tile(t.lastChange))
		if err != nil {
			return err
		}
		t.momentum = float32(min(max(overlap/t.lastChangeSquared, 0), 1))
	}
	t.spare, t.lastChange = t.lastChange, t.spare
	t.lastChangeSquared, err = reduce.DotTiles(t.x, change, change)
	return err
}

// checkResult refuses an estimate that has overflowed or run away. Only
// WienerButterworth can do the latter, and it then makes light from nothing.
func (s *solver) checkResult(x *engine.Exec, in, out engine.Tile) error {
	result, err := reduce.SummarizeTile(x, out)
	switch {
	case err != nil:
		return err
	case s.op.Method != WienerButterworth && result.NonFinite > 0:
		return errors.New("the estimate overflowed: scale the data down, and check the PSF")
	case s.op.Method != WienerButterworth:
		return nil
	}
	const doubtful, absurd, advice = 2, 4, "take fewer steps, or raise alpha and beta"
	data, err := reduce.SummarizeTile(x, in)
	light := (data.Mean() - min(data.Min, 0) + float64(s.least)) * float64(in.Shape().Len())
	if err == nil && (result.NonFinite > 0 || result.Sum > absurd*light) {
		return errors.New("the iteration diverged: " + advice)
	}
	if err == nil && result.Sum > doubtful*light {
		x.Warn("the result holds over twice the light of the data, so it may be diverging: " + advice)
	}
	return err
}
