package engine

import (
	"errors"

	"github.com/voxcl/voxcl/volume"
)

// pass computes one stage, tile by tile.
type pass struct {
	job  *Job
	root *Stage
	dst  volume.Writer // nil for a scan
	// approximate: some stage's result depends on the tiling.
	// resident: every end is an array on the device, so nothing could overlap.
	// streamed: a source is not in memory, and so is likely a file.
	approximate, resident, streamed bool
}

func (j *Job) newPass(root *Stage, dst volume.Writer) *pass {
	p := &pass{job: j, root: root, dst: dst, resident: root.Info.Type == 0 || j.device.ownArray(dst) != nil}
	isRead := func(s *Stage) bool { return j.reader(s) != nil }
	root.walk(isRead, func(s *Stage) {
		if isRead(s) {
			p.resident = p.resident && j.device.ownArray(j.reader(s)) != nil
			samples, _ := hostVolume(j.reader(s))
			p.streamed = p.streamed || samples == nil && arrayOf(j.reader(s)) == nil
		} else {
			p.approximate = p.approximate || s.Approximate
		}
	})
	return p
}

func (p *pass) run(t tiling, progress *tracker) error {
	return each(p.job.ctx, t.count(), t.lanes, func(i int) error { return p.runTile(t.box(i), progress, 0) })
}

// These bound how often a tile is cut again after running out of memory, and by what
// factor a cut may multiply its work.
const mostRetries, mostRetryCost = 8, 64

// runTile computes and stores one tile. If memory runs out before anything is
// stored, it tries again with smaller tiles, or failing that with the same.
func (p *pass) runTile(box volume.Box, progress *tracker, retries int) error {
	s, err := p.schedule(box)
	if err != nil {
		return err
	}
	memory := &p.job.device.memory
	budget, storing := memory.available(), false
	whole := tiling{peak: s.peak, largest: s.largest, mostSamples: s.mostSamples}
	if p.excess(whole, budget) > 1 {
		err = p.tooLarge(whole, budget)
	} else {
		budget = (s.peak + tableRoom) / 2 // smaller tiles need as much room for tables
		err = p.job.execute(s.peak, func(x *Exec) error {
			result, err := s.run(x, progress.iterations(box))
			if err != nil || p.dst == nil || s.storesInPlace() {
				return err
			}
			// A kernel's failure must show before its output is stored.
			if err := x.Sync(); err != nil {
				return err
			}
			storing = true
			return x.download(p.dst, result)
		})
	}
	if err == nil {
		progress.finished(box)
		return nil
	}
	if !errors.Is(err, ErrOutOfMemory) || storing || retries == mostRetries {
		return err
	}
	memory.trim()
	smaller, planErr := p.plan(box, budget)
	// Where halos take most of the memory, halving it would take almost for ever.
	if planErr != nil || smaller.cost > mostRetryCost*s.cost {
		return p.runTile(box, progress, mostRetries)
	}
	if p.approximate {
		p.job.Note("memory ran out, so the volume was cut into smaller tiles than planned")
	}
	progress.abandoned(box)
	for i := range smaller.count() {
		if err := p.runTile(smaller.box(i), progress, retries+1); err != nil {
			return err
		}
	}
	return nil
}
